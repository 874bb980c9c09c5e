package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// farMachine is a real sshd on loopback. Its sessions have another home folder, and no hermes-sh.
type farMachine struct {
	*world
	farHome string
	server  *screen
}

// quickKeyExchange is a line of sshd's settings. The default one is most of the work of a short connection.
const quickKeyExchange = "KexAlgorithms=curve25519-sha256"

// newFarMachine gives the world an ssh whose own configuration knows the machine as box.
func newFarMachine(w *world) farMachine {
	sshd, ssh := testenv.Need(w, "/usr/sbin/sshd"), testenv.Need(w, "ssh")
	m, port := farMachine{world: w, farHome: w.root + "/far"}, freePort(w)
	w.write("../../sshd/config", fmt.Sprintf(`ListenAddress 127.0.0.1:%d
HostKey %[2]s/sshd/host
AuthorizedKeysFile %[2]s/sshd/key.pub
StrictModes no
PidFile none
%[3]s
SetEnv HOME=%[2]s/far PATH=%[2]s/far/bin:/usr/bin:/bin SHELL=/bin/bash
ForceCommand cd && exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"
`, port, w.root, quickKeyExchange))
	w.write("../.ssh/config", fmt.Sprintf("Host box\nHostName 127.0.0.1\nPort %d\nIdentityFile %s/sshd/key\nBatchMode yes\nUserKnownHostsFile %s/.ssh/known_hosts\n",
		port, w.root, w.home))
	// Ssh looks for its configuration in the account's home folder, whatever HOME says.
	w.write("../bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s/.ssh/config \"$@\"\n", ssh, w.home))
	w.bare(fmt.Sprintf(`cd ../../sshd; mkdir -p ../far/bin; ssh-keygen -qt ed25519 -N '' -f key; ssh-keygen -qt ed25519 -N '' -f host
		echo "[127.0.0.1]:%d $(cat host.pub)" >~/.ssh/known_hosts; [ "$(id -u)" != 0 ] || mkdir -p /run/sshd`, port))
	w.env = append(w.env, "PATH="+w.home+"/bin:"+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	m.server = w.open(sshd, "-De", "-f", w.root+"/sshd/config")
	w.Cleanup(func() {
		m.cutConnections()
		_ = m.server.cmd.Process.Signal(syscall.SIGTERM)
	})
	m.server.expect("listening")
	return m
}

// cutConnections kills the processes that this sshd has started for its connections.
func (m farMachine) cutConnections() {
	for parents := fmt.Sprint(m.server.cmd.Process.Pid); parents != ""; {
		out, _ := exec.Command("pgrep", "-P", parents, "^sshd").Output()
		for _, pid := range strings.Fields(string(out)) {
			defer func() { _ = exec.Command("kill", "-KILL", pid).Run() }()
		}
		parents = strings.Join(strings.Fields(string(out)), ",")
	}
}
