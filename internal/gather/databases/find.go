// Package databases finds the addresses of databases, wherever people keep them: in the environment, in a
// project's files, and in a client's arguments. It contacts no server, and what it reads stays text.
package databases

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Found is what a search has found.
type Found struct {
	Addresses []database.Address
	// Faults says of each file that could not be read, why not.
	Faults []string
}

const (
	// deepest reaches the likes of packages/api/config.
	deepest     = 3
	mostFolders = 400
	// largestFile is in MiB.
	largestFile = 1
)

var (
	dotenvFiles  = wild.Set{".env", ".env.*", "*.env", ".envrc", ".dev.vars"}
	exampleFiles = wild.Set{"*example*", "*sample*", "*template*", "*.dist", "*.bak", "*.enc", "*.vault"}
	composeFiles = wild.Set{"compose.y*ml", "compose.*.y*ml", "docker-compose*.y*ml"}
	djangoFiles  = wild.Set{"settings.py", "*_settings.py", "settings_*.py"}
	// urlFiles are tools' settings that may hold a whole URL.
	urlFiles = wild.Set{
		"schema.prisma", "prisma.config.*", "knexfile.*",
		"drizzle.config.*", "ormconfig.*", "alembic.ini", "flyway.conf",
		"liquibase.properties", "application*.properties", "application*.y*ml", "cable.yml", "mongoid.yml",
	}
	othersFolders = wild.Set{
		".*", "node_modules", "vendor", "venv", "target", "dist", "build", "tmp", "__pycache__", "testdata", "fixtures",
	}
)

// search is one search of a project.
type search struct {
	Found
	root string
	env  variables
	// services are those of the compose files, by name.
	services map[string]service
}

// InProject searches a project, which may be "". The environment has what its files refer to.
func InProject(root string, env []string) Found {
	s := &search{root: root, env: variablesOf(env), services: map[string]service{}}
	if root == "" {
		return s.Found
	}
	type folder struct {
		path string
		vars variables
	}
	level, visited := []folder{{root, s.env}}, 0
	for depth := 0; depth <= deepest; depth++ {
		var next []folder
		level = level[:min(len(level), mostFolders-visited)]
		visited += len(level)
		entries := make([][]os.DirEntry, len(level))
		parallel.Each(len(level), func(i int) {
			entries[i], _ = os.ReadDir(level[i].path) // What cannot be listed names nothing.
		})
		for i, f := range level {
			vars := s.readFolder(f.path, entries[i], f.vars)
			for _, e := range entries[i] {
				if e.IsDir() && !othersFolders.Has(e.Name()) {
					next = append(next, folder{filepath.Join(f.path, e.Name()), vars})
				}
			}
		}
		level = next
	}
	for i, a := range s.Addresses {
		s.Addresses[i] = s.throughCompose(a)
	}
	s.Addresses = Distinct(s.Addresses)
	return s.Found
}

// readFolder returns the variables that hold in a folder, and beneath it.
func (s *search) readFolder(dir string, entries []os.DirEntry, vars variables) variables {
	for _, e := range entries {
		if name := strings.ToLower(e.Name()); !e.IsDir() && dotenvFiles.Has(name) && !exampleFiles.Has(name) {
			s.read(filepath.Join(dir, e.Name()), func(text string) ([]database.Address, error) {
				own, err := parseDotenv(text, vars)
				// Most frameworks let the environment win over the file, and some the other way round.
				written := vars.with(own)
				effective := written.with(s.env)
				// The other files are for other environments.
				if name == ".env" || name == ".env.local" {
					vars = effective
				}
				return append(effective.addresses(own), written.addresses(own)...), err
			})
		}
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		switch name := strings.ToLower(e.Name()); {
		case e.IsDir():
		case composeFiles.Has(name):
			s.read(path, func(text string) ([]database.Address, error) { return s.readCompose(dir, text, vars) })
		case name == "database.yml":
			s.read(path, func(text string) ([]database.Address, error) { return readRails(text, vars) })
		case djangoFiles.Has(name) || filepath.Base(dir) == "settings" && strings.HasSuffix(name, ".py"):
			s.read(path, func(text string) ([]database.Address, error) { return readDjango(text, vars), nil })
		case urlFiles.Has(name):
			s.read(path, func(text string) ([]database.Address, error) { return urlsIn(text), nil })
		}
	}
	return vars
}

func (s *search) read(path string, parse func(text string) ([]database.Address, error)) {
	name := strings.TrimPrefix(path, s.root+"/")
	text, err := readText(path)
	var addresses []database.Address
	if err == nil {
		addresses, err = parse(text)
	}
	if err != nil {
		s.Faults = append(s.Faults, name+": "+err.Error())
	}
	for _, a := range addresses {
		a.Source = name
		if a.Kind == database.SQLite && !filepath.IsAbs(a.Name) {
			a.Name = filepath.Join(filepath.Dir(path), a.Name)
		}
		s.Addresses = append(s.Addresses, a)
	}
}

func readText(path string) (string, error) {
	data, err := smallfile.Read(path, largestFile)
	if err == nil && bytes.IndexByte(data, 0) >= 0 {
		err = errors.New("it is not UTF-8 text; save it as that")
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// InEnvironment returns the addresses that some variables hold.
func InEnvironment(env []string) []database.Address {
	vars := variablesOf(env)
	addresses := vars.addresses(vars)
	for i := range addresses {
		addresses[i].Source = "the environment"
	}
	return addresses
}

// Distinct leaves out each address that only repeats an earlier one.
func Distinct(addresses []database.Address) []database.Address {
	isSeen := map[database.Address]bool{}
	return slices.DeleteFunc(addresses, func(a database.Address) bool {
		a.Source = ""
		isRepeat := isSeen[a]
		isSeen[a] = true
		return isRepeat
	})
}
