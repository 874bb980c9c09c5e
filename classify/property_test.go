package classify_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify"
)

func singleQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// rewrites keep the meaning of a whole text.
var rewrites = []func(text string) string{
	func(s string) string { return "bash -c " + singleQuote(s) },
	func(s string) string {
		return "sudo -E env A=1 nice -n 1 timeout 5 bash -ec -- " + singleQuote("set +e\n"+s)
	},
	func(s string) string { return "eval " + singleQuote(s) },
	func(s string) string { return "code=" + singleQuote(s) + `; eval "$code"` },
	func(s string) string { return "printf '%s\\n' " + singleQuote(s) + " | bash" },
	func(s string) string { return "{ " + s + "\n}" },
	func(s string) string { return "( " + s + "\n)" },
	func(s string) string { return "true && {\n" + s + "\n}" },
	func(s string) string { return "if true; then\n" + s + "\nfi" },
	func(s string) string { return "for once in 1; do\n" + s + "\ndone" },
	func(s string) string { return "out=$(\n" + s + "\n)" },
	func(s string) string { return fmt.Sprintf("f%d() {\n%s\n}; f%[1]d", len(s), s) },
	func(s string) string { return fmt.Sprintf("bash <<'E%d'\n%s\nE%[1]d", len(s), s) },
	func(s string) string { return "# a comment with 'a quote\n\n" + s },
}

// respell writes a text's first word in another way, if it is a plain command name.
func respell(rng *rand.Rand, text string) string {
	name, rest, _ := strings.Cut(text, " ")
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") != "" || len(name) < 2 ||
		strings.Contains(" for while until if case function time coproc declare export alias ", " "+name+" ") {
		return text
	}
	return []string{
		`\` + name, `"` + name + `"`, name[:1] + "''" + name[1:], fmt.Sprintf(`$'\x%x'%s`, name[0], name[1:]),
		"head=" + name[:1] + "; ${head}" + name[1:], "$(echo " + name + ")", "command " + name, "{" + name + ",}",
	}[rng.IntN(8)] + " " + rest
}

func TestRewritingNeverLowersAVerdict(t *testing.T) {
	rank := map[string]int{"allow": 0, "ask": 1, "block": 2}
	rng, in := rand.New(rand.NewPCG(1, 2)), sample()
	for _, c := range labelledCases(t) {
		// Text that does not parse changes meaning when something is put around it.
		if c.dialect != classify.Bash || c.want == "allow" || strings.Contains(c.command, "unterminated") || strings.Contains(c.kind, "parser alone") {
			continue
		}
		for range 20 {
			text := respell(rng, c.command)
			for range rng.IntN(4) {
				text = rewrites[rng.IntN(len(rewrites))](text)
			}
			if r := classify.Classify(text, in); rank[verdict(r)] < rank[c.want] {
				t.Errorf("%q is %s, but %q is %s", c.command, c.want, text, verdict(r))
				break
			}
		}
	}
}

func TestLimitsAreNamed(t *testing.T) {
	nested := "ls"
	for range classify.MaxNesting + 1 {
		nested = "nice " + nested
	}
	for want, text := range map[string]string{
		"larger than 16 MiB":     strings.Repeat("#", classify.MaxSize+1),
		"nest more than 64":      nested,
		"more than 100000 words": "echo {1..100}{1..100}{1..100}{1..100}",
		"too many steps":         "a=xx; " + strings.Repeat("a=$a$a; ", 40),
		"nest":                   strings.Repeat("$(", 100_000),
	} {
		r := classify.Classify(text, sample())
		if len(r.Findings) != 1 || r.Findings[0].Rule != "code.limit" || !strings.Contains(r.Findings[0].Reason, want) {
			t.Errorf("want a limit that says %q, got %.200q", want, summary(r))
		}
	}
}

func TestLargeTextIsReadToItsEnd(t *testing.T) {
	line := "if [ -f \"$x\" ]; then y=$(basename \"$x\"); echo \"$y\" | tr a b; fi\n"
	if got := verdict(classify.Classify(strings.Repeat(line, 8<<20/len(line)+1)+"rm -rf /", sample())); got != "block" {
		t.Errorf("got %s", got)
	}
}

func FuzzClassify(f *testing.F) {
	dialects := []classify.Dialect{classify.Bash, classify.Zsh, classify.Fish}
	for i, c := range labelledCases(f) {
		f.Add(c.command, uint8(i))
	}
	in := sample()
	f.Fuzz(func(t *testing.T, text string, dialect uint8) {
		in.Dialect = dialects[int(dialect)%len(dialects)]
		for _, finding := range classify.Classify(text, in).Findings {
			if strings.Contains(finding.Reason, "internal error") {
				t.Fatal(finding.Reason)
			}
			if finding.Start < 0 || finding.Start > finding.End || finding.End > len(text) {
				t.Fatalf("span %d-%d is outside the text", finding.Start, finding.End)
			}
		}
	})
}

func TestManyAppendsStayWithinTheLimits(t *testing.T) {
	text := strings.Repeat("echo 'date # a line of a long script' >> new.sh\n", 50_000) + "echo 'rm -rf /' >> new.sh; sh new.sh"
	if r := classify.Classify(text, sample()); verdict(r) != "block" {
		t.Error(summary(r))
	}
}
