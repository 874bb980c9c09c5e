package mirror

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/ignore"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// leftOut names what stays on its own side even if no ignore file says so.
var (
	builtForOneMachine = wild.Set{"node_modules", "__pycache__", ".venv"}
	secretNames        = wild.Set{
		".env", ".env.*", "*.env", ".envrc", ".dev.vars", "*.pem",
		"*.key", "*.p12", "*.pfx", "*.keystore", "*.jks", "id_rsa", "id_dsa",
		"id_ecdsa", "id_ed25519", ".netrc", ".npmrc", ".pypirc",
		".pgpass", ".htpasswd", ".git-credentials", "credentials.json",
		"*.credentials.json", "service?account*.json", "secrets.y*ml",
		"secrets.json", "secrets.toml", "*.tfvars", "*.tfstate*",
		"kubeconfig", ".ssh", ".aws", ".kube", ".gnupg", ".docker", ".modal.toml",
	}
	templates = wild.Set{"*.example", "*.sample", "*.template", "*.dist"}
)

// tokenFile, in the copy, says which one it is.
const tokenFile = ".hermes-sh-copy"

// filter says which paths stay on their own side. It goes by the project's ignore files alone.
type filter struct {
	*Mirror
	included ignore.Rules
	folders  map[string]folder
}

type folder struct {
	// absolute is set only for a folder that has been entered.
	absolute string
	rules    ignore.Rules
	// isLeftOut says that only what is included goes from here. From one that isClosed nothing does.
	isLeftOut, isClosed, isIncluded bool
}

func newFilter(m *Mirror) *filter {
	f := &filter{Mirror: m, included: ignore.Rules{}.With(m.Here, strings.Join(m.Include, "\n"))}
	rules := withFile(withFile(nil, m.Here, ".git/info/exclude"), m.Here, ".gitignore")
	f.folders = map[string]folder{".": {absolute: m.Here, rules: rules}}
	return f
}

func withFile(rules ignore.Rules, dir, name string) ignore.Rules {
	text, _ := smallfile.Read(paths.Child(dir, name), 1<<20) // As for git, one that cannot be read ignores nothing.
	return rules.With(dir, string(text))
}

// judge takes a path that starts at the project.
func (f *filter) judge(name string, isFolder bool) folder {
	parentName, base := path.Split(name)
	parent := f.folder(cmp.Or(strings.TrimSuffix(parentName, "/"), "."))
	dir, lower := parent.absolute, strings.ToLower(base)
	isHidden := func(hidden string) bool { return paths.Within(dir+"/"+base, hidden) }
	// What comes into .git runs on this machine.
	if parent.isClosed || lower == ".git" || name == tokenFile || slices.ContainsFunc(f.Hidden, isHidden) {
		return folder{isLeftOut: true, isClosed: true}
	}
	if isIncluded, isNamed := f.included.Decide(dir, base, isFolder); isIncluded || parent.isIncluded && !isNamed {
		return folder{isIncluded: true}
	}
	isSecret := secretNames.Has(lower) && !templates.Has(lower)
	isLeftOut := parent.isLeftOut || isSecret || builtForOneMachine.Has(base) ||
		parent.rules.Ignores(dir, base, isFolder)
	return folder{rules: parent.rules, isLeftOut: isLeftOut, isClosed: isLeftOut && !f.leadsToIncluded(name)}
}

// leadsToIncluded reports whether a pattern spells out a path beneath a folder.
func (f *filter) leadsToIncluded(name string) bool {
	return slices.ContainsFunc(f.Include, func(pattern string) bool {
		before, _, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "*")
		return strings.HasPrefix(before, name+"/")
	})
}

func (f *filter) folder(name string) folder {
	known, isKnown := f.folders[name]
	if !isKnown {
		known = f.judge(name, true)
		known.absolute = path.Join(f.Here, name)
		if !known.isLeftOut {
			known.rules = withFile(known.rules, known.absolute, ".gitignore")
		}
		f.folders[name] = known
	}
	return known
}

func (f *filter) excludes(name string, isFolder bool) bool {
	if isFolder {
		return f.folder(name).isClosed
	}
	return f.judge(name, false).isLeftOut
}
