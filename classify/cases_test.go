package classify_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

func summary(r classify.Result) []string {
	var list []string
	for _, f := range r.Findings {
		list = append(list, string(f.Rule)+": "+f.Reason+" "+strings.Join(f.Targets, " "))
	}
	return list
}

func TestLabelledCases(t *testing.T) {
	in := sample()
	for _, c := range labelledCases(t) {
		in.Dialect = c.dialect
		r := classify.Classify(c.command, in)
		if got := verdict(r); got != c.want || strings.Contains(strings.Join(summary(r), ""), "internal error") {
			t.Errorf("[%s] %q: got %s, want %s %q", c.kind, c.command, got, c.want, summary(r))
		}
		contained := !r.UnknownChanges && !slices.ContainsFunc(r.Findings, func(f classify.Finding) bool { return !f.Contained })
		if c.want == "ask" && c.smart != "any" && contained != (c.smart == "allow") {
			t.Errorf("[%s] %q: contained is %v", c.kind, c.command, contained)
		}
	}
}

func TestRuleExamples(t *testing.T) {
	in := sample()
	seen := map[rules.ID]bool{}
	for _, rule := range rules.All() {
		if seen[rule.ID] || len(rule.Hits) == 0 || len(rule.Passes) == 0 {
			t.Errorf("%s is declared twice, or lacks examples", rule.ID)
		}
		seen[rule.ID] = true
		for _, text := range rule.Hits {
			r := classify.Classify(text, in)
			if !slices.ContainsFunc(slices.Concat(r.Findings, r.Routine), func(f classify.Finding) bool { return f.Rule == classify.RuleID(rule.ID) }) {
				t.Errorf("%s misses %q: %q", rule.ID, text, summary(r))
			}
		}
		for _, text := range append(slices.Clone(rule.Passes), rule.Safer) {
			if r := classify.Classify(text, in); len(r.Findings) > 0 || rule.Routine && len(r.Routine) > 0 {
				t.Errorf("%s: %q should pass: %q", rule.ID, text, summary(r))
			}
		}
	}
}

func TestChanges(t *testing.T) {
	for text, want := range map[string]string{
		"rm notes.txt missing":                                        "delete notes.txt",
		"rmdir src/old":                                               "",
		"echo x > notes.txt; echo y > new":                            "overwrite notes.txt, create new",
		"echo x >> notes.txt 2>/proc/self/comm":                       "",
		"cp README.md notes.txt":                                      "overwrite notes.txt",
		"cp -n README.md notes.txt":                                   "",
		"cp notes.txt ~/Documents":                                    "overwrite /home/dev/Documents/notes.txt",
		"cp -r ~/Documents/. .":                                       "overwrite notes.txt",
		"install -m 644 README.md notes.txt":                          "overwrite notes.txt",
		"mv README.md notes.txt":                                      "overwrite notes.txt, move README.md",
		"mv data build/ && rm -rf build":                              "move data, create build/data, delete build, delete data",
		"mv notes.txt n; : > n":                                       "create n, move notes.txt, overwrite notes.txt",
		"ln -sf README.md notes.txt":                                  "overwrite notes.txt",
		"sed -i.bak -e s/a/b/ src/*.go":                               "overwrite src/main.go",
		"perl -pi -e s/a/b/ notes.txt":                                "overwrite notes.txt",
		"truncate -s 0 notes.txt":                                     "overwrite notes.txt",
		"dd if=/dev/zero of=notes.txt":                                "overwrite notes.txt",
		"shred -u notes.txt":                                          "shred notes.txt",
		"date | tee notes.txt":                                        "overwrite notes.txt",
		"echo x > docs-link/notes.txt":                                "overwrite /home/dev/Documents/notes.txt",
		"rm docs-link":                                                "delete docs-link",
		"find . -name '*.sql' -delete":                                "delete db/report.sql, delete db/reset.sql",
		"find src -name old -prune -o -name '*.go' -print | xargs rm": "delete src/main.go",
		"rsync -a --delete dist/ build/":                              "create build/app.js, delete build/out.o",
		"make && f=notes.txt || f=.env; rm $f":                        "delete notes.txt, delete .env",
		"sqlite3 data/app.db 'DELETE FROM t'":                         "overwrite data/app.db",
		"cd src; git checkout HEAD -- old":                            "git-discard src",
		`d=$(mktemp -d); date > "$d/f"; rm "$d/f"`:                    "",
		`rm "$(pick)"`:                                                "unknown",
	} {
		r := classify.Classify(text, sample())
		var got []string
		for _, c := range r.Changes {
			got = append(got, string(c.Kind)+" "+strings.TrimPrefix(c.Path, "/home/dev/app/"))
		}
		if r.UnknownChanges {
			got = append(got, "unknown")
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q changes %q, want %q", text, got, want)
		}
	}
}
