package databases

import (
	"os/exec"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
)

// IsClient reports whether a program is one that [OfClient] knows.
func IsClient(program string) bool { return database.IsClient(filepath.Base(program)) }

// OfClient returns the database that a client goes to. It is false for any other program, and where
// a file of the client's own decides that.
func OfClient(argv, env []string) (a database.Address, isKnown bool) {
	if len(argv) == 0 {
		return a, false
	}
	client, isOne := database.ReadClient(realName(argv[0]), argv[1:])
	if !isOne {
		return a, false
	}
	vars := variablesOf(env)
	return client.Address(func(name string) string { return vars[name] })
}

// realName sees through a link that gives MariaDB's client the name of MySQL's.
func realName(program string) string {
	if filepath.Base(program) != "mysql" {
		return filepath.Base(program)
	}
	if path, err := exec.LookPath(program); err == nil && filepath.Base(project.Real(path)) == "mariadb" {
		return "mariadb"
	}
	return "mysql"
}
