package tool

import (
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
)

// namesOf skips Debian's wrapper, which takes longer to start than the program.
func namesOf(program string) []string {
	path, _ := exec.LookPath(program) // Without it, the container is tried.
	if filepath.Base(project.Real(path)) != "pg_wrapper" {
		return []string{program}
	}
	installed, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/" + program) // The pattern is sound.
	return append(installed[max(len(installed)-1, 0):], program)
}

// PostgresCall returns a run of one of PostgreSQL's programs on a database.
func PostgresCall(program string, a database.Address, args ...string) Call {
	env := []string{
		fmt.Sprint("PGPORT=", a.Port), "PGDATABASE=" + a.Name, "PGAPPNAME=hermes-sh", "PGGSSENCMODE=disable",
		fmt.Sprint("PGCONNECT_TIMEOUT=", Patience.Seconds()), "LC_MESSAGES=C",
	}
	for name, value := range map[string]string{"PGHOST": a.Host, "PGUSER": a.User, "PGPASSWORD": a.Password} {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	if a.IsLoopback() {
		env = append(env, "PGSSLMODE=allow") // A handshake would only take time.
	}
	return Call{Names: namesOf(program), Args: append(args, "--no-password"), Env: env}
}
