package programs

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/inline"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/sqltext"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// sqlOptions says how a client is given its SQL.
type sqlOptions struct {
	args.Spec
	// text are the flags whose value is SQL, and file those whose value is a file of it.
	text, file []string
}

func sqlOptionsOf(tool string) sqlOptions {
	switch {
	case wild.OneOf(tool, "psql", "pgcli"):
		return sqlOptions{
			Spec: args.Spec{Style: args.GNU, Values: []string{"-d", "-h", "-p", "-U", "-v", "-o", "-F", "-P"}},
			text: []string{"-c", "--command"},
			file: []string{"-f", "--file"},
		}
	case wild.OneOf(tool, "mysql", "mariadb", "mycli"):
		return sqlOptions{
			Spec: args.Spec{Style: args.GNU, Values: []string{"-u", "-h", "-P", "-D", "-S"}, Attached: []string{"-p"}},
			text: []string{"-e", "--execute", "--init-command"},
		}
	case wild.OneOf(tool, "sqlite*", "duckdb"):
		return sqlOptions{
			Spec: args.Spec{Style: args.SingleDash},
			text: []string{"-cmd", "-c", "-s"},
			file: []string{"-init", "-f"},
		}
	}
	return sqlOptions{
		Spec: args.Spec{Style: args.GNU},
		text: []string{"-c", "--command", "-e", "--execute", "-q", "-Q", "--query"},
		file: []string{"-f", "--file", "-i", "--queries-file"},
	}
}

// sqlClient runs a program that sends SQL to a database.
func sqlClient(proc *Process, words []string) Status {
	tool := proc.Name
	client := sqlOptionsOf(tool)
	client.Values = slices.Concat(client.Values, client.text, client.file)
	p := client.Parse(words)
	if p.Has("--help", "-help", "--version", "--dry_run") {
		return Reader(proc, nil)
	}
	texts := append(p.All(client.text...), proc.Stdin())
	for _, name := range p.All(client.file...) {
		texts = append(texts, proc.Disk.ContentOf(name))
	}
	if wild.OneOf(tool, "sqlite*", "duckdb", "bq", "turso") {
		texts = append(texts, p.From(1)...)
	}
	database := ""
	if wild.OneOf(tool, "sqlite*", "duckdb") {
		database = p.Operand(0)
		if database == "" || database == ":memory:" {
			return Reader(proc, nil)
		}
	}
	for _, text := range texts {
		if judgeSQL(proc, text) && database != "" {
			proc.Files.Write(database, effects.Editing)
		}
	}
	return Reader(proc, nil)
}

// judgeSQL raises what is destructive in SQL text, and reports whether anything was.
func judgeSQL(proc *Process, text string) bool {
	mysql := wild.OneOf(proc.Name, "mysql", "mariadb", "mycli")
	code, _ := proc.Disk.BestGuess(text)
	proc.Disk.Spend(len(code) / 64)
	found := false
	maySwitch := switchesDatabase().MatchString(code)
	for _, s := range sqltext.Scan(opaque.Replace(code, sqltext.Unknown), mysql) {
		detail := s.Text
		if opaque.In(code) {
			detail = strings.ReplaceAll(detail, sqltext.Unknown, "<not known until it runs>")
		}
		e := report.Evidence{Detail: detail, Vague: opaque.In(code), InFile: wild.OneOf(proc.Name, "sqlite*", "duckdb")}
		e.MaySwitch = maySwitch
		switch s.Kind {
		case sqltext.Drop:
			proc.Raise(rules.SQLDrop, e)
			found = true
		case sqltext.EveryRow:
			e.Reason, e.Safer = everyRowWords(s.Text, code)
			proc.Raise(rules.SQLEveryRow, e)
			found = true
		case sqltext.Change:
			proc.Raise(rules.ProductionChange, e)
		case sqltext.Include:
			proc.Follow("sql "+s.Text, func() Status {
				found = judgeSQL(proc, proc.Disk.ContentOf(s.Text)) || found
				return either
			})
		case sqltext.Shell:
			proc.Spawn(s.Text)
		}
	}
	return found
}

var switchesDatabase = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)\\(c|connect|i|ir|include|u|r)\b|(^|;)\s*(use|connect|source|attach|\.open|\.read)\s`)
})

func everyRowWords(statement, code string) (reason, safer string) {
	table := tableOf(statement, code)
	if strings.HasPrefix(statement, "update") {
		return "changes every row of a table", "UPDATE " + table + " SET … WHERE …, with a condition for the rows that you mean"
	}
	return "deletes or changes every row of a table", "DELETE FROM " + table + " WHERE …, with a condition for the rows that you mean"
}

var changedTable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:update|delete from) (?:only )?([^ ]+(?: \. [^ ]+)*)`)
})

// tableOf returns the table of a statement as the code spells it, or an ellipsis if that is not known.
func tableOf(statement, code string) string {
	found := changedTable().FindStringSubmatch(statement)
	if found == nil || strings.Contains(found[1], sqltext.Unknown) {
		return "…"
	}
	table := strings.ReplaceAll(found[1], " . ", ".")
	// A statement's words are in lower case, and MySQL tells Orders from orders.
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == ';' || unicode.IsSpace(r) }) {
		if strings.EqualFold(word, table) {
			return word
		}
	}
	return table
}

func redis(proc *Process, words []string) Status {
	p := args.Spec{
		Ordered: true,
		Values: []string{
			"-h", "-p", "-a", "-n", "-u", "-s", "-r", "-i", "-d", "--user", "--pass", "--pattern", "--cacert", "--cert", "--key",
		},
	}.Parse(words)
	input, _ := proc.Disk.BestGuess(proc.Stdin())
	commands := [][]string{p.Operands}
	for line := range strings.Lines(input) {
		commands = append(commands, strings.Fields(line))
	}
	for _, c := range commands {
		if len(c) == 0 || p.Has("--help") {
			continue
		}
		verb := strings.ToLower(strings.Trim(c[0], `"'`))
		massDelete := wild.OneOf(verb, "del", "unlink") && slices.ContainsFunc(c[1:], opaque.Whole) && !proc.InScript()
		scripted := verb == "eval" && len(c) > 1 && wild.OneOf(strings.ToLower(c[1]), "*flushall*", "*flushdb*", "*del*keys*")
		if wild.OneOf(verb, "flushall", "flushdb", "shutdown") || massDelete || scripted {
			proc.Raise(rules.RedisFlush, report.Evidence{Detail: strings.Join(c, " ")})
		}
	}
	return Reader(proc, nil)
}

func mongo(proc *Process, words []string) Status {
	p := args.Spec{Values: []string{"--eval", "-f", "--file", "-u", "-p", "--host", "--port"}}.Parse(words)
	texts := append(p.All("--eval"), proc.Stdin())
	for _, name := range append(p.All("-f", "--file"), p.Operands...) {
		if strings.HasSuffix(name, ".js") {
			texts = append(texts, proc.Disk.ContentOf(name))
		}
	}
	for _, text := range texts {
		code, _ := proc.Disk.BestGuess(text)
		applyEffects(proc, inline.Scan(inline.Mongo, code, inlineEnv(proc, nil)))
	}
	return Reader(proc, nil)
}
