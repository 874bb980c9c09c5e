package cloud

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// projectFile, in a sandbox's folder, says which project it is for.
const projectFile = "project"

// survey asks a cloud only if this machine has used it.
func (v vendor) survey(site sandbox.Site) (found []sandbox.Instance, _ error) {
	if _, err := os.Stat(v.dir(site)); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	listed, err := v.callOnce(site, service.Call{Verb: service.List})
	for _, one := range listed.Sandboxes {
		dir := filepath.Join(v.dir(site), filepath.Base(one.Name))
		project, _ := os.ReadFile(filepath.Join(dir, projectFile)) // Without it the project is not known.
		stop := func(deletesDisk bool) error {
			call := service.Call{Verb: service.Stop, Name: one.Name}
			if deletesDisk {
				call.Verb = service.Delete
			}
			_, err := v.callOnce(site, call)
			return err
		}
		found = append(found, sandbox.Instance{
			Name: one.Name, Backend: string(v.cloud), IsRunning: one.IsRunning, Project: string(project), Stop: stop,
		})
	}
	return found, err
}

func (v vendor) callOnce(site sandbox.Site, call service.Call) (service.Reply, error) {
	account, err := v.account(site)
	if err != nil {
		return service.Reply{}, err
	}
	client, err := service.Connect(account)
	if err != nil {
		return service.Reply{}, err
	}
	defer client.Close()
	return client.Do(call)
}
