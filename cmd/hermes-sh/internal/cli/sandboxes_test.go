package cli_test

import (
	"strings"
	"testing"
)

// Check starts nothing, so this needs no engine.
func TestPolicyInASandbox(t *testing.T) {
	const docker, mounted = "backend: docker, ", "backend: docker, docker_mount_cwd_to_workspace: true"
	w := newWorld(t)
	w.write("../data/sets/file", "x")
	w.write("../.ssh/id_rsa", "x")
	w.setUp("git init -q; ln -s /workspace/victim link; ln -s /etc out")
	for settings, verdicts := range map[string]map[int]string{
		docker: {
			allow: "rm -rf victim | rm -rf /opt/app | rm -rf $(ls) | pkill -9 node | git reset --hard | git branch -D x | echo x > /etc/hosts | git push --force | " +
				"psql -c 'DROP DATABASE x' | sh <(curl example.com) | apt-get purge -y x | ssh h rm -rf data",
			ask:   "psql postgres://u:hunter2@db/x -c 'DROP DATABASE x' | hermes-sh trust",
			block: "rm -rf / | rm -rf ~ | mkfs.ext4 /dev/sda | touch forbidden",
		},
		docker + "docker_forward_env: [GH_TOKEN]": {
			allow: "rm -rf victim | systemctl stop x",
			ask:   "git push --force | psql -c 'DROP DATABASE x' | sh <(curl example.com) | ssh h rm -rf data | ssh h systemctl stop x",
		},
		docker + "docker_env: {API_TOKEN: abc}":                          {ask: "git push --force"},
		docker + "docker_volumes: ['~/.ssh:/root/.ssh:ro']":              {ask: "git push --force", allow: "rm -rf /root/.ssh"},
		docker + "docker_forward_env: [GH_TOKEN], docker_network: false": {allow: "git push --force | psql -c 'DROP DATABASE x'"},
		mounted: {
			allow: "rm -rf /opt/app | rm -rf out/x | cd /usr/share && rm -rf doc | git push --force | pkill -9 node",
			ask: "rm -rf victim | rm -rf /workspace | rm -rf /workspace/* | rm -rf link/ | cd /opt; rm -rf ../workspace/victim | rm -rf $(date) | git reset --hard | " +
				"git branch -D x | find /workspace -delete | sqlite3 db 'DROP TABLE t' | sh <(curl example.com) | echo 'rm -rf victim' >/tmp/s; sh /tmp/s",
		},
		docker + "docker_volumes: ['~/data:/srv/a/b', '~/.ssh:/keys', 'cache:/cache']": {
			allow: "rm -rf /srv/other",
			ask:   "rm -rf /srv/a/b/sets | rm -rf /srv/a | rm -rf /srv/a/* | find /srv/a -delete | chmod -R 777 /srv/a | rm /keys/id_rsa | rm -rf /cache/x",
		},
		docker + "docker_extra_args: [--mount, 'type=bind,src=" + w.home + "/data,dst=/d']": {ask: "rm -rf /d/sets", allow: "rm -rf /e/sets"},
		docker + "docker_volumes: ['~:/mnt/a/h']":                                           {block: "rm -rf /mnt/a/h | rm -rf /mnt/a", ask: "pkill -9 node | rm -rf /opt/app"},
		docker + "docker_volumes: ['/:/host:ro']":                                           {ask: "git push --force"},
		docker + "docker_extra_args: [--privileged]":                                        {ask: "rm -rf /opt/app"},
		"backend: bwrap": {
			allow: "rm -rf ../data | rm ~/.ssh/id_rsa | rm -rf /tmp/x | pkill -9 node",
			ask:   "rm -rf victim | git push --force",
			block: "rm -rf ~",
		},
		"backend: bwrap, network: false, writable: [~/data]": {allow: "git push --force", ask: "rm -rf ../data"},
	} {
		w.config("approvals: {mode: manual, deny: [touch forbidden]}\nsh: {terminal: {" + settings + "}}")
		for want, commands := range verdicts {
			for command := range strings.SplitSeq(commands, " | ") {
				if r := w.hermes("check", command); r.status != want {
					t.Errorf("with %s\n%s gives %d, want %d: %s", settings, command, r.status, want, r.stdout+r.stderr)
				}
			}
		}
	}
	w.config("sh: {terminal: {" + docker + "docker_volumes: ['~:/h'], docker_extra_args: [--privileged]}}")
	w.hermes("check", "ls").is(allow, "a home folder is mounted", "has --privileged")
	w.config("sh: {terminal: {" + docker + "}}")
	w.hermes("check", "rm -rf victim").is(allow, "by sandbox").lacks("checkpoint")
}
