package secrets

import (
	"bytes"
	"strings"
	"sync"
)

// form is how a vendor's tokens look: a prefix, and then a run of some characters.
type form struct {
	kind, prefix string
	body         *charset
	// least and most bound the length of that run.
	least, most int
}

// charset says of each byte whether it may be in a token.
type charset [256]bool

func charsetOf(more string, ranges ...string) *charset {
	var set charset
	for _, c := range []byte(more) {
		set[c] = true
	}
	for _, r := range ranges {
		for c := r[0]; c <= r[2]; c++ {
			set[c] = true
		}
	}
	return &set
}

// longestToken is the most that is held back of a stream for one token, or for one private key.
const longestToken = 16 << 10

const privateKey = "private key"

// forms has the prefixes that the vendors give their tokens so that a leak can be recognised.
var forms = sync.OnceValue(func() (all []form) {
	alphanumeric := charsetOf("", "a-z", "A-Z", "0-9")
	urlSafe := charsetOf("_-", "a-z", "A-Z", "0-9")
	path := charsetOf("_-/", "a-z", "A-Z", "0-9")
	add := func(kind string, body *charset, least, most int, prefixes ...string) {
		for _, prefix := range prefixes {
			all = append(all, form{kind, prefix, body, least, most})
		}
	}
	add("GitHub token", alphanumeric, 30, 255, "ghp_", "gho_", "ghu_", "ghs_", "ghr_")
	add("GitHub token", urlSafe, 50, 255, "github_pat_")
	add("GitLab token", urlSafe, 20, 255, "glpat-", "gldt-", "glrt-", "gloas-")
	add("npm token", alphanumeric, 36, 36, "npm_")
	add("PyPI token", urlSafe, 50, 1000, "pypi-AgE")
	add("Docker Hub token", urlSafe, 24, 255, "dckr_pat_")
	add("Stripe key", alphanumeric, 16, 255, "sk_live_", "rk_live_", "sk_test_", "rk_test_")
	add("Stripe webhook secret", alphanumeric, 24, 255, "whsec_")
	add("Anthropic key", urlSafe, 32, 255, "sk-ant-")
	add("OpenAI key", urlSafe, 32, 255, "sk-proj-", "sk-svcacct-", "sk-admin-")
	add("OpenAI key", alphanumeric, 48, 48, "sk-")
	add("OpenRouter key", alphanumeric, 64, 64, "sk-or-v1-")
	add("Hugging Face token", alphanumeric, 34, 40, "hf_")
	add("Groq key", alphanumeric, 48, 64, "gsk_")
	add("AWS access key", charsetOf("", "A-Z", "0-9"), 16, 16, "AKIA", "ASIA")
	add("Google API key", urlSafe, 35, 35, "AIza")
	add("Google OAuth secret", urlSafe, 24, 40, "GOCSPX-")
	add("Slack token", urlSafe, 24, 255, "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-")
	add("Slack webhook", path, 36, 255, "hooks.slack.com/services/",
		"hooks.slack.com/workflows/", "hooks.slack.com/triggers/")
	add("Discord webhook", path, 50, 255, "discord.com/api/webhooks/", "discordapp.com/api/webhooks/")
	add("SendGrid key", charsetOf("_-.", "a-z", "A-Z", "0-9"), 66, 66, "SG.")
	add("Shopify token", alphanumeric, 32, 32, "shpat_", "shpss_", "shpca_")
	add("DigitalOcean token", alphanumeric, 64, 64, "dop_v1_", "doo_v1_")
	add("Supabase token", urlSafe, 30, 255, "sbp_", "sb_secret_")
	add("Vault token", urlSafe, 24, 1000, "hvs.")
	add("age key", alphanumeric, 58, 58, "AGE-SECRET-KEY-1")
	add(privateKey, nil, 0, 0, "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----")
	return all
})

// outcome is what a look at one place in a text has found.
type outcome uint8

const (
	isNone outcome = iota
	isMatch
	// isUnfinished says that the text ends before it can be told.
	isUnfinished
)

// matchAt looks for a token that starts at a place. With isWhole, no more text will follow.
func (f form) matchAt(text []byte, at int, isWhole bool) (start, end int, _ outcome) {
	rest := text[at:]
	if !bytes.HasPrefix(rest, []byte(f.prefix)) {
		return 0, 0, unfinishedIf(!isWhole && strings.HasPrefix(f.prefix, string(rest[:min(len(rest), len(f.prefix))])))
	}
	if f.kind == privateKey {
		return keyAfter(text, at+len(f.prefix), isWhole)
	}
	// An escape such as \n may come right before a token.
	if at > 0 && isLetterOrDigit(text[at-1]) && (at < 2 || text[at-2] != '\\') {
		return 0, 0, isNone
	}
	body := rest[len(f.prefix):]
	length := 0
	for length < len(body) && length <= f.most && f.body[body[length]] {
		length++
	}
	switch {
	case length > f.most:
		return 0, 0, isNone
	case length == len(body) && !isWhole:
		return 0, 0, isUnfinished
	case length < f.least || !looksGenerated(string(body[:length])):
		return 0, 0, isNone
	}
	return at, at + len(f.prefix) + length, isMatch
}

func unfinishedIf(is bool) outcome {
	if is {
		return isUnfinished
	}
	return isNone
}

func isLetterOrDigit(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

func isBase64(c byte) bool { return isLetterOrDigit(c) || c == '+' || c == '/' || c == '=' }

// shortestKey is the length of the body of the shortest private key, which is one for Ed25519.
const shortestKey = 60

// keyAfter finds the body of a private key that follows its first line. Its line breaks may be escaped, as in JSON.
func keyAfter(text []byte, at int, isWhole bool) (start, end int, _ outcome) {
	count := 0
	startsLine := true
	for limit := min(len(text), at+longestToken); at < limit; at++ {
		switch c := text[at]; {
		case c == '\\' && at+1 < limit:
			at++
			startsLine = true
		case c == '\n' || c == '\r' || c == '\\':
			startsLine = true
		case (c == ' ' || c == '\t') && startsLine:
		case isBase64(c):
			if count == 0 {
				start = at
			}
			count++
			end = at + 1
			startsLine = false
		default:
			return keyBetween(text, start, end, count)
		}
	}
	if at >= len(text) && !isWhole {
		return 0, 0, isUnfinished
	}
	return keyBetween(text, start, end, count)
}

func keyBetween(text []byte, start, end, count int) (int, int, outcome) {
	if count < shortestKey || isPlaceholder(string(text[start:start+shortestKey/2])) {
		return 0, 0, isNone
	}
	return start, end, isMatch
}
