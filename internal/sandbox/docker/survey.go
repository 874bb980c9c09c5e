package docker

import (
	"os"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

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
			found = append(found, sandbox.Instance{Name: name, Backend: engine, IsRunning: isUp, Stop: func(bool) error {
				_, _, err := c.do("rm", "--force", "--volumes", name)
				return err
			}})
		}
		return found, nil
	}
}
