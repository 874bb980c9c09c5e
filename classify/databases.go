package classify

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/inline"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/sqltext"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// sqlClient runs a program that sends SQL to a database.
func (sh *shell) sqlClient(words []string) outcome {
	tool := sh.tool()
	inline, files := "-c --command -e --execute -q -Q --query", "-f --file -i --queries-file"
	spec := args.Spec{Style: args.GNU}
	switch {
	case wild.Any("psql pgcli", tool):
		inline, files, spec.Values = "-c --command", "-f --file", "-d -h -p -U -v -o -F -P "
	case wild.Any("mysql mariadb mycli", tool):
		inline, files, spec.Values, spec.Attached = "-e --execute --init-command", "", "-u -h -P -D -S ", "-p"
	case wild.Any("sqlite* duckdb", tool):
		inline, files, spec.Style = "-cmd -c -s", "-init -f", args.SingleDash
	}
	spec.Values += inline + " " + files
	p := spec.Parse(words)
	if p.Has("--help -help --version --dry_run") {
		return sh.reader(nil)
	}
	texts := append(p.All(inline), sh.stdin)
	for _, name := range p.All(files) {
		texts = append(texts, sh.contentOf(name))
	}
	if wild.Any("sqlite* duckdb bq turso", tool) {
		texts = append(texts, p.From(1)...)
	}
	database := ""
	if wild.Any("sqlite* duckdb", tool) {
		if database = p.Operand(0); database == "" || database == ":memory:" {
			return sh.reader(nil)
		}
	}
	for _, text := range texts {
		if sh.judgeSQL(text, wild.Any("mysql mariadb mycli", tool)) && database != "" {
			sh.write(database, editing)
		}
	}
	return sh.reader(nil)
}

// judgeSQL raises what is destructive in SQL text, and reports whether anything was.
func (sh *shell) judgeSQL(text string, mysql bool) bool {
	code, _ := sh.bestGuess(text)
	sh.spend(len(code) / 64)
	found := false
	for _, s := range sqltext.Scan(opaque.Replace(code, "unknown_"), mysql) {
		switch s.Kind {
		case sqltext.Drop:
			sh.raise(rules.SQLDrop, evidence{detail: s.Text, vague: opaque.In(code)})
			found = true
		case sqltext.EveryRow:
			sh.raise(rules.SQLEveryRow, evidence{detail: s.Text, vague: opaque.In(code)})
			found = true
		case sqltext.Include:
			sh.framed("sql "+s.Text, nil, func(value) outcome {
				found = sh.judgeSQL(sh.contentOf(s.Text), mysql) || found
				return either
			})
		case sqltext.Shell:
			sh.spawn(s.Text)
		}
	}
	return found
}

func (sh *shell) redis(words []string) outcome {
	p := args.Spec{Ordered: true, Values: "-h -p -a -n -u -s -r -i -d --user --pass --pattern --cacert --cert --key"}.Parse(words)
	input, _ := sh.bestGuess(sh.stdin)
	commands := [][]string{p.Operands}
	for line := range strings.Lines(input) {
		commands = append(commands, strings.Fields(line))
	}
	for _, c := range commands {
		if len(c) == 0 || p.Has("--help") {
			continue
		}
		verb := strings.ToLower(strings.Trim(c[0], `"'`))
		massDelete := wild.Any("del unlink", verb) && slices.ContainsFunc(c[1:], opaque.Whole) && !sh.script
		scripted := verb == "eval" && len(c) > 1 && wild.Any("*flushall* *flushdb* *del*keys*", strings.ToLower(c[1]))
		if wild.Any("flushall flushdb shutdown", verb) || massDelete || scripted {
			sh.raise(rules.RedisFlush, evidence{detail: strings.Join(c, " ")})
		}
	}
	return sh.reader(nil)
}

func (sh *shell) mongo(words []string) outcome {
	p := args.Spec{Values: "--eval -f --file -u -p --host --port"}.Parse(words)
	texts := append(p.All("--eval"), sh.stdin)
	for _, name := range append(p.All("-f --file"), p.Operands...) {
		if strings.HasSuffix(name, ".js") {
			texts = append(texts, sh.contentOf(name))
		}
	}
	for _, text := range texts {
		code, _ := sh.bestGuess(text)
		sh.applyEffects(inline.Scan(inline.Mongo, code, sh.inlineEnv(nil)))
	}
	return sh.reader(nil)
}
