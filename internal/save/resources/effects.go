package resources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/containers"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/databases"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// This file works out which databases a finding would change. Where there is any doubt, it says that
// this is not known, and the finding keeps its question.

// EffectOf returns the databases that a finding would change, if all of those are known.
func (watch *Watch) EffectOf(f classify.Finding, cmd policy.Command, c config.Config) (effect policy.Effect) {
	if f.Vague || len(f.Argv) == 0 {
		return effect
	}
	switch {
	case f.Traits.Harm == classify.HarmFiles:
		return effectOnSQLite(f, cmd)
	case databases.IsClient(f.Argv[0]):
		effect = watch.effectOfClient(f, cmd)
	case f.Server.Container == "":
		effect = watch.effectOfMigration(f, cmd, c)
	}
	known := watch.databases.all()
	for i, a := range effect.Databases {
		if whyNotSaved(a, c) != "" {
			return policy.Effect{}
		}
		// The project may have the password that a client gets from a file of its own.
		isSame := func(other database.Address) bool { return other.String() == a.String() && other.User == a.User }
		if j := slices.IndexFunc(known, isSame); j >= 0 && a.Password == "" {
			effect.Databases[i].Password = known[j].Password
		}
	}
	effect.IsWhole = len(effect.Databases) > 0
	return effect
}

func effectOnSQLite(f classify.Finding, cmd policy.Command) policy.Effect {
	for _, word := range f.Argv[1:] {
		path := project.Real(paths.From(f.Dir, word))
		isChanged := slices.ContainsFunc(cmd.Result.Changes, func(c classify.Change) bool { return c.Path == path })
		if isChanged && paths.Beneath(path, cmd.At.Project) && files.IsSQLite(path) {
			return policy.Effect{Paths: []string{path}, IsWhole: true}
		}
	}
	return policy.Effect{}
}

func (watch *Watch) effectOfClient(f classify.Finding, cmd policy.Command) (effect policy.Effect) {
	a, isKnown := watch.addressOfClient(f.Argv, f.Server, cmd.At, cmd.Caller.Env)
	words := append(strings.Fields(f.Detail), "", "")
	text := strings.Join(f.Argv, " ")
	isSchemaWhole := a.Kind == database.MySQL && words[1] == "schema"
	switch {
	case !isKnown:
		return effect
	case a.Kind == database.Redis:
		isKnown = !strings.EqualFold(words[0], "shutdown")
	case filepath.Base(f.Argv[0]) == "mongoimport":
		// It changes only the database that it is given.
	case a.Kind == database.Mongo:
		isKnown = strings.Contains(text, "--eval") &&
			!wild.OneOf(text, "*Sibling*", "*use*(*", "*use *", "*onnect*", "*Mongo(*", "*.js*", "*adminCommand*")
	case words[0] == "drop" && (words[1] == "database" || isSchemaWhole):
		names := slices.DeleteFunc(words[2:], wild.Set{"", "if", "exists", "with", "force", "(", ")"}.Has)
		isKnown = len(names) == 1 &&
			(a.Kind == database.Postgres || strings.Contains(cmd.Text, strings.Trim(names[0], "`")))
		a.Name, effect.DeletesThem = strings.Trim(strings.Join(names, ""), "\"`"), true
	case judgement.BeyondDatabase.Has(words[1]) && words[0] != "update" && words[0] != "truncate",
		wild.OneOf(words[0], "grant", "revoke"):
		isKnown = false
	case a.Kind == database.MySQL:
		isKnown = !slices.Contains(words, ".") // That may name another database.
	default:
		effect.DeletesThem = filepath.Base(f.Argv[0]) == "dropdb"
	}
	if isKnown {
		effect.Databases = []database.Address{a}
	}
	if a.Kind == database.Postgres || a.Kind == database.MySQL {
		effect.OnlyRows, effect.Words = wild.OneOf(words[0], "delete", "update", "truncate"), namingWords(f.Detail)
	}
	return effect
}

// mostWords is how many of a statement's words its finding has.
const mostWords = 40

// namingWords returns those of a statement that names what it hits, without their quotes. Otherwise it is nil.
func namingWords(statement string) []string {
	words := strings.Fields(statement)
	hasQuotedSpace := slices.ContainsFunc(words, func(word string) bool {
		return strings.Count(word, `"`)+strings.Count(word, "`") == 1
	})
	if len(words) >= mostWords || hasQuotedSpace || slices.ContainsFunc(words, wild.Set{"schema", "database"}.Has) {
		return nil
	}
	for i, word := range words {
		words[i] = strings.Trim(word, "\"`")
	}
	return words
}

// addressOfClient finds where a client goes, on this machine or from inside a container.
func (watch *Watch) addressOfClient(
	argv []string, server *classify.Server, at project.Place, env []string,
) (database.Address, bool) {
	if server.Container == "" {
		user, _ := environ.Lookup(env)("USER")
		return databases.OfClient(argv, append([]string{"USER=" + user}, server.Env...))
	}
	// The variables of this machine do not reach into a container.
	own := slices.DeleteFunc(slices.Clone(server.Env), func(entry string) bool { return slices.Contains(env, entry) })
	if at.Project == "" && watch.reaching.at != nil {
		at = *watch.reaching.at
	}
	return databases.InContainer(watch.databases.containers(), server.Container, at.Project, func(
		inside []string,
	) (database.Address, bool) {
		return databases.OfClient(argv, slices.Concat(inside, own))
	})
}

// readsKnownFiles are the migration tools whose own settings package databases reads.
var readsKnownFiles = wild.Set{"*prisma*", "rails", "rake", "artisan", "manage.py", "django-admin"}

// effectOfMigration counts each of the project's databases that has tables, since the tool may go to any.
func (watch *Watch) effectOfMigration(f classify.Finding, cmd policy.Command, c config.Config) (effect policy.Effect) {
	named := f.Context[classify.Database]
	isKnownTool := slices.ContainsFunc(f.Argv, func(word string) bool {
		return readsKnownFiles.Has(filepath.Base(word))
	})
	isNamedFound := named == ""
	given := slices.DeleteFunc(slices.Clone(f.Server.Env), func(entry string) bool {
		return strings.HasPrefix(entry, "PG")
	})
	inProject := watch.FindDatabases(cmd.At, slices.Concat(cmd.Caller.Env, given)).Addresses
	for _, a := range slices.Concat(databases.InEnvironment(given), inProject) {
		isNamed := wild.OneOf(named, a.Host+"/"+a.Name, fmt.Sprint(a.Host, ":", a.Port, "/", a.Name))
		// A connection to a remote one is asked about when it is made.
		if a.Kind == database.Redis || a.Kind == database.SQLite ||
			databases.WhyRemote(a, c.Production) != "" && !isNamed {
			continue
		}
		isNamedFound = isNamedFound || isNamed
		effect.Databases = append(effect.Databases, a)
	}
	// Another environment or another file of settings may have a database that was not found.
	isRedirected := !wild.OneOf(f.Context[classify.Environment], "",
		"dev", "development", "test", "testing", "local", "*settings*") ||
		slices.ContainsFunc(f.Argv, wild.Set{
			"--schema*", "--config*", "--knexfile*", "--settings*", "--database*", "-c", "*:all",
		}.Has)
	if !isNamedFound || named == "" && !isKnownTool || isRedirected {
		return policy.Effect{}
	}
	effect.IsGuessed = true
	effect.DeletesThem = slices.ContainsFunc(f.Argv,
		wild.Set{"*drop*", "db:*reset", "db:purge", "reset_db", "ecto.reset", "database"}.Has)
	return effect
}

// InItsContainer returns the request of a process with its databases' addresses put where it runs.
// Podman starts a container's programs inside the gate, and localhost means something else to them.
func (watch *Watch) InItsContainer(req judgement.Request, pid int) judgement.Request {
	hasServer := func(f classify.Finding) bool { return f.Server != nil && f.Traits.Harm != classify.HarmFiles }
	if !slices.ContainsFunc(req.Result.Findings, hasServer) || mountsOf(pid) == mountsOf(os.Getpid()) {
		return req
	}
	running := watch.databases.containers()
	its := slices.IndexFunc(running, func(c containers.Container) bool { return mountsOf(c.PID) == mountsOf(pid) })
	for i, f := range req.Result.Findings {
		if !hasServer(f) {
			continue
		}
		req.Result.Findings[i].Server = nil
		if its >= 0 && mountsOf(pid) != "" && f.Server.Container == "" {
			req.Result.Findings[i].Server = &classify.Server{Env: f.Server.Env, Container: running[its].ID}
			req.Caller.Env = nil // It is the container's, and not this machine's.
		}
	}
	return req
}

// mountsOf names a process's mount namespace. It is empty if that cannot be read.
func mountsOf(pid int) string {
	name, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", pid))
	return name
}

// ActsElsewhere reports whether a command changes a server, a service or another machine. A database
// that is watched does not count, since its own log says what became of it.
// Nor do the commands that isExempt accepts.
func (watch *Watch) ActsElsewhere(
	m judgement.Assessed, findings policy.Findings, isExempt func(argv []string, dir string) bool,
) bool {
	isRemote := func(f policy.Finding) bool {
		return !f.Effect.IsWhole && (judgement.IsOnAnotherMachine(f) || judgement.ChangesService(f)) &&
			!isExempt(f.Argv, f.Dir)
	}
	// A migration or a deployment asks only in production, but undo may not reach it.
	isRoutineChange := func(f classify.Finding) bool {
		isWatched := f.Server != nil && m.Caller.Watched && m.Caller.Sandbox == nil &&
			watch.EffectOf(f, m.Command, m.Config).IsWhole
		return judgement.ChangesService(policy.Finding{Finding: f}) && !isWatched && !isExempt(f.Argv, f.Dir)
	}
	return slices.ContainsFunc(findings, isRemote) || slices.ContainsFunc(m.Result.Routine, isRoutineChange) ||
		slices.ContainsFunc(m.Result.Commands, func(c classify.Command) bool {
			return toolset.ActsElsewhere(c.Argv) && !isExempt(c.Argv, c.Dir)
		})
}

// BeyondFilesOf works that out for a command with some findings.
func (watch *Watch) BeyondFilesOf(m judgement.Assessed, findings policy.Findings) (beyond record.BeyondFiles) {
	beyond.IsChanged = watch.ActsElsewhere(m, findings, func([]string, string) bool { return false })

	// Which database these hit shows only afterwards, in what was seen to change.
	foreseen := slices.DeleteFunc(slices.Clone(findings), func(f policy.Finding) bool {
		return judgement.MayHitSavedDatabase(m, f)
	})
	routine := slices.DeleteFunc(slices.Clone(m.Result.Routine), func(f classify.Finding) bool {
		return judgement.WritesToUnnamedDatabase(m, f)
	})
	beyond.MayHitDatabase = len(foreseen) < len(findings) || len(routine) < len(m.Result.Routine)

	m.Result.Routine = routine
	isSaved := func(argv []string, dir string) bool { return hasWayBack(m, argv, dir) }
	beyond.HasWayBack = beyond.IsChanged && !watch.ActsElsewhere(m, foreseen, isSaved)
	return beyond
}
