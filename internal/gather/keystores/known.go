package keystores

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Places say where to look.
type Places struct {
	Home string
	At   project.Place
	Env  []string
	// Files are more that hold secrets, from the project's root.
	Files []string
	// Show has the names of the variables that a model may see.
	Show []string
}

// Known are the secrets that were found.
type Known struct {
	// Secrets are kept from everyone.
	Secrets []secrets.Secret
	// Shown are the values that a model may see, and shownSecrets the secrets in them.
	Shown        []string
	shownSecrets []secrets.Secret
	// Unread says which files could not be read, and why.
	Unread []error

	// gone are the digests of those that a session has known, and that are in none of the places now.
	gone []secrets.Digest
	salt string
}

// Remember adds the secrets of some digests, which were made with a salt.
func (k *Known) Remember(salt string, earlier []secrets.Digest) {
	if len(earlier) == 0 {
		return
	}
	isThere := map[string]bool{}
	for _, s := range k.All() {
		d, _ := s.Digest(salt) // One that is too short for a digest is not among the earlier ones.
		isThere[d.Sum] = true
	}
	k.salt, k.gone = salt, slices.DeleteFunc(earlier, func(d secrets.Digest) bool { return isThere[d.Sum] })
}

// All returns those that a model may see too.
func (k Known) All() []secrets.Secret { return slices.Concat(k.Secrets, k.shownSecrets) }

// ForModel returns a finder of what is kept from a model.
func (k Known) ForModel() *secrets.Finder {
	return secrets.NewFinder(k.Secrets, k.Shown).WithDigests(k.salt, k.gone)
}

// ForOthers returns a finder of what is kept from everyone else, which is all of it.
func (k Known) ForOthers() *secrets.Finder {
	return secrets.NewFinder(k.All(), nil).WithDigests(k.salt, k.gone)
}

// Find reads all the places. A value that is in several has the name that it was first found under.
func Find(p Places) Known {
	f := newFinding(p)
	for _, file := range slices.Concat(envFilesAt(p.At), envFilesOfMainCheckout(p.At)) {
		f.readFile(file, true, settingsIn)
	}
	for _, entry := range p.Env {
		name, value, _ := strings.Cut(entry, "=")
		f.add("the environment", "$"+name, setting{name, value})
	}
	for _, file := range listedFiles(p) {
		f.readFile(file, false, settingsOrWhole)
	}
	for _, store := range In(p.Home) {
		f.readFile(store.Path, false, readerOf(store.Path))
	}
	return f.Known
}

// listedPatterns match the files that the settings name, and those that frameworks keep in a project.
func listedPatterns(p Places) (patterns []string) {
	for _, name := range slices.Concat(p.Files, []string{".npmrc", "config/master.key"}) {
		if inHome, isInHome := strings.CutPrefix(name, "~/"); isInHome {
			name = filepath.Join(p.Home, inHome)
		} else {
			name = paths.From(p.At.Scope(), name)
		}
		patterns = append(patterns, name)
	}
	return patterns
}

func listedFiles(p Places) (files []string) {
	for _, name := range listedPatterns(p) {
		if matches, _ := filepath.Glob(name); len(matches) > 0 {
			files = append(files, matches...)
		} else if isFile(name) {
			files = append(files, name) // A folder's name may look like a pattern.
		}
	}
	return files
}

type finding struct {
	Places
	Known
	isListed map[string]bool
}

func newFinding(p Places) *finding { return &finding{Places: p, isListed: map[string]bool{}} }

func (f *finding) readFile(path string, hasVariables bool, read func(text string) []setting) {
	text, err := readUnnoticed(path)
	if err != nil {
		f.Unread = append(f.Unread, fmt.Errorf("%s: %w", f.short(path), err))
		return
	}
	f.addText(path, text, hasVariables, read)
}

func (f *finding) addText(path, text string, hasVariables bool, read func(text string) []setting) {
	source := f.short(path)
	for _, s := range read(strings.TrimPrefix(text, "\ufeff")) {
		if hasVariables && s.name != keyLine {
			f.add(source, "$"+s.name, s)
		} else {
			f.add(source, source, s)
		}
	}
}

func (f *finding) add(source, name string, s setting) {
	isShown := slices.Contains(f.Show, s.name)
	if isShown {
		f.Shown = append(f.Shown, s.value)
	}
	for _, value := range s.secrets() {
		secret := secrets.Secret{Name: name, Source: source, Value: value}
		if isShown {
			f.shownSecrets = append(f.shownSecrets, secret)
		} else if !f.isListed[value] {
			f.isListed[value] = true
			f.Secrets = append(f.Secrets, secret)
		}
	}
}

// short returns a path as its owner would write it, with nothing in it that would end a mask or a quoted text.
func (f *finding) short(path string) string {
	if paths.Beneath(path, f.At.Scope()) && f.At.Scope() != f.Home {
		path = path[len(f.At.Scope())+1:]
	} else if paths.Beneath(path, f.Home) {
		path = "~" + path[len(f.Home):]
	}
	return strings.NewReplacer("]", "", `"`, "", `\`, "").Replace(display.Line(path, 200))
}

// IsEnvFile reports a file of a project's variables. One that only shows which there are is none.
func IsEnvFile(name string) bool {
	name = strings.ToLower(name)
	isTemplate := wild.OneOf(name, "*example*", "*sample*", "*template*", "*.dist", "*.schema", "*.d.ts")
	return wild.OneOf(name, ".env", ".env.*", ".env-*", ".env_*", ".envrc", "*.env", ".dev.vars") && !isTemplate
}

const (
	// mostFolders and deepest bound the search for a project's .env files, which each command that prints pays for.
	mostFolders = 200
	deepest     = 2
)

var skippedFolders = wild.Set{".*", "node_modules", "vendor", "venv", "dist", "build", "target", "testdata", "fixtures"}

// envFilesAt looks in the working folder, and from the project's root down.
func envFilesAt(at project.Place) (files []string) {
	level := slices.Compact([]string{at.Dir, at.Scope()})
	isRead := map[string]bool{"": true}
	for depth := 0; depth <= deepest && len(level) > 0; depth++ {
		var below []string
		for _, dir := range level {
			if isRead[dir] || len(isRead) > mostFolders {
				continue
			}
			isRead[dir] = true
			entries, _ := os.ReadDir(dir) // What cannot be listed cannot be printed either.
			for _, e := range entries {
				path := filepath.Join(dir, e.Name())
				if e.IsDir() && !skippedFolders.Has(e.Name()) && at.Project != "" {
					below = append(below, path)
				} else if mayBeEnvFile(e.Name()) && IsEnvFile(e.Name()) && isFile(path) {
					files = append(files, path)
				}
			}
		}
		level = below
	}
	return files
}

// envFilesOfMainCheckout is for a linked worktree. A new one has none of its own, so that is where an agent looks.
func envFilesOfMainCheckout(at project.Place) []string {
	worktree, isInGit := gitwork.WorktreeAt(at.Project)
	if !isInGit || worktree.Own == worktree.Shared || filepath.Base(worktree.Shared) != ".git" {
		return nil
	}
	main := filepath.Dir(worktree.Shared)
	return envFilesAt(project.Place{Dir: main, Project: main})
}

// mayBeEnvFile spares most names the patterns.
func mayBeEnvFile(name string) bool {
	return name[0] == '.' || strings.EqualFold(filepath.Ext(name), ".env")
}
