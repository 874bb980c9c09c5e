package agents

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// This file reads a call to a tool of an MCP server.

// mcpCallOf finds the server and the tool in a payload. Each agent spells the two its own way.
func (a Agent) mcpCallOf(p payload, in input) (call toolset.MCPCall, isOne bool) {
	name := p.tool
	context, _ := get[object](p.object, "mcp_context") // Only Gemini CLI has one.
	hasPrefix := wild.OneOf(strings.ToLower(name), "mcp_*")
	if hasPrefix {
		name = strings.TrimLeft(name[len("mcp"):], "_")
	}
	switch {
	case context.first("tool_name") != "":
		call.Server, call.Tool = context.first("server_name"), context.first("tool_name")
	case p.tool == "use_mcp_tool":
		call.Server, call.Tool = in.first("server_name"), in.first("tool_name")
	case wild.OneOf(strings.ToLower(name), "mcp:*"):
		call.Server, call.Tool = p.first("mcp_server_name", "server_name"), name[len("mcp:"):]
	case strings.Contains(name, "__"):
		call.Server, call.Tool, _ = strings.Cut(name, "__")
		call.Tool = strings.TrimLeft(call.Tool, "_")
	case wild.OneOf(strings.ToLower(name), "*mcpresource*", "*_mcp_resource*"):
		call.Server, call.Tool = in.first("server"), name
	case a.Name == "copilot" && strings.Contains(name, "-"):
		// A server's name seldom has an underscore, and a tool's that has one seldom has a dash.
		i := strings.Index(name, "-")
		if head, _, hasUnderscore := strings.Cut(name, "_"); hasUnderscore && i < len(head) {
			i = strings.LastIndex(head, "-")
		}
		call.Server, call.Tool = name[:i], name[i+1:]
	case hasPrefix, a.format == pluginFile{} && strings.Contains(name, "_") &&
		!wild.OneOf(name, "apply_patch", "plan_*"):
		if call.Server, call.Tool, isOne = strings.Cut(name, "_"); !isOne {
			call.Server, call.Tool = "", name
		}
	case len(context) > 0:
		call.Tool = name
	default:
		return call, false
	}
	return call, true
}

// The names of arguments, in lower case and without their underscores and dashes.
var (
	actionKeys = wild.Set{"action", "method", "operation", "op", "verb", "mode", "subcommand", "type"}
	// innerToolKeys name the tool that a server with one tool for all is to call.
	innerToolKeys = wild.Set{"tool", "toolname", "toolslug", "operationid"}
	sqlKeys       = wild.Set{"*sql*", "query", "queries", "statement", "statements", "command", "script", "ddl"}
	shellKeys     = wild.Set{"*command", "*commands", "*cmd", "commandline", "script", "shell"}
	// argumentKeys have the words for a program that the tool is named after.
	argumentKeys = []string{"args", "arguments", "argv", "command"}
	pathKeys     = wild.Set{
		"path", "paths", "*filepath", "file", "filename", "source", "destination", "dest", "target", "outputpath",
	}
)

var sqlStarts = wild.Set{
	"select", "with", "insert", "update", "delete", "drop", "truncate",
	"alter", "create", "begin*", "start", "set", "do", "grant", "revoke",
	"merge", "replace", "--*", `/\**`,
}

// readMCP completes a call. Its Text gets what the arguments would do as a shell's lines.
func readMCP(call *Call, named toolset.MCPCall, in input) {
	use := toolset.MCPUse{MCPCall: named, Digest: fmt.Sprintf("%x", sha256.Sum256(in.raw()))}
	use.Arguments = shownArguments(in.raw())
	use.Texts = allTexts(in.raw())
	use.Destroys = classify.ToolDestroys(use.Tool)
	onlyReads := classify.ToolReads(use.Tool)
	program := programOf(use.MCPCall)
	var lines, reads []string
	eachText(in.raw(), "", 0, func(key, value string, depth int) {
		first, _, _ := strings.Cut(
			strings.Join(strings.Fields(strings.ToLower(value[:min(len(value), 200)])), " "), " ")
		path, isLocal := localPath(value)
		switch {
		case pathKeys.Has(key) && isLocal && onlyReads:
			reads = append(reads, fileCommand("cat", path))
		case onlyReads:
		case pathKeys.Has(key) && isLocal:
			lines = append(lines, fileCommand("tee", path))
		case (actionKeys.Has(key) || innerToolKeys.Has(key)) && depth == 1 && !strings.Contains(value, " "):
			use.Destroys = use.Destroys || classify.ToolDestroys(value)
		case sqlKeys.Has(key) && sqlStarts.Has(first):
			use.SQL += value + "\n;\n"
		case program != "" && first == program, shellKeys.Has(key) && (runsCommands(use.Tool) || classify.Knows(first)):
			lines = append(lines, display.Words([]string{"bash", "-c", value}))
		}
	})
	if !onlyReads {
		lines = append(lines, in.linesOfArguments(program)...)
	}
	call.Tool.Use = &use
	call.Text, call.Reads = strings.Join(lines, "\n"), strings.Join(reads, "\n")
	// The server's working folder is its own.
	call.DirUnknown = true
}

// programOf returns the program that a tool such as call_aws or kubectl_generic stands for, or "".
func programOf(call toolset.MCPCall) string {
	isOrdinaryWord := wild.Set{
		"exec", "command", "run", "call", "bash", "sh", "shell", "script", "cli", "generic", "tool", "execute",
	}.Has
	words := strings.FieldsFunc(strings.ToLower(call.Tool), func(r rune) bool { return r == '_' || r == '-' })
	// With any other word in it, as in git_commit, the name says itself what the tool does.
	if words = slices.DeleteFunc(words, isOrdinaryWord); len(words) != 1 || !classify.Knows(words[0]) {
		return ""
	}
	return words[0]
}

// linesOfArguments returns the lines that are given as a list of words,
// or without the program that the tool stands for.
func (in input) linesOfArguments(program string) (lines []string) {
	for _, key := range argumentKeys {
		words, _ := get[[]string](in.object, key) // It may be text instead.
		if len(words) > 1 && (key == "command" || words[0] == program) {
			lines = append(lines, display.Words(words))
		}
		line := cmp.Or(in.first(key), display.Words(words))
		if program != "" && line != "" && !strings.HasPrefix(line, program+" ") {
			lines = append(lines, display.Words([]string{"bash", "-c", program + " " + line}))
		}
	}
	return lines
}

func runsCommands(tool string) bool {
	return wild.OneOf(strings.ToLower(tool), "*exec*", "*run*", "*command*",
		"*cmd*", "*shell*", "*bash*", "*terminal*", "*process*", "*ssh*")
}

// localPath tells a file of this machine's from a path in an API or a repository.
func localPath(text string) (path string, isLocal bool) {
	if rest, isInHome := strings.CutPrefix(text, "~/"); isInHome {
		text = filepath.Join(config.UserHome(), rest)
	}
	if !filepath.IsAbs(text) || strings.ContainsAny(text, "\n\x00") || filepath.Dir(text) == "/" {
		return "", false
	}
	if info, err := os.Stat(text); err == nil {
		return text, !info.IsDir()
	}
	_, err := os.Stat(filepath.Dir(text))
	return text, err == nil
}

const deepestArgument = 4

// eachText calls f for each text in some JSON, with its key and the number of objects around it.
func eachText(raw json.RawMessage, key string, depth int, f func(key, value string, depth int)) {
	var text string
	var items []json.RawMessage
	var members object
	switch {
	case len(raw) == 0 || depth > deepestArgument:
	case raw[0] == '"' && json.Unmarshal(raw, &text) == nil:
		f(key, text, depth)
	case raw[0] == '[' && json.Unmarshal(raw, &items) == nil:
		for _, item := range slices.DeleteFunc(items, func(item json.RawMessage) bool { return item[0] == '[' }) {
			eachText(item, key, depth, f)
		}
	case raw[0] == '{' && json.Unmarshal(raw, &members) == nil:
		for _, m := range members {
			eachText(m.value, strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(m.key)), depth+1, f)
		}
	}
}

const longestArguments = 600

func shownArguments(raw json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, raw) != nil || cmp.Or(compact.String(), "{}") == "{}" {
		return ""
	}
	// More is masked than is shown, so that no secret is cut in half before it is found.
	return display.Line(secrets.Mask(string(compact.Bytes()[:min(compact.Len(), 8*longestArguments)])),
		longestArguments)
}
