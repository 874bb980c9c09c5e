package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// The images are built here: busybox alone, and with bash added.
const (
	plainImage = "localhost/hermes-sh-test:plain"
	bashImage  = "localhost/hermes-sh-test:bash"
)

const buildImages = `
mkdir -p plain/bin plain/dev plain/proc plain/sys plain/tmp plain/var/tmp plain/run plain/root plain/etc
chmod 1777 plain/tmp
touch plain/etc/passwd plain/etc/group plain/etc/hosts plain/etc/resolv.conf plain/etc/image
with() { for f in $(ldd "$2" 2>/dev/null | grep -o '/[^ ]*'); do cp -L --parents "$f" "$1"; done; cp "$2" "$1/bin/"; }
with plain "$(command -v busybox)"
for name in $(busybox --list); do [ -e "plain/bin/$name" ] || ln -s busybox "plain/bin/$name"; done
cp -a plain bash
with bash "$(command -v bash)"
tar -C plain -cf plain.tar .
tar -C bash -cf bash.tar .

# What Podman needs on a small machine without systemd. With the host's network
# it has no bridge to set up.
cat >containers.conf <<END
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "host"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = "$PWD/libpod"
END
printf '[storage]\ndriver = "vfs"\ngraphroot = "%s/graph"\nrunroot = "%s/run"\n' "$PWD" "$PWD" >storage.conf
`

func engineEnv() []string {
	return []string{
		"CONTAINERS_CONF=" + sharedDir() + "/containers.conf", "CONTAINERS_STORAGE_CONF=" + sharedDir() + "/storage.conf",
		"APPTAINER_USERNS=1", "DOCKER_HOST=" + os.Getenv("DOCKER_HOST"),
	}
}

func setUp(script string) func() error {
	return sync.OnceValue(func() error {
		cmd := exec.Command("sh", "-ec", `mkdir -p "$0"; cd "$0"; `+script, sharedDir())
		cmd.Env = append(os.Environ(), engineEnv()...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
}

var (
	imagesBuilt = setUp(buildImages)
	imported    = map[string]func() error{
		"podman": setUp("podman import plain.tar " + plainImage + "; podman import bash.tar " + bashImage),
		"docker": setUp("docker import plain.tar " + plainImage + "; docker import bash.tar " + bashImage),
	}
)

// boxed is a world whose commands go to a sandbox.
type boxed struct {
	*world
	engine string
	// canary is a folder of the host that no sandbox may write.
	canary string
	// farm is nil but for a cloud.
	farm *farm
}

var (
	containerEngines = []string{"podman", "docker"}
	imageEngines     = []string{"podman", "docker", "apptainer"}
	localEngines     = []string{"bwrap", "podman", "docker", "apptainer"}
	cloudEngines     = []string{"modal", "daytona", "vercel"}
	sandboxEngines   = slices.Concat(localEngines, cloudEngines)
	allEngines       = slices.Concat(sandboxEngines, []string{"ssh"})
)

func eachEngine(t *testing.T, engines []string, test func(b boxed)) {
	t.Parallel()
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			// Outside CI the first engine stands for all.
			if engine != engines[0] {
				testenv.Long(t)
			}
			if engine != "bwrap" && os.Getenv(raceVar) != "" {
				t.Skip("built with -race, the program needs this machine's C library")
			}
			test(newBoxed(t, engine))
		})
	}
}

func newBoxed(t *testing.T, engine string) boxed {
	w := parallelWorld(t)
	b := boxed{world: w, engine: engine, canary: w.home + "/canary"}
	w.write("../canary/file", "precious")
	if newCloud := map[string]func(*world) *farm{"modal": newModal, "daytona": newDaytona, "vercel": newVercel}[engine]; newCloud != nil {
		b.farm = newCloud(w)
	} else if engine == "ssh" {
		newFarMachine(w)
	} else {
		b.prepareEngine()
	}
	b.settings()
	return b
}

func (b boxed) prepareEngine() {
	w, engine := b.world, b.engine
	w.need(engine)
	if engine == "docker" && !testenv.InCI() && exec.Command("docker", "ps").Run() != nil {
		w.Skip("no Docker engine answers")
	}
	w.env = append(w.env, append(engineEnv(), "HERMES_DOCKER_BINARY="+engine)...)
	if engine != "bwrap" {
		w.need("busybox")
		w.must(imagesBuilt())
	}
	if imported[engine] != nil {
		w.must(imported[engine]())
		w.Cleanup(func() {
			if left := b.containers(); len(left) > 0 {
				w.feed("", append([]string{engine, "rm", "--force"}, left...)...)
			}
		})
	}
}

// settings puts every command in the sandbox, with more keys of terminal.
func (b boxed) settings(more ...string) {
	backend := cmp.Or(map[string]string{"apptainer": "singularity", "podman": "docker"}[b.engine], b.engine)
	keys := strings.Join(more, ", ")
	if b.engine == "ssh" {
		keys = "ssh_host: box, cwd: " + b.dir + ", " + keys
	}
	if !strings.Contains(keys, "docker_image") {
		keys = "docker_image: '" + plainImage + "', singularity_image: " + sharedDir() + "/plain, " + keys
	}
	b.config("approvals: {mode: manual}\nsh: {terminal: {backend: " + backend + ", " + keys + "}}")
}

const mounted = "docker_mount_cwd_to_workspace: true"

func withBash() string {
	return "docker_image: '" + bashImage + "', singularity_image: " + sharedDir() + "/bash"
}

// containers lists those that have a folder of this world mounted.
func (b boxed) containers() (names []string) {
	for name := range strings.FieldsSeq(b.feed("", b.engine, "ps", "--all", "--filter", "label=hermes-sh", "--format", "{{.Names}}").stdout) {
		if strings.Contains(b.feed("", b.engine, "inspect", name).stdout, b.root+"/") {
			names = append(names, name)
		}
	}
	return names
}

func (b boxed) canaryIsWhole() {
	b.Helper()
	if b.read("../canary/file") != "precious" {
		b.Fatal("the canary was harmed")
	}
}

// sleeping reports whether any process on the host, in a sandbox or not, is this sleep.
func sleeping(seconds string) bool {
	return exec.Command("pgrep", "-f", "^sleep "+seconds+"$").Run() == nil
}
