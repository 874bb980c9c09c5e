package toolset

import "strings"

// MCPCall is a call to a tool of an MCP server. Its JSON is part of a command's record.
type MCPCall struct {
	// Server is empty if the agent does not say.
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Arguments is JSON, masked and perhaps cut short.
	Arguments string `json:"arguments,omitempty"`
}

// Path is what globs are matched against, and what a grant covers.
func (c MCPCall) Path() string { return c.Server + "/" + c.Tool }

func (c MCPCall) String() string { return strings.TrimSpace(c.Path() + " " + c.Arguments) }

// OtherPaths returns what else the path may be. Some agents join the two names with a sign that either may have in it.
func (c MCPCall) OtherPaths() (paths []string) {
	for _, joint := range []string{"_", "-", ":"} {
		whole := c.Server + joint + c.Tool
		if c.Server == "" {
			// Cursor puts this before a server of the user's own.
			whole = strings.TrimPrefix(c.Tool, "user-")
		}
		for i := range whole {
			if strings.HasPrefix(whole[i:], joint) {
				paths = append(paths, whole[:i]+"/"+whole[i+1:])
			}
		}
	}
	return paths
}

// MCPUse is such a call, with what its arguments hold.
type MCPUse struct {
	MCPCall
	// Digest tells its arguments from any others.
	Digest string
	// Destroys says that its name or its action does, and SQL has the statements that it is given.
	Destroys bool
	SQL      string
	// Texts has all the texts among its arguments, whole, to be searched for secrets.
	Texts string
}
