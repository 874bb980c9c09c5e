// Package inline finds what a short program in Python, JavaScript, Perl or Ruby
// deletes, drops or hands to a shell.
//
// It does not parse these languages. It finds calls by name among their
// tokens, and works out arguments that are built from strings, variables and
// the usual path helpers. Any other argument is unknown.
package inline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Language is the language of a program.
type Language uint8

// The languages. PHP is close enough to Perl for what is looked for.
const (
	Python Language = iota
	JavaScript
	Perl
	Ruby
	Awk
	Mongo
)

// Kind is what an effect does with its arguments.
type Kind uint8

// The kinds.
const (
	RemoveTree Kind = iota
	Remove
	// RemoveMany deletes files found beneath the argument.
	RemoveMany
	Write
	Append
	Chdir
	Shell
	Exec
	SQL
	DropCollection
	FlushRedis
	DeleteRequest
	RemoteCode
	ForkBomb
)

// Effect is one thing that a program does.
type Effect struct {
	Kind Kind
	// Args has at least one element.
	Args []string
	// TopLevel says that the call starts at the margin, outside any block.
	TopLevel bool
}

// Env is what a program can ask of its process.
type Env struct {
	Dir   string
	Args  []string
	Stdin string
	Var   func(name string) string
}

type program struct {
	language Language
	env      Env
	tokens   []token
	vars     map[string][]string
	// renamed maps the names given by "import x as y" to the originals.
	renamed map[string]string
	// listed is the folder that was most recently listed or searched.
	listed  string
	effects []Effect
	depth   int

	// Without these modules, drop and exec mean something else.
	usesMongo, usesProcesses bool
}

// Scan returns a program's effects, in the order of its text.
func Scan(language Language, code string, env Env) []Effect {
	return scan(language, code, env, 0)
}

func scan(language Language, code string, env Env, depth int) []Effect {
	p := program{
		language: language,
		env:      env,
		tokens:   lex(language, code),
		vars:     map[string][]string{},
		renamed:  map[string]string{},
		depth:    depth,
	}
	p.usesMongo = language == Mongo || p.mentions("*ongo*")
	p.usesProcesses = strings.Contains(code, "child_process")
	for i, t := range p.tokens {
		from := len(p.effects)
		switch t.kind {
		case command:
			p.add(Shell, p.interpolate(t))
		case identifier:
			p.name(i)
		}
		for j := from; j < len(p.effects); j++ {
			p.effects[j].TopLevel = !t.indented
		}
	}
	// A list comprehension names its folder after the call that deletes.
	for i, e := range p.effects {
		if e.Kind == Remove && opaque.In(e.Args[0]) && p.listed != "" {
			p.effects[i].Kind, p.effects[i].Args = RemoveMany, []string{p.listed}
		}
	}
	return p.effects
}

func (p *program) add(kind Kind, args ...string) {
	if len(args) > 0 {
		p.effects = append(p.effects, Effect{Kind: kind, Args: args})
	}
}

// is reports whether token i is punctuation or a name among the alternatives.
func (p *program) is(i int, alternatives ...string) bool {
	return i >= 0 && i < len(p.tokens) && p.tokens[i].kind <= identifier &&
		slices.Contains(alternatives, p.tokens[i].text)
}

func (p *program) mentions(patterns ...string) bool {
	return slices.ContainsFunc(p.tokens, func(t token) bool {
		return t.kind == identifier && wild.OneOf(t.text, patterns...)
	})
}

// name looks at the identifier at i, which may be assigned to or called.
func (p *program) name(i int) {
	name := p.tokens[i].text
	switch {
	case p.is(i+1, "as") && i+2 < len(p.tokens):
		p.renamed[p.tokens[i+2].text] = name
	case p.is(i+1, "=") && !p.is(i+2, "=", ">", "~") && !p.is(i-1, ".", "(", ","):
		p.vars[name], _ = p.expression(i+2, 0)
	case p.is(i-1, "for") && p.is(i+1, "in"):
		p.vars[name] = []string{opaque.Input}
	case name == "fork" && len(p.tokens) < 40 && p.loopsForever():
		p.add(ForkBomb, name)
	case !p.is(i-1, "def", "function", "sub", "import"):
		p.call(i, cmp.Or(p.renamed[name], name))
	}
}

func (p *program) loopsForever() bool {
	for i := range p.tokens {
		condition := i + 1
		if p.is(condition, "(") {
			condition++
		}
		if p.is(i, "while") && p.is(condition, "True", "true", "1", "fork") || p.is(i, "loop") {
			return !p.mentions("break", "exit", "_exit", "wait", "waitpid", "last")
		}
	}
	return false
}

// arguments returns the values of the arguments of a call whose name is at i,
// and the text of all its tokens.
func (p *program) arguments(i int) (values [][]string, all string, called bool) {
	bare := (p.language == Perl || p.language == Ruby) && i+1 < len(p.tokens) &&
		(p.tokens[i+1].kind == text ||
			p.tokens[i+1].kind == identifier && !p.is(i+1, "if", "unless", "for", "while", "or", "and", "do"))
	start := i + 1
	if p.is(start, "(") {
		start++
	} else if !bare {
		return nil, "", false
	}
	values, end := p.list(start, 0)
	var b strings.Builder
	for _, t := range p.tokens[start:min(end, len(p.tokens))] {
		b.WriteString(t.text)
	}
	return values, b.String(), true
}

// receiver returns the name before the dot that precedes token i, and the
// value of the expression that ends there.
func (p *program) receiver(i int) (name string, value []string) {
	if !p.is(i-1, ".") || i < 2 {
		return "", nil
	}
	start := i - 2
	for depth := 0; start > max(0, i-64); start-- {
		if p.is(start, ")", "]") {
			depth++
		} else if p.is(start, "(", "[") {
			depth--
			if depth == 0 && (start == 0 || p.tokens[start-1].kind != identifier) {
				break
			}
		} else if depth <= 0 && !p.is(start, ".") && !p.is(start-1, ".") {
			break
		}
	}
	sub := *p
	sub.tokens = p.tokens[start : i-1]
	value, _ = sub.expression(0, 0)
	name = p.tokens[i-2].text
	if p.is(i-2, ")") && i > 2 {
		name = p.tokens[i-3].text
	}
	return cmp.Or(p.renamed[name], name), value
}

var interesting = wild.Set{
	"rm*", "remove*", "unlink*", "delete*", "drop*", "emptyDir*", "system", "popen", "Popen", "exec*", "spawn*", "run",
	"call", "check_*", "get*output", "capture*", "passthru", "shell_exec", "open", "write*", "append*", "truncate*",
	"chdir", "chmod*", "query", "flush*", "update*", "eval", "listdir", "scandir", "walk", "*glob", "iterdir",
	"readdir*", "rename*", "move", "mv",
}

func (p *program) call(i int, name string) {
	if !interesting.Has(name) {
		return
	}
	args, all, called := p.arguments(i)
	if !called && (p.language != Ruby || !p.is(i-1, ".")) {
		return
	}
	owner, self := p.receiver(i)
	first := []string{opaque.Input}
	if len(args) > 0 && len(args[0]) > 0 {
		first = args[0]
	} else if len(self) > 0 {
		first = self
	}
	if p.language == Awk {
		if name == "system" {
			p.add(Shell, first[0])
		}
		return
	}
	if !p.dataCall(name, owner, first[0], all) && !p.processCall(name, owner, args, first, all) {
		p.fileCall(name, owner, args, first, self, all)
	}
}

func (p *program) dataCall(name, owner, first, all string) bool {
	everything := all == "" || strings.HasPrefix(all, "{}")
	mongo := p.usesMongo
	switch {
	case wild.OneOf(name, "dropDatabase", "drop_database", "dropCollection", "drop_collection"),
		mongo && name == "drop" && all == "",
		mongo && everything && wild.OneOf(name, "deleteMany", "delete_many", "remove", "updateMany", "update_many"):
		p.add(DropCollection, owner+"."+name)
	case wild.OneOf(name, "flushall", "flushdb", "flushAll", "flushDb"):
		p.add(FlushRedis, name)
	case name == "delete" && wild.OneOf(owner, "requests", "httpx", "axios"):
		p.add(DeleteRequest, first)
	case wild.OneOf(name, "execute", "executescript", "query", "exec_driver_sql"),
		name == "exec" && wild.OneOf(owner, "db", "conn*"):
		p.add(SQL, first)
	default:
		return false
	}
	return true
}

func (p *program) processCall(name, owner string, args [][]string, first []string, all string) bool {
	evaluates := name == "eval" || name == "exec" && p.language == Python
	switch {
	case evaluates:
		hidden := wild.OneOf(all, "*urlopen*", "*requests.get*", "*decode64*", "*b64decode*", "*base64*", "*atob*",
			"*fetch(*", "*fromhex*", "*decompress*")
		if hidden ||
			strings.Contains(first[0], opaque.Remote) ||
			strings.Contains(all, "stdin") && strings.Contains(p.env.Stdin, opaque.Remote) {
			p.add(RemoteCode, name)
		} else if p.depth < 8 {
			p.effects = append(p.effects, scan(p.language, first[0], p.env, p.depth+1)...)
		}
	case p.language == JavaScript && !p.usesProcesses:
		return false
	case wild.OneOf(name, "execFile*", "spawn", "spawnSync") && len(args) > 1 && !strings.Contains(all, "shell:true"):
		p.add(Exec, slices.Concat(first, args[1])...)
	case wild.OneOf(name, "execv*", "execl*") && len(args) > 1:
		p.add(Exec, slices.Concat(args[1:]...)...)
	case wild.OneOf(name, "run", "call", "check_call", "check_output", "Popen") &&
		(owner == "" || wild.OneOf(owner, "subprocess", "sp")),
		wild.OneOf(name, "system", "popen", "exec", "execSync", "spawn", "spawnSync", "get*output", "capture2*",
			"capture3", "passthru", "shell_exec"):
		if p.language == Perl || p.language == Ruby || name == "spawn" || name == "spawnSync" {
			first = slices.Concat(args...)
		}
		if len(first) == 1 || strings.Contains(all, "shell:true") {
			p.add(Shell, strings.Join(first, " "))
		} else {
			p.add(Exec, first...)
		}
	default:
		return false
	}
	return true
}

func (p *program) fileCall(name, owner string, args [][]string, first, self []string, all string) {
	module := owner == "" ||
		wild.OneOf(owner, "os", "shutil", "*fs", "*fs-extra", "fse", "fsp", "promises", "File", "FileUtils", "Dir",
			"Deno", "Path")
	recursive := wild.OneOf(all, "*recursive:true*", "*recursive:!0*")
	switch {
	case wild.OneOf(name, "rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir", "remove_entry*", "removeSync",
		"emptyDir*", "rimraf*"),
		wild.OneOf(name, "rm", "rmSync", "rmdir", "rmdirSync", "remove") && recursive:
		p.add(RemoveTree, first...)
	case wild.OneOf(name, "unlink", "unlinkSync"),
		module && wild.OneOf(name, "remove", "rm", "rmSync", "rm_f", "delete"):
		p.add(Remove, first...)
	case wild.OneOf(name, "listdir", "scandir", "walk", "readdir*"):
		p.listed = first[0]
	case wild.OneOf(name, "*glob", "iterdir"):
		p.listed = first[0]
		if len(self) > 0 && !opaque.In(self[0]) {
			p.listed = self[0]
		} else if star := strings.IndexAny(p.listed, "*?"); star >= 0 {
			p.listed = p.listed[:strings.LastIndexByte(p.listed[:star], '/')+1] + "."
		}
	case wild.OneOf(name, "write_text", "write_bytes"):
		p.add(Write, self...)
	case wild.OneOf(name, "writeFile*", "writeTextFile*", "truncate*") && module, name == "write" && owner == "File":
		p.add(Write, first[0])
	case strings.HasPrefix(name, "appendFile"):
		p.add(Append, first[0])
	case name == "open" && len(args) > 1:
		p.open(slices.Concat(args...))
	case name == "chdir":
		p.add(Chdir, first[0])
	case wild.OneOf(name, "rename", "renameSync", "move", "mv") && module && len(args) == 2:
		p.add(Exec, slices.Concat([]string{"mv", "--"}, args[0], args[1])...)
	case strings.HasPrefix(name, "chmod") && strings.HasSuffix(all, "777"):
		p.add(Exec, "chmod", "777", first[0])
	}
}

func (p *program) open(args []string) {
	if len(args) < 2 {
		return
	}
	path, mode := args[0], args[1]
	if p.language == Perl {
		path = strings.TrimLeft(args[len(args)-1], "> ")
	}
	switch {
	case wild.OneOf(mode, "a", "a?", "a??", ">>*"):
		p.add(Append, path)
	case wild.OneOf(mode, "w", "w?", "w??", "r+*", "rb+", ">*"):
		p.add(Write, path)
	}
}
