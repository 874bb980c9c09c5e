package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// Each script makes a sandbox with its maker's SDK, and uses all that hermes-sh does.
var sdkScripts = map[string]string{
	"vercel": `
		const { Sandbox } = require("@vercel/sandbox"), env = process.env;
		const as = { token: env.VERCEL_TOKEN, teamId: "team", projectId: "project",
			fetch: (url, init) => fetch(String(url).replace("https://vercel.com/api", env.VERCEL_API_URL), init) };
		const create = name => Sandbox.create({ ...as, name, runtime: "pictured", timeout: 120000, persistent: true,
			networkPolicy: { allow: ["*.example.com"], subnets: { allow: ["192.0.2.0/24"] } } });
		const box = await create("first");
		await create("second");
		await box.writeFiles([{ path: "/tmp/in", content: Buffer.from("up") }]);
		const ended = await box.runCommand("sh", ["-c", "cat /tmp/in; echo down >/tmp/out; exit 3"]);
		console.log("status", ended.exitCode, await ended.stdout(), String(await box.readFileToBuffer({ path: "/tmp/out" })));
		await box.stop();
		const again = await Sandbox.get({ ...as, name: "first", resume: true });
		await again.extendTimeout(1000);
		console.log("kept", await (await again.runCommand("cat", ["/tmp/in"])).stdout());
		for await (const one of await Sandbox.list(as)) console.log("listed", one.name);
		await again.delete();`,
	"daytona": `
		const { Daytona } = require("@daytonaio/sdk"), daytona = new Daytona();
		const create = name => daytona.create({ name, image: "pictured", autoStopInterval: 2, autoDeleteInterval: -1, labels: { a: "b" },
			domainAllowList: "*.example.com" });
		const box = await create("first");
		await create("second");
		await box.fs.apiClient.uploadFile("/tmp/in", new Blob(["up"]));
		const ended = await box.process.executeCommand("cat /tmp/in; echo down >/tmp/out; exit 3");
		console.log("status", ended.exitCode, ended.result, (await box.fs.apiClient.downloadFile("/tmp/out")).data);
		await box.stop();
		const again = await daytona.get("first");
		await again.start();
		console.log("kept", (await again.process.executeCommand("cat /tmp/in")).result);
		for await (const one of daytona.list({ labels: { a: "b" } })) console.log("listed", one.name);
		await again.delete();`,
}

// Modal's stand-in needs no such test, as hermes-sh itself uses that SDK.
func TestTheStandInsSatisfyTheMakersSDKs(t *testing.T) {
	eachEngine(t, []string{"daytona", "vercel"}, func(b boxed) {
		// They are installed with the agents.
		b.env = append(b.env, "NODE_PATH="+filepath.Dir(filepath.Dir(testenv.Need(b, "opencode"))))
		b.feed("", "node", "-e", "(async () => {"+sdkScripts[b.engine]+"; process.exit() })()").
			is(0, "status 3 up down", "kept up", "listed first\nlisted second")

		b.settings("daytona_image: pictured, vercel_runtime: pictured, lifetime_seconds: 120, container_persistent: true",
			"allowed_hosts: ['*.example.com'"+map[string]string{"vercel": ", 192.0.2.0/24"}[b.engine]+"]")
		b.hermes("-c", "true").is(0)
		var orders []order
		for _, m := range b.farm.running() {
			m.name, m.labels, m.lifetime = "", nil, m.lifetime.Truncate(time.Minute)
			orders = append(orders, m.order)
		}
		if len(orders) != 2 || !reflect.DeepEqual(orders[0], orders[1]) {
			b.Errorf("the SDK's order and ours differ: %+v", orders)
		}
	})
}

func TestAProjectGoesToACloudAndComesBack(t *testing.T) {
	eachEngine(t, cloudEngines, func(b boxed) {
		b.settings("sync_include: [.env.test], env_passthrough: [PASSED]")
		b.env = append(b.env, "PASSED=passed", "OTHER=withheld")
		for _, name := range []string{".env", ".env.test", "keys/a.pem", "built/out", "it's here"} {
			b.write(name, "x")
		}
		b.write(".gitignore", "built/\n")
		b.hermes("-c", "find . -type f | sort; env").is(0, "./.env.test\n", "./it's here\n", "./victim/file\n", "PASSED=passed").
			lacks(".env\n").lacks("a.pem").lacks("built/out").lacks("withheld").lacks(farmToken)

		b.write("go.mod", "edited here")
		b.write("edit", `cat go.mod; echo spoilt >victim/file; rm "it's here"; echo new >made; ln -s ~ out; mkdir .git; echo x >.git/config`)
		b.hermes("-c", "sh ./e*t").is(0, "edited here", "out was refused")
		if b.read("made") != "new\n" || b.exists("it's here") || b.exists("out") || b.exists(".git") {
			b.Error("the project is not as the sandbox may leave it")
		}
		b.victimIs(false)
		b.hermes("undo", "--yes").is(0)
		b.victimIs(true)
		b.hermes("-c", "cat victim/file").is(0, "precious")
		if all := b.farm.running(); len(all) != 1 || all[0].starts != 1 || all[0].lifetime < 5*time.Minute || all[0].lifetime > 7*time.Minute {
			b.Errorf("the sandboxes are %+v", all)
		}
	})
}

func TestAFileThatChangesOnBothSides(t *testing.T) {
	b := newBoxed(t, "daytona")
	s := b.open("hermes-sh", "-c", "echo theirs >victim/file; echo wai$((1))ting; read -r _")
	s.expect("wai1ting")
	b.write("victim/file", "ours")
	s.send("\r").expect("victim/file was left as it is here (conflict")
	s.exits(0)
	b.hermes("-c", "cat victim/file").is(0, "ours")
	if aside := b.bare("cat ~/.hermes/sh/conflicts/*/victim/file"); aside != "theirs\n" || b.read("victim/file") != "ours" {
		t.Errorf("set aside: %q", aside)
	}
}

func TestACloudsFaultsNeverRunACommandTwice(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, cloudEngines, func(b boxed) {
		b.farm.locked(func() { b.farm.throttled, b.farm.cut = 2, map[string]bool{} })
		r := b.feed("fed", "hermes-sh", "-c", "echo ran >>count; cat; seq 3; exit 4").is(4)
		if r.stdout != "fed1\n2\n3\n" || b.read("count") != "ran\n" {
			b.Errorf("it printed %q, and counted %q", r.stdout, b.read("count"))
		}
		b.farm.locked(func() {
			if b.farm.throttled > 0 || len(b.farm.cut) < 3 {
				b.Error("the faults were not met")
			}
			b.farm.cut = nil
		})

		s := b.open("hermes-sh", "-c", "echo ran >>count; echo wai$((1))ting; read -r _")
		s.expect("wai1ting")
		b.farm.expire()
		s.expect("expired", "may have run")
		s.exits(126)
		if len(b.farm.running()) > 0 {
			b.Error("it was started again")
		}
		b.hermes("-c", "cat victim/file").is(0, "precious")
	})
}

func TestACloudsDiskIsKeptOnlyIfAsked(t *testing.T) {
	eachEngine(t, cloudEngines, func(b boxed) {
		for isKept, status := range map[bool]int{true: 0, false: 1} {
			b.settings(fmt.Sprint("container_persistent: ", isKept))
			b.hermes("-c", "touch ~/installed").is(0)
			b.hermes("sandboxes", "stop", "--all").is(0, "stopped")
			b.hermes("-c", "cat victim/file ~/installed").is(status, "precious")
			b.hermes("sandboxes", "stop", "--all", "--delete").is(0)
			b.hermes("sandboxes").is(0, "no sandboxes")
		}
	})
}

func TestSandboxesAreListedAndStopped(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, append([]string{"podman"}, cloudEngines...), func(b boxed) {
		b.settings(mounted)
		b.write("../other/go.mod", "module other\n")
		b.bare("hermes-sh -c true; cd ../other; hermes-sh -c true")
		if b.farm != nil {
			b.farm.locked(func() { b.farm.make(order{name: "a-strangers"}, "") })
		}
		listed := b.hermes("sandboxes", "list").is(0, b.dir, b.home+"/other").lacks("a-strangers")
		b.hermes("sandboxes", "stop").is(2, "--all")
		b.hermes("sandboxes", "stop", "a-strangers").is(1, "there is no sandbox")
		b.hermes("sandboxes", "stop", listed.after("PROJECT")).is(0)
		if left := b.hermes("sandboxes", "--json").is(0).stdout; strings.Count(left, `"running":true`) != 1 {
			b.Error(left)
		}
		b.hermes("sandboxes", "stop", "--all").is(0)
		if b.farm != nil && len(b.farm.running()) != 1 {
			b.Error("only the stranger's should be left")
		}
	})
}

func TestARemoteCommandHasATimeLimit(t *testing.T) {
	eachEngine(t, []string{"ssh", "vercel"}, func(b boxed) {
		b.settings("timeout: 1")
		seconds := fmt.Sprint(100_000 + rand.IntN(900_000))
		b.hermes("-c", "sleep "+seconds).is(124, "terminal.timeout")
		b.eventually("it dies there", func() bool { return !sleeping(seconds) })
	})
}

func TestACloudNeedsTheCompanion(t *testing.T) {
	b := newBoxed(t, "daytona")
	program, err := os.ReadFile(binary)
	b.must(err)
	b.write("../alone/hermes-sh", string(program))
	b.feed("", "env", "PATH=/usr/bin", b.home+"/alone/hermes-sh", "-c", "touch ran").is(126, "hermes-sh-connect")
}

func TestWhatEachCloudIsParticularAbout(t *testing.T) {
	eachEngine(t, cloudEngines, func(b boxed) {
		switch b.engine {
		case "daytona":
			for hosts, said := range map[string]string{"example.com, 192.0.2.1": "only one of the two", "'2001:db8::/32'": "only IPv4"} {
				b.settings("allowed_hosts: [" + hosts + "]")
				b.hermes("-c", "true").is(126, "terminal.allowed_hosts", said)
			}
		case "vercel":
			b.settings("vercel_runtime: vercel/sandbox/universal")
			b.hermes("-c", "true").is(0)
			if image := b.farm.running()[0].image; image != "vercel/sandbox/universal" {
				b.Error("the image is", image)
			}
		case "modal":
			b.settings("container_persistent: true")
			b.hermes("-c", "touch ~/installed").is(0)
			b.hermes("sandboxes", "stop", "--all").is(0)
			b.bare("for f in $(find ~/.hermes/sh -name snapshot); do printf " + expiredImage + " > $f; done")
			b.hermes("-c", "true").is(126, "keeps a snapshot for 30 days")
			b.hermes("-c", "test -e ~/installed").is(1)
		}
	})
}
