package toolset

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Tool is one of an agent's own tools, as it is being called.
type Tool struct {
	Name string
	// Action is what a tool with several is asked to do.
	Action string
	// MCP says that an MCP server provides it.
	MCP bool
	// Use is then the call.
	Use *MCPUse
}

var (
	fileTools = wild.Set{
		"read", "read_file", "read_many_files", "view_image", "notebookread", "glob", "grep", "grep_search",
		"search_file_content", "list", "list_directory", "ls", "write", "write_file", "edit", "multiedit",
		"notebookedit", "replace", "patch", "apply_patch", "applypatch",
		"view", "create", "editor", "text_editor", "str_replace_editor",
		"strreplace", "delete", "notebook_edit", "read_files", "search_codebase",
		"search_files", "rg", "tree", "write_to_file", "replace_in_file",
		"lsp_replace_symbol", "lsp_rename",
	}
	webTools = wild.Set{
		"webfetch", "websearch", "codesearch", "web_fetch", "web_search",
		"google_web_search", "fetch", "fetchurl", "agentic_fetch",
		"download", "fetch_web_content", "web_extract",
	}
	// Servers that drive a desktop or a browser are known only by what they call themselves.
	desktopTools = wild.Set{
		"computer", "*computer?use*", "*_computer", "*browser*", "*playwright*", "*puppeteer*", "*chrome*",
		"*desktop?control*",
	}
	// These drive a browser that their server starts for the agent, in which the person is logged in to nothing.
	ownBrowsers = wild.Set{"*playwright*", "*puppeteer*", "*chrome?devtools*", "browser_*", "*[_-]browser_*"}
	// These servers drive the person's own browser, whatever they call their tools.
	personsBrowsers = wild.Set{"*browser?mcp*", "*browsermcp*", "*in?chrome*", "*computer?use*"}
	injections      = wild.Set{
		"*click*", "*type*", "*drag*", "*scroll*", "*key*", "*focus*", "*press*", "*mouse*", "*fill*", "*hover*",
		"*set_value*", "*select_option*",
	}
)

// Sets returns the toolsets that the tool belongs to.
func (t Tool) Sets() (sets []Name) {
	name := strings.ToLower(t.Name)
	switch {
	case t.MCP:
		sets = append(sets, MCP)
	case fileTools.Has(name):
		return []Name{File}
	case webTools.Has(name):
		return []Name{Web, Network}
	}
	if desktopTools.Has(name) {
		sets = append(sets, ComputerUse)
	}
	return sets
}

// Injects reports whether the call clicks, types, drags, scrolls, presses a key
// or moves the focus on the person's desktop or in their browser. Looking at the screen does none of those.
func (t Tool) Injects() bool {
	name := strings.ToLower(t.Name)
	if ownBrowsers.Has(name) && !personsBrowsers.Has(name) {
		return false
	}
	return desktopTools.Has(name) &&
		(injections.Has(strings.ToLower(t.Action)) || t.Action == "" && injections.Has(name))
}

// Reads reports whether the tool shows what files hold.
func (t Tool) Reads() bool {
	return !t.MCP && wild.OneOf(strings.ToLower(t.Name), "read*",
		"view*", "notebookread", "grep*", "rg", "search_file*")
}
