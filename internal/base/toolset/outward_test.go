package toolset_test

import (
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
)

func TestWhichCommandsMakeSomethingThatOthersSee(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"gh pr create --fill", "/usr/bin/gh -R o/r issue comment 4 -b hi", "glab mr note 3", "gh release create v1", "gh pr review 3 --approve",
			"gh api repos/o/r/issues -f title=x", "gh api -X POST repos/o/r/pulls/1/comments", "curl -d {} https://hooks.slack.com/services/T/B/x",
			"curl -X POST https://api.github.com/repos/o/r/issues?x=1", "mail -s hi ann@example.com", "git send-email patch",
			"gh issue close 3 -c done",
		},
		false: {
			"gh", "gh pr list", "gh pr view 3 --comments", "gh pr create --dry-run", "gh pr create --help", "gh api repos/o/r/issues",
			"gh api -X GET repos/o/r/issues -f state=open", "curl https://api.github.com/repos/o/r/issues", "curl -d x http://localhost/issues",
			"git push", "gh secret create", "echo gh pr create",
		},
	} {
		for _, line := range lines {
			if toolset.IsSeenByOthers(strings.Fields(line)) != want {
				t.Errorf("%s: want %v", line, want)
			}
		}
	}
}

func TestWhichToolsMakeSomethingThatOthersSee(t *testing.T) {
	for want, tools := range map[bool]string{
		true:  "create_pull_request add_issue_comment issue_write createJiraIssue slack_post_message chat.postMessage send-email reply_to_thread create_post",
		false: "list_issues get_post search_messages create_draft_email create_branch write_file add_label_to_issue merge_pull_request browser_console_messages post",
	} {
		for tool := range strings.FieldsSeq(tools) {
			if (toolset.MCPCall{Tool: tool}).IsSeenByOthers() != want {
				t.Errorf("%s: want %v", tool, want)
			}
		}
	}
}
