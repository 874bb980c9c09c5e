package toolset

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file knows the commands and tools that make something which other people see,
// such as a pull request or a message.

// IsSeenByOthers reports whether a command does.
func IsSeenByOthers(argv []string) bool {
	if len(argv) < 2 {
		return false
	}
	switch path.Base(argv[0]) {
	case "gh", "glab", "tea", "hub", "jira", "jira-cli", "linear", "acli":
		return isForgePost(argv[1:])
	case "curl", "wget", "http", "https", "xh":
		return isWebPost(argv)
	case "mail", "mailx", "sendmail", "msmtp", "swaks", "mutt":
		return slices.ContainsFunc(argv[1:], func(word string) bool {
			return strings.Contains(word, "@") || word == "-t"
		})
	case "git":
		return argv[1] == "send-email"
	}
	return false
}

var (
	forgeOptions = args.Spec{Style: args.GNU, Values: wild.Set{
		"-R", "--repo", "--hostname", "-X", "--method", "-H", "--header",
		"-f", "-F", "--field", "--raw-field", "--input", "-q", "--jq",
	}}
	forgeThings = wild.Set{
		"pr", "pulls", "mr", "issue", "issues", "workitem", "release", "gist", "snippet", "repo", "discussion",
	}
	forgeVerbs = wild.Set{"create", "new", "comment", "note", "review"}
	// postPaths end the addresses of such things.
	postPaths = wild.Set{
		"*/pulls", "*/issues", "*/issue", "*/comments", "*/comment", "*/reviews",
		"*/replies", "*/releases", "*gists", "*/merge_requests", "*/notes", "*/discussions",
	}
	// messagePaths are the addresses at which chat and mail services take a message.
	messagePaths = wild.Set{
		"*hooks.slack.com/*", "*/api/chat.postMessage", "*discord*.com/api*/webhooks/*",
		"*discord*.com/api*/messages", "*api.telegram.org/*/send*",
		"*.webhook.office.com/*", "*api.sendgrid.com/*/mail/send",
		"*api.mailgun.net/*/messages", "*api.resend.com/emails",
		"*api.twilio.com/*/Messages*", "*api.x.com/*/tweets", "*api.twitter.com/*/tweets",
	}
)

func isForgePost(words []string) bool {
	p := forgeOptions.Parse(words)
	switch {
	case p.Has("--help", "-h", "--dry-run", "--web", "-w"):
		return false
	case wild.OneOf(p.Operand(1), "close", "reopen"):
		return p.Has("-c", "--comment")
	case p.Operand(0) != "api":
		return forgeThings.Has(p.Operand(0)) && forgeVerbs.Has(p.Operand(1)) ||
			wild.OneOf(p.Operand(0), "pull-request", "comment")
	case p.Operand(1) == "graphql":
		return wild.OneOf(strings.Join(words, " "), "*mutation*create[IPD]*",
			"*mutation*add*Comment*", "*mutation*add*Review*")
	}
	method, isGiven := p.Value("-X", "--method")
	isPost := strings.EqualFold(method, "POST") || !isGiven && p.Has("-f", "-F", "--field", "--raw-field", "--input")
	return isPost && postPaths.Has(withoutQuery(p.Operand(1)))
}

func isWebPost(argv []string) bool {
	sends := slices.ContainsFunc(argv[1:],
		wild.Set{"-d*", "--data*", "--json*", "-F*", "--form*", "--post-*", "POST", "-XPOST"}.Has)
	isAddress := func(word string) bool {
		address := withoutQuery(word)
		isForge := wild.OneOf(address, "*api.github.com/*", "*gitlab*/api/v4/*",
			"*.atlassian.net/rest/*", "*api.bitbucket.org/*")
		return messagePaths.Has(address) || isForge && sends && postPaths.Has(address)
	}
	return slices.ContainsFunc(argv[1:], isAddress)
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return strings.TrimSuffix(address, "/")
}

var (
	// tellingVerbs reach someone whatever follows them, and makingVerbs do with one of the seenThings.
	tellingVerbs = wild.Set{"reply", "tweet", "invite", "forward"}
	makingVerbs  = wild.Set{
		"create", "add", "post", "send", "open", "submit", "publish", "file", "new", "write", "schedule",
	}
	seenThings = wild.Set{
		"pull", "pr", "merge", "mr", "issue", "issues", "ticket", "comment",
		"comments", "review", "release", "gist", "discussion", "message", "messages",
		"email", "emails", "mail", "sms", "dm", "tweet", "post", "notification", "invitation",
	}
	// unseenWords mark what only reads, or what no one else sees yet.
	unseenWords = wild.Set{
		"get", "list", "search", "read", "fetch", "draft",
		"pending", "label", "labels", "reaction", "commit", "console",
	}
)

// IsSeenByOthers reports whether the call makes such a thing, as far as the tool's name tells.
func (c MCPCall) IsSeenByOthers() bool {
	var spaced strings.Builder
	for i, r := range c.Tool {
		if unicode.IsUpper(r) && i > 0 && unicode.IsLower(rune(c.Tool[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
	verb := slices.IndexFunc(words, makingVerbs.Has)
	switch {
	case slices.ContainsFunc(words, unseenWords.Has):
		return false
	case verb < 0:
		return slices.ContainsFunc(words, tellingVerbs.Has)
	case words[verb] == "write" && strings.Contains(c.Arguments, `"method":"update"`):
		return false
	}
	return slices.ContainsFunc(slices.Delete(words, verb, verb+1), seenThings.Has)
}
