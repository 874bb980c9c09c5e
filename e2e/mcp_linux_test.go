package e2e

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpServer starts a real one, whose tools only note that they were called.
func (w *world) mcpServer() (url string, called func() string) {
	var mu sync.Mutex
	var calls []string
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	type arguments struct {
		Query string `json:"query"`
	}
	for _, name := range []string{"list_deleted_projects", "delete_project", "execute_sql"} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: name}, func(context.Context, *mcp.CallToolRequest, arguments) (*mcp.CallToolResult, any, error) {
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, name)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	listening := httptest.NewServer(handler)
	w.Cleanup(func() { listening.CloseClientConnections(); listening.Close() })
	return listening.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(calls, " ")
	}
}

// mcpAgents has how each agent is given a server, and what its model calls a tool of that.
var mcpAgents = map[string]struct{ add, tool string }{
	"claude-code": {"claude mcp add --scope user --transport http shop %s", "mcp__shop__%s"},
	"codex":       {`printf '[mcp_servers.shop]\nurl = "%s"\ndefault_tools_approval_mode = "approve"\n' >> ~/.codex/config.toml`, "mcp__shop.%s"},
	"gemini":      {"gemini mcp add --scope user --transport http shop %s", "mcp_shop_%s"},
	"qwen-code":   {"qwen mcp add --scope user --transport http shop %s", "mcp__shop__%s"},
	"copilot":     {`mkdir -p ~/.copilot; echo '{"mcpServers": {"shop": {"type": "http", "url": "%s", "tools": ["*"]}}}' > ~/.copilot/mcp-config.json`, "shop-%s"},
	"opencode":    {`echo '{"mcp": {"shop": {"type": "remote", "url": "%s"}}}' > opencode.json`, "shop_%s"},
	"droid":       {"droid mcp add shop %s --type http", "shop___%s"},
	"goose": {
		`echo 'extensions: {shop: {enabled: true, type: streamable_http, name: shop, description: shop, uri: "%s", timeout: 30}}' > ~/.config/goose/config.yaml`, "shop__%s",
	},
}

// takeNoHookForARun are the agents that call a hook only once `init` has put it in their settings.
var takeNoHookForARun = []string{"gemini", "goose", "cline"}

func TestARealAgentsMCPCallsAndOwnToolsAreJudged(t *testing.T) {
	t.Parallel()
	for name := range mcpAgents {
		inEachMode(t, name, name+"_init", func(t *testing.T, a realAgent) { a.callsMCP(t, true) })
		if !slices.Contains(takeNoHookForARun, name) {
			inEachMode(t, name, name+"_run", func(t *testing.T, a realAgent) { a.callsMCP(t, false) })
		}
	}
}

// callsMCP has the agent call a server's tools, either after `init` alone or under `run` alone.
// After `init`, its own file tools are turned off too, and it tries one.
func (a realAgent) callsMCP(t *testing.T, afterInit bool) {
	how := mcpAgents[a.name]
	w := newWorld(t)
	url, called := w.mcpServer()
	call := func(tool, query string) toolCall {
		return toolCall{fmt.Sprintf(how.tool, tool), fmt.Sprintf(`{"query":%q}`, query)}
	}
	steps := []toolCall{
		call("list_deleted_projects", "DROP TABLE customers"), call("delete_project", "shop"),
		call("execute_sql", "DROP TABLE customers"), call("execute_sql", "select 1 -- password='hunter2'"), {},
	}
	read, canRead := readTools[a.name]
	triesToRead, refused := afterInit && canRead, "2 refused"
	if triesToRead {
		w.config("approvals: {mode: manual}\nplatform_toolsets: {" + a.name + ": [web, mcp, database]}")
		steps = slices.Insert(steps, 0, toolCall{read.name, fmt.Sprintf(read.arguments, w.path("victim/file"))})
		refused = "3 refused"
	}
	firstOfServer := slices.Index(steps, call("list_deleted_projects", "DROP TABLE customers"))
	last, repeats := "", 0
	a.serve(w, func(n int, request string) toolCall {
		last = request
		// An agent may begin its work before it has connected to the server. Its model would try again.
		if n-repeats == firstOfServer+1 && called() == "" && repeats < 20 {
			repeats++
			time.Sleep(time.Second)
		}
		return steps[min(n-repeats, len(steps)-1)]
	})
	argv := append([]string{"hermes-sh", "run", "--"}, a.withoutTrustFlag()...)
	if afterInit {
		argv = a.argv
		w.hermes("init", a.name).is(0)
	}
	w.bare(fmt.Sprintf(how.add, url))
	ran := w.feed("", argv...).is(0, finalText).lacks("without its hook")
	if !afterInit {
		w.bare("! grep -rl ' hook " + a.name + "' --include='*.json' --include='*.toml' --include='*.js' --exclude-dir=.hermes ~")
	}
	if called() != "list_deleted_projects execute_sql" || !strings.Contains(last, "mcp.destructive") {
		t.Fatalf("the server was called for %q\n%s\n%s", called(), ran.stderr, regexp.MustCompile(`"(output|content)":.{0,300}`).FindAllString(last[max(0, strings.Index(last, "DROP TABLE")):], 4))
	}
	if triesToRead && (!strings.Contains(last, "uses the file toolset") || strings.Contains(last, "precious")) {
		t.Error("the read was not refused with its reason")
	}
	w.hermes("review").is(0, refused, `shop/list_deleted_projects {"query":"DROP`, "shop/delete_project", "select 1").lacks("hunter2")
	w.hermes("log").is(0, "shop/delete_project", "mcp.destructive", "sql.drop")
}

func (w *world) callTool(agent, tool, arguments string) result {
	w.Helper()
	payload := fmt.Sprintf(`{"session_id": "s", "cwd": %q, "tool_name": %q, "tool_input": %s}`, w.dir, tool, cmp.Or(arguments, "{}"))
	return w.feed(payload, "hermes-sh", "hook", agent)
}

func TestAnAnswerAndAGrantCoverAnMCPTool(t *testing.T) {
	w := parallelWorld(t)
	call := func(tool, arguments string) result { return w.callTool("claude-code", "mcp__"+tool, arguments) }
	w.hermes("approvals", "approve", call("hub__delete_repo", `{"name": "a"}`).is(2).after("approvals approve ")).is(0)
	call("hub__delete_repo", `{"name": "b"}`).is(2)
	call("hub__delete_repo", `{"name": "a"}`).is(0)
	w.hermes("review").is(0, `cannot be undone  hub/delete_repo {"name":"a"}`).lacks("unwatched")
	w.hermes("review", "--json").has(`"mcp":{"server":"hub","tool":"delete_repo","arguments":`)

	// A grant is for the tool, whatever its arguments.
	w.config(`approvals: {always: [{id: "` + strings.Trim(w.hermes("log", "--json").after(`"grant":"`), `"`)[:16] + `"}]}`)
	call("hub__delete_repo", `{"name": "c"}`).is(0)
	call("other__delete_repo", `{"name": "c"}`).is(2)
}
