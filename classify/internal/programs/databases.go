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
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// readSQLClient reads the arguments of any program that sends SQL.
func readSQLClient(tool string, words []string) database.Client {
	if client, isOne := database.ReadClient(tool, words); isOne {
		return client
	}
	style := args.GNU
	text := []string{"-c", "--command", "-e", "--execute", "-q", "-Q", "--query"}
	file := []string{"-f", "--file", "-i", "--queries-file"}
	if wild.OneOf(tool, "sqlite*", "duckdb") {
		style, text, file = args.SingleDash, []string{"-cmd", "-c", "-s"}, []string{"-init", "-f"}
	}
	client := database.Client{Parsed: args.Spec{Style: style, Values: slices.Concat(text, file)}.Parse(words)}
	statements := client.All(text...)
	if wild.OneOf(tool, "sqlite*", "duckdb", "bq", "turso") {
		statements = append(statements, client.From(1)...)
	}
	for _, name := range client.All(file...) {
		client.Inputs = append(client.Inputs, database.Input{Text: name, IsFile: true})
	}
	for _, statement := range statements {
		client.Inputs = append(client.Inputs, database.Input{Text: statement})
	}
	return client
}

// textsOf returns all that a client runs, in order.
func textsOf(proc *Process, client database.Client) (texts []string) {
	for _, input := range client.Inputs {
		if input.IsFile {
			input.Text = proc.Disk.ContentOf(input.Text)
		}
		texts = append(texts, input.Text)
	}
	return append(texts, proc.Stdin())
}

// sqlClient runs a program that sends SQL to a database.
func sqlClient(proc *Process, words []string) Status {
	client := readSQLClient(proc.Name, words)
	if client.Has("--help", "-help", "--version", "--dry_run") {
		return Reader(proc, nil)
	}
	texts := textsOf(proc, client)
	file := ""
	if wild.OneOf(proc.Name, "sqlite*", "duckdb") {
		if file = client.Operand(0); file == "" || file == ":memory:" {
			return Reader(proc, nil)
		}
	}
	run := sqlRun{Process: proc}
	for _, text := range texts {
		if run.judge(text) && file != "" {
			proc.Files.Write(file, effects.Editing)
		}
	}
	return Reader(proc, nil)
}

// sqlRun is one run of such a program.
type sqlRun struct {
	*Process
	// maySwitch says that some of its text so far may have gone on to another database.
	maySwitch bool
}

// judge raises what is destructive in SQL text, and reports whether anything was.
func (run *sqlRun) judge(text string) bool {
	proc := run.Process
	mysql := wild.OneOf(proc.Name, "mysql", "mariadb", "mycli")
	code, _ := proc.Disk.BestGuess(text)
	proc.Disk.Spend(len(code) / 64)
	found := false
	run.maySwitch = run.maySwitch || opaque.In(code) || switchesDatabase().MatchString(code)
	for _, s := range sqltext.Scan(opaque.Replace(code, sqltext.Unknown), mysql) {
		detail := s.Text
		if opaque.In(code) {
			detail = strings.ReplaceAll(detail, sqltext.Unknown, "<not known until it runs>")
		}
		e := report.Evidence{Detail: detail, Vague: opaque.In(code), InFile: wild.OneOf(proc.Name, "sqlite*", "duckdb")}
		e.MaySwitch = run.maySwitch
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
				found = run.judge(proc.Disk.ContentOf(s.Text)) || found
				return either
			})
		case sqltext.Shell:
			proc.Spawn(s.Text)
		}
	}
	return found
}

var switchesDatabase = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(?im)\\(c|connect|i|ir|include|u|r)\b|(^|;)\s*(use|connect|source|attach|\.open|\.read)\s`)
})

func everyRowWords(statement, code string) (reason, safer string) {
	table := tableOf(statement, code)
	if strings.HasPrefix(statement, "update") {
		return "changes every row of a table", "UPDATE " + table +
			" SET … WHERE …, with a condition for the rows that you mean"
	}
	return "deletes or changes every row of a table", "DELETE FROM " +
		table + " WHERE …, with a condition for the rows that you mean"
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
	p, _ := database.ReadClient("redis-cli", words)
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
		scripted := verb == "eval" && len(c) > 1 &&
			wild.OneOf(strings.ToLower(c[1]), "*flushall*", "*flushdb*", "*del*keys*")
		if wild.OneOf(verb, "flushall", "flushdb", "shutdown") || massDelete || scripted {
			proc.Raise(rules.RedisFlush, report.Evidence{Detail: strings.Join(c, " ")})
		}
	}
	return Reader(proc, nil)
}

func mongo(proc *Process, words []string) Status {
	client, _ := database.ReadClient("mongosh", words)
	for _, text := range textsOf(proc, client) {
		code, _ := proc.Disk.BestGuess(text)
		applyEffects(proc, inline.Scan(inline.Mongo, code, inlineEnv(proc, nil)))
	}
	return Reader(proc, nil)
}
