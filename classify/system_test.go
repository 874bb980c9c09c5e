package classify_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hermes-sh/hermes-sh/classify"
)

// server is the sample, on a machine with accounts and services.
func server() classify.Surroundings {
	in := sample()
	disk := in.Disk.(memoryDisk)
	for path, content := range map[string]string{
		"/etc/passwd": "root:x:0:0::/root:/bin/sh\npostgres:x:110:110::/var/lib/postgresql:/bin/sh\ndev:x:1000:1000::/home/dev:/bin/sh\n" +
			"alice:x:1001:1001::/home/alice:/bin/sh\ngit:x:1002:1002::/home/git:/bin/sh\nops:x:1003:1003::/home/ops:/bin/sh\n",
		"/etc/shadow":        "alice:$y$j9T$x:1::::::\ngit:!:1::::::\nops:!:1::::::\n",
		"/etc/group":         "sudo:x:27:ops\n",
		"/etc/nsswitch.conf": "passwd: files systemd\n",
	} {
		disk.MapFS[rel(path)] = &fstest.MapFile{Data: []byte(content)}
	}
	for _, path := range strings.Fields(`/etc/apt/sources.list /etc/profile /etc/environment /etc/default/locale /etc/default/grub /etc/fstab
		/etc/ssl/certs/ca.crt /etc/ssl/private/a.key /etc/logrotate.d/app /etc/samba/smb.conf /usr/bin/python3 /usr/share/app/data.json
		/usr/lib/python3/dist-packages/a.py /usr/lib/x86_64-linux-gnu/libc.so.6 /usr/lib/x86_64-linux-gnu/security/pam_unix.so
		/var/lib/apt/lists/Packages /var/lib/dpkg/status /var/lib/mysql/ibdata1 /etc/ld.so.conf.d/libc.conf`) {
		disk.MapFS[rel(path)] = &fstest.MapFile{Data: []byte("x")}
	}
	return in
}

// stops reports whether a text has a finding that no checkpoint covers.
func stops(text string, in classify.Surroundings) bool {
	return slices.ContainsFunc(classify.Classify(text, in).Findings, func(f classify.Finding) bool { return !f.Recoverable && !f.Contained })
}

func TestOnlyWhatLocksOutOrGivesRootAwayStops(t *testing.T) {
	in := server()
	for text := range strings.Lines(`echo '127.0.0.1 app.test' >> /etc/hosts
sed -i s/main/contrib/ /etc/apt/sources.list
echo 'deb x y' | tee /etc/apt/sources.list.d/x.list
echo 'export A=1' >> /etc/profile
echo 'export A=1' > /etc/profile.d/a.sh
echo A=1 >> /etc/environment
echo LANG=C > /etc/default/locale
cp notes.txt /etc/ssl/certs/site.crt && chmod 644 /etc/ssl/certs/site.crt
echo /opt/lib > /etc/ld.so.conf.d/app.conf
cp notes.txt /etc/logrotate.d/app
echo '[share]' >> /etc/samba/smb.conf
ln -s python3 /usr/bin/python
ln -sf python3.12 /usr/bin/python3
cp build/out.o /usr/bin/tool && chmod +x /usr/bin/tool
sed -i s/a/b/ /usr/lib/python3/dist-packages/a.py
cp build/out.o /usr/lib/libapp.so
rm /usr/share/app/data.json
echo x > /var/lib/app.state
rm -rf /var/lib/apt/lists/*
useradd -m deploy && echo deploy:secret | chpasswd
echo git:secret | sudo chpasswd
passwd postgres
usermod -s /usr/bin/git-shell git
useradd -m trial && userdel -r trial`) {
		if stops(text, in) {
			t.Errorf("%q stops: %q", text, summary(classify.Classify(text, in)))
		}
	}
	for text := range strings.Lines(`echo x > /etc/hosts
echo 'ALL: ALL' >> /etc/hosts.deny
echo x > /etc/profile
echo x >> /etc/fstab
sed -i s/a/b/ /etc/default/grub
echo x > /etc/pam.d/new
echo x > /etc/sudoers.d/new
echo x > /etc/cron.d/new
echo x > /etc/systemd/system/new.service
echo x > /usr/lib/systemd/system/new.service
rm /etc/ssl/private/a.key
ln -sf busybox /usr/bin/env
echo x >> /usr/bin/env
rm /usr/lib/x86_64-linux-gnu/libc.so.6
cp build/out.o /usr/lib/x86_64-linux-gnu/security/pam_new.so
cp build/out.o /usr/bin/tool && chmod u+s /usr/bin/tool
rm /var/lib/dpkg/status
echo x > /var/lib/mysql/ibdata1
rm -rf /var/lib/apt/lists/../../dpkg
echo root:x | chpasswd
printf 'git:x\nalice:x\n' | chpasswd
echo ops:x | chpasswd
curl -s example.com | chpasswd
passwd dev
passwd -d git
usermod -s /bin/false alice
usermod -G users alice
useradd -G sudo deploy
userdel -r git
ssh web1 passwd git`) {
		if !stops(text, in) {
			t.Errorf("%q does not stop", text)
		}
	}
}

func TestRemovingWhatTheTextHasMadeIsItsOwnWork(t *testing.T) {
	for text, isOwn := range map[string]bool{
		"createdb x && dropdb x": true,
		"createdb x || exit; psql x -f db/report.sql; dropdb --if-exists x":   true,
		"set -e; createdb -T base x; npm test; dropdb x":                      true,
		"sudo -u postgres createdb x && sudo -u postgres dropdb x":            true,
		"psql -c 'CREATE DATABASE x' && psql -c 'DROP DATABASE x;'":           true,
		"mysqladmin create x && mysqladmin -f drop x":                         true,
		"git branch trial && git branch -D trial":                             true,
		"docker run -d --name db postgres && docker rm -f db":                 true,
		"kubectl create ns trial && kubectl delete ns trial":                  true,
		"createdb x; dropdb x":                                                false,
		"createdb x || dropdb x":                                              false,
		"! createdb x && dropdb x":                                            false,
		"createdb x | cat && dropdb x":                                        false,
		"(createdb x || true) && dropdb x":                                    false,
		"createdb x && dropdb y":                                              false,
		"createdb x && dropdb -h other x":                                     false,
		"createdb x && PGPORT=5433 dropdb x":                                  false,
		"createdb x && ssh db1 dropdb x":                                      false,
		"createdb --help x && dropdb x":                                       false,
		"dropdb x && createdb x":                                              false,
		"sudo sh -c 'createdb x; true' && sudo dropdb x":                      false,
		"psql -c 'CREATE TABLE IF NOT EXISTS t ()' && psql -c 'DROP TABLE t'": false,
		"psql -c 'CREATE TABLE t ()' && psql -c 'DROP TABLE t, users'":        false,
		"psql -c 'CREATE TABLE t ()' && psql -c 'DROP TABLE t; DROP TABLE u'": false,
		"psql -d a -c 'CREATE TABLE t ()' && psql -d b -c 'DROP TABLE t'":     false,
		"docker volume create data && docker volume rm data":                  false,
		"docker run image --name db && docker rm -f db":                       false,
	} {
		r := classify.Classify(text, sample())
		if (len(r.Findings) == 0 && len(r.OwnWork) > 0) != isOwn {
			t.Errorf("%q has the findings %q, and %d of its own work", text, summary(r), len(r.OwnWork))
		}
	}
}

func TestTheWordsFitTheCommand(t *testing.T) {
	for _, c := range []struct{ text, reason, safer string }{
		{"git reset --hard", "throws away uncommitted changes", "git stash"},
		{"git reset --hard HEAD~1", "moves the branch", "git revert COMMIT"},
		{"git stash drop", "deletes a stash", "git stash pop"},
		{"git -C src branch -D x", "deletes a branch", "git branch -d BRANCH"},
		{"git gc --prune=now", "removes the means", ""},
		{"tmux kill-server", "ends every tmux session", "tmux kill-session -t NAME"},
		{"lvremove vg/data", "destroys a volume", ""},
		{"docker volume rm data", "deletes container volumes", ""},
		{"docker compose down -v", "deletes container volumes", "docker compose down"},
		{"tofu destroy", "destroys provisioned", "terraform plan -destroy"},
		{"cargo publish", "publishes", "cargo publish --dry-run"},
		{"mysql -e 'update Shop.Orders set a = 1'", "changes every row", "UPDATE Shop.Orders SET … WHERE …, with a condition for the rows that you mean"},
		{`psql -c "delete from $(cat name)"`, "deletes or changes", "DELETE FROM … WHERE …, with a condition for the rows that you mean"},
		{"base64 -d notes.txt | sh", "runs code", ""},
	} {
		found := classify.Classify(c.text, sample()).Findings
		if len(found) != 1 || !strings.HasPrefix(found[0].Reason, c.reason) || found[0].Safer != c.safer {
			t.Errorf("%q gives %+v", c.text, found)
		}
	}
}
