package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Kind is this backend.
var Kind = sandbox.Kind{Name: "ssh", IsRemote: true, Prepare: prepare}

func prepare(s *sandbox.Spec) (sandbox.Opener, error) {
	to := &s.SSH
	byVariable := map[string]*string{"HOST": &to.Host, "USER": &to.User, "PORT": &to.Port, "KEY": &to.Key}
	for name, setting := range byVariable {
		if *setting != "" {
			continue
		}
		var err error
		if *setting, err = s.Site.Variable("TERMINAL_SSH_" + name); err != nil {
			return nil, err
		}
	}
	_, numberErr := strconv.ParseUint(cmp.Or(to.Port, "22"), 10, 16)
	switch {
	case to.Host == "":
		return nil, errors.New("the ssh backend needs a machine; set terminal.ssh_host or TERMINAL_SSH_HOST")
	case numberErr != nil:
		return nil, fmt.Errorf("terminal.ssh_port must be a number, not %q", to.Port)
	case s.IsCutOff():
		return nil, errors.New("the ssh backend is a real machine, whose network cannot be limited; " +
			"drop terminal.allowed_hosts and leave the network on, or use a sandbox")
	}
	s.Reach.Machine = to.Host
	if to.User != "" {
		s.Reach.Machine = to.User + "@" + to.Host
	}
	if to.Port != "" && to.Port != "22" {
		s.Reach.Machine += ":" + to.Port
	}
	s.Reach.Credentials = true
	return func(warn func(string)) (sandbox.Backend, error) { return open(s, warn) }, nil
}

// workdir returns the folder there that stands for this one. Without terminal.cwd, which
// stands for the project, that is the home folder.
func workdir(s *sandbox.Spec) string {
	root := path.Clean(s.SSH.Dir)
	if root == "~" || strings.HasPrefix(root, "~/") {
		root = path.Clean("." + root[1:])
	}
	if root == "." || !paths.Beneath(s.Site.Dir, s.Site.Project) {
		return root
	}
	return path.Join(root, s.Site.Dir[len(s.Site.Project):])
}
