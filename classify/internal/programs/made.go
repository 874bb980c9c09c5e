package programs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file knows the commands that make something under a name, and fail if the name is taken.
// After one of them has succeeded, removing that thing loses nothing that was there before.

// Thing is what a command makes or removes.
type Thing struct {
	// Name is the same for both, and holds all in the arguments that says where the thing is.
	Name      string
	IsRemoved bool
}

// ThingOf returns the one thing that a command makes or removes. Its name is empty for any other command.
func ThingOf(tool string, words []string) Thing {
	read := thingReader(tool)
	if read == nil || slices.ContainsFunc(words, opaque.In) || slices.ContainsFunc(words, doesNothing.Has) {
		return Thing{}
	}
	return read(tool, words)
}

// doesNothing are the flags with which a command succeeds and has made nothing.
var doesNothing = wild.Set{"--help", "-[?V]", "--version", "--dry-run*", "--replace"}

func thingReader(tool string) func(tool string, words []string) Thing {
	switch tool {
	case "createdb", "dropdb":
		return postgresDatabase
	case "mysqladmin", "mariadb-admin":
		return mysqlDatabase
	case "psql", "mysql", "mariadb", "sqlite3":
		return sqlObject
	case "useradd", "userdel":
		return account
	case "git":
		return gitBranch
	case "docker", "podman":
		return container
	case "kubectl":
		return kubeNamespace
	}
	return nil
}

func thing(isRemoved bool, parts ...string) Thing { return Thing{strings.Join(parts, " "), isRemoved} }

// valuesOf joins those of some flags.
func valuesOf(p args.Parsed, names ...string) string { return strings.Join(p.All(names...), ",") }

func postgresDatabase(tool string, words []string) Thing {
	p := args.Spec{Style: args.GNU, Values: wild.Set{
		"-h", "--host", "-p", "--port", "-U", "--username", "-O", "--owner", "-T", "--template", "-E", "--encoding",
		"-l", "--locale", "-D", "--tablespace", "--maintenance-db",
	}}.Parse(words)
	if len(p.Operands) != 1 {
		return Thing{}
	}
	return thing(tool == "dropdb", "postgres", valuesOf(p, "-h", "--host", "--maintenance-db"),
		valuesOf(p, "-p", "--port"), p.Operand(0))
}

func mysqlDatabase(_ string, words []string) Thing {
	p := args.Spec{Values: wild.Set{"-u", "-h", "-P", "-S"}, Attached: wild.Set{"-p"}}.Parse(words)
	if len(p.Operands) != 2 || !wild.OneOf(p.Operand(0), "create", "drop") {
		return Thing{}
	}
	return thing(p.Operand(0) == "drop", "mysql",
		valuesOf(p, "-h", "--host", "-P", "--port", "-S", "--socket"), p.Operand(1))
}

// sqlObject takes a client whose last argument is one statement, and that is given no other.
func sqlObject(tool string, words []string) Thing {
	if len(words) < 2 {
		return Thing{}
	}
	connection, text := words[:len(words)-1], strings.TrimSuffix(strings.TrimSpace(words[len(words)-1]), ";")
	inputs := readSQLClient(tool, words).Inputs
	if len(inputs) != 1 || inputs[0] != (database.Input{Text: words[len(words)-1]}) {
		return Thing{}
	}
	hasMoreSQL := func(word string) bool { return strings.Contains(word, " ") }
	statement := strings.Fields(strings.Replace(text, "(", " (", 1))
	if len(statement) < 3 || strings.ContainsAny(text, `;,\`) && !strings.Contains(text, "(") ||
		strings.Contains(text, ";") ||
		slices.ContainsFunc(connection, hasMoreSQL) {
		return Thing{}
	}
	verb, kind, name := strings.ToLower(statement[0]), strings.ToLower(statement[1]), statement[2]
	// IF NOT EXISTS succeeds without making anything, and CASCADE removes more than it names.
	isPlain := verb == "create" && !strings.EqualFold(name, "if") || verb == "drop" && len(statement) == 3
	if !isPlain || !wild.OneOf(kind, "database", "table", "schema") {
		return Thing{}
	}
	return thing(verb == "drop", tool, strings.Join(connection, " "), kind, name)
}

func account(tool string, words []string) Thing {
	p := args.Spec{
		Style:  args.GNU,
		Values: wild.Set{"-s", "--shell", "-G", "--groups", "-g", "-c", "--comment", "-u", "-p"},
	}.Parse(words)
	// A home folder that is named may hold older files.
	if len(p.Operands) != 1 || p.Has("-d", "--home-dir", "-R", "--root", "-P", "--prefix", "-D") {
		return Thing{}
	}
	return thing(tool == "userdel", "account", p.Operand(0))
}

func gitBranch(_ string, words []string) Thing {
	switch line := strings.Join(slices.DeleteFunc(slices.Clone(words), wild.Set{"-q", "--quiet"}.Has), " "); {
	case strings.Count(line, " ") == 2 && strings.HasPrefix(line, "branch -D "):
		return thing(true, "branch", words[len(words)-1])
	case strings.Count(line, " ") == 2 && wild.OneOf(line, "checkout -b *", "switch -c *"),
		strings.Count(line, " ") == 1 && wild.Match("branch [!-]*", line):
		return thing(false, "branch", line[strings.LastIndexByte(line, ' ')+1:])
	}
	return Thing{}
}

func container(_ string, words []string) Thing {
	if len(words) == 3 && words[0] == "rm" && wild.OneOf(words[1], "-f", "--force") {
		return thing(true, "container", words[2])
	}
	if len(words) < 2 || !wild.OneOf(words[0], "run", "create") {
		return Thing{}
	}
	// Past the image, the flags are its command's.
	p := args.Spec{
		Ordered: true,
		Values:  wild.Set{"--name", "-p", "-e", "-v", "-w", "-u", "--network", "--env", "--publish"},
	}.Parse(words[1:])
	if name, isNamed := p.Value("--name"); isNamed {
		return thing(false, "container", name)
	}
	return Thing{}
}

func kubeNamespace(_ string, words []string) Thing {
	if len(words) != 3 || !wild.OneOf(words[0], "create", "delete") || !wild.OneOf(words[1], "ns", "namespace") {
		return Thing{}
	}
	return thing(words[0] == "delete", "namespace", words[2])
}
