package docker

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// projectLabel has the folder that a container is for.
const projectLabel = "hermes-sh.project"

// surveyor lists an engine's containers. One that is missing or does not answer runs none.
func surveyor(engine string) func(sandbox.Site) ([]sandbox.Instance, error) {
	return func(site sandbox.Site) (found []sandbox.Instance, _ error) {
		// Both kinds would find the same ones in an engine that a variable has chosen.
		if chosen := os.Getenv(engineVar); chosen != "" && (filepath.Base(chosen) == "podman") != (engine == "podman") {
			return nil, nil
		}
		c := &container{label: labelOf(site), engines: []string{engine}}
		running, _ := c.survey()
		for name, isUp := range running {
			// One that has just gone has no project.
			project, _, _ := c.do("inspect", "--format", `{{index .Config.Labels "`+projectLabel+`"}}`, name)
			remove := func(bool) error {
				_, _, err := c.do("rm", "--force", "--volumes", name)
				return err
			}
			found = append(found, sandbox.Instance{
				Name:      name,
				Backend:   engine,
				IsRunning: isUp,
				Project:   strings.TrimSpace(project),
				Stop:      remove,
			})
		}
		return found, nil
	}
}
