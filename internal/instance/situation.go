package instance

import (
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/decide/protect"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/backends"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/ssh"
)

// SituationOf finds a caller's place and reads its settings.
func (inst *Instance) SituationOf(from caller.Caller) judgement.Situation {
	dir := from.Dir
	if box := from.Sandbox; box != nil {
		dir = box.Nearest(dir)
	}
	at := inst.PlaceOf(dir)
	return judgement.Situation{Caller: from, At: at, Config: inst.Config(at)}
}

// PlaceOf finds the project of a folder of the host.
func (inst *Instance) PlaceOf(dir string) project.Place {
	if dir == "" {
		return project.Place{}
	}
	dir = project.Real(dir)
	return project.Place{Dir: dir, Project: project.Root(dir, inst.RealHome())}
}

// Plan returns the sandbox that a backend's name stands for in a situation, or nil for the
// host. Of site, only what concerns an agent need be set.
func (inst *Instance) Plan(backend string, s judgement.Situation, site sandbox.Site) (*sandbox.Spec, error) {
	runHasChosen := caller.UnderRun() && inst.Flags.Backend == "" && !s.Config.Policy.Locks(config.BackendKey)
	if sandbox.IsLocal(backend) || runHasChosen || sandbox.Inside() {
		return nil, nil
	}
	kind, err := backends.All().Find(backend)
	if err != nil {
		return nil, err
	}
	site = inst.Locate(site, s.At)
	// Changing a trusted file withdraws its trust, and with that its choice of backend.
	protected := inst.Protected(s.Config, s.At)
	site.ReadOnly = slices.Concat(config.RCFiles(s.At.Dir, s.At.Project),
		site.ReadOnly, s.Config.Packs, protected.Blocked(protect.Write))
	settings := s.Config.Sandbox
	settings.Hidden = slices.Concat(settings.Hidden, protected.Blocked(protect.Read))
	// On a real machine only the rules can keep to a toolset.
	if kind.Name != ssh.Kind.Name &&
		s.Config.Toolsets.Why(toolset.Network, policy.Platforms(s.Caller, inst.Standing(nil))...) != "" {
		settings.NoNetwork = true
	}
	return kind.Plan(settings, site)
}

// Locate fills in where a sandbox is wanted.
func (inst *Instance) Locate(site sandbox.Site, at project.Place) sandbox.Site {
	site.Dir = at.Dir
	site.Project = at.Project
	site.UserHome = inst.RealHome()
	site.Home = string(inst.Loader.Home)
	site.Leases = inst.Loader.Home.Own("sandboxes")
	site.Variable = inst.Loader.Variable
	return site
}

// OwnFiles returns the files and folders that some settings come from, but for .hermesrc files.
func (inst *Instance) OwnFiles(c config.Config) []string {
	home := inst.Loader.Home
	own := append([]string{home.File(), home.Own(""), config.PolicyDir}, c.Packs...)
	// It may say who can answer.
	if len(c.Via) > 0 {
		own = append(own, home.EnvFile())
	}
	return own
}

// Surroundings describes a situation to the classifier. No other code does.
func (inst *Instance) Surroundings(s judgement.Situation) classify.Surroundings {
	from := s.Caller
	in := classify.Surroundings{
		Dialect:     from.Shell.Dialect,
		Args:        from.Shell.Args,
		UnknownArgs: from.Shell.UnknownArgs,
		Options:     from.Shell.Options,
		Script:      from.Way == audit.Script,
		Interactive: from.Way == audit.Interactive,
		Dir:         from.Dir,
		Home:        inst.userHome,
		Project:     s.At.Project,
		Temp:        []string{"/tmp", "/var/tmp", os.TempDir()},
		Guarded:     inst.OwnFiles(s.Config),
		Disk:        classify.OSDisk{},
	}
	if from.DirUnknown {
		in.Dir = ""
	}
	getenv := environ.Lookup(from.Env)
	if box := from.Sandbox; box != nil {
		getenv = box.Getenv(getenv)
		in.Disk = box.Disk()
		in.Mounts = box.Moved()
	}
	in.Var = func(name string) (classify.Variable, bool) {
		text, ok := getenv(name)
		return classify.Variable{Values: []string{text}}, ok
	}
	in.Function = func(name string) (string, bool) {
		body, ok := getenv("BASH_FUNC_" + name + "%%")
		return name + " " + body, ok
	}
	return in
}

// Protected returns the path rules of some settings, as they apply at a place.
func (inst *Instance) Protected(c config.Config, at project.Place) protect.Set {
	if len(c.Paths) == 0 {
		return nil
	}
	return protect.Bind(c.Paths, at.Scope(), inst.RealHome())
}

// MaxVisited is how many other folders' settings are read for one command.
const MaxVisited = 100
