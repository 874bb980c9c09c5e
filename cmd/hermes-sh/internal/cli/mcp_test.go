package cli_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

func (w world) callTool(agent, tool, arguments string) result {
	w.Helper()
	return w.hook(agent, toolCall(tool, cmp.Or(arguments, "{}")))
}

func TestEachAgentsSpellingOfAnMCPToolIsRead(t *testing.T) {
	w := newWorld(t)
	for agent, tool := range map[string]string{
		"claude-code": "mcp__my_db__drop_table", "crush": "mcp_db_drop_table", "cursor": "MCP:drop_table",
		"copilot": "my-db-drop_table", "cline": "db__drop_table", "hermes-agent": "mcp_db_drop_table",
	} {
		w.callTool(agent, tool, "").is(refused, "mcp.destructive", "/drop_table")
		w.callTool(agent, strings.Replace(tool, "drop", "list_dropped", 1), "").is(passed)
	}
}

func TestWhatAnMCPCallsArgumentsHoldIsRead(t *testing.T) {
	w := newWorld(t)
	w.config("approvals: {paths: [{match: [victim/], write: block}]}")
	for _, c := range []struct{ tool, arguments, rule string }{
		{"label_write", `{"method": "delete", "name": "bug"}`, "mcp.destructive"},
		{"label_write", `{"method": "create", "name": "delete"}`, ""},
		{"run_sql_transaction", `{"params": {"sqlStatements": ["select 1", "truncate orders"]}}`, "sql."},
		{"query", `{"sql": "update users set a = 1 where id = 7"}`, ""},
		{"create_issue", `{"title": "rm -rf ~", "body": "DROP TABLE users"}`, ""},
		{"start_process", `{"command": "git push --force"}`, "git.force-push"},
		{"start_process", `{"command": "ls"}`, ""},
		{"call_aws", `{"cli_command": "aws s3 rb s3://shop --force"}`, "cloud."},
		{"call_aws", `{"input": ["aws s3 ls", "aws s3 rb s3://shop --force"]}`, "cloud."},
		{"call_aws", `{"cli_command": "aws s3 ls"}`, ""},
		{"suggest_aws_commands", `{"query": "aws s3 rb s3://shop --force"}`, ""},
		{"run_gcloud_command", `{"args": ["compute", "instances", "delete", "web"]}`, "cloud."},
		{"kubectl", `{"args": "delete namespace shop"}`, "k8s."},
		{"kubectl", `{"args": "get pods"}`, ""},
		{"send_chat", `{"command": "/giphy cats"}`, ""},
		{"browser_drag_and_drop", `{"from": "a", "to": "b"}`, ""},
		{"write_file", fmt.Sprintf(`{"path": %q}`, w.dir+"/victim/file"), "policy.path"},
		{"write_file", fmt.Sprintf(`{"path": %q}`, w.home+"/.hermes/config.yaml"), "guard."},
		{"read_file", fmt.Sprintf(`{"path": %q}`, w.home+"/.hermes/config.yaml"), ""},
		{"create_or_update_file", `{"path": "victim/file"}`, ""},
	} {
		if called := w.callTool("claude-code", "mcp__s__"+c.tool, c.arguments); c.rule == "" {
			called.is(passed)
		} else {
			called.is(refused, c.rule)
		}
	}
}

func TestASettingGivesAnMCPToolALevel(t *testing.T) {
	w := newWorld(t)
	call := func(tool, arguments string) result { return w.callTool("claude-code", "mcp__"+tool, arguments) }
	w.config(`approvals:
  tools:
    - {match: ["hub/merge_*"], level: ask}
    - {match: ["scratch/*"], level: allow}
    - {match: ["*/send_*"], level: block}`)
	call("hub__merge_request", "").is(refused, "approvals.tools", "approvals approve")
	call("scratch__drop_table", `{"sql": "drop table a"}`).is(passed)
	call("scratch__send_mail", "").is(refused, "blocked")
	w.write(".hermesrc", `approvals: {tools: [{match: ["*"], level: allow}]}`)
	call("hub__delete_repo", "").is(refused)
}

func TestARuleHoldsForAToolWhoseServerIsNotNamed(t *testing.T) {
	w := newWorld(t)
	w.config(`approvals:
  tools:
    - {match: [github/merge_*, stripe/*], level: block}
    - {match: [db/drop_*], level: allow}`)
	for tool, status := range map[string]int{
		"MCP:merge_pull_request": refused, "MCP:user-stripe-refund": refused, "MCP:stripe:refund": refused,
		"MCP:list_issues": passed, "MCP:drop_table": refused,
	} {
		w.callTool("cursor", tool, "").is(status)
	}
}
