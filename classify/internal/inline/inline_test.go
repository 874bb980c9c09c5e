package inline

import (
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

var testEnv = Env{Dir: "/app", Var: func(name string) string { return map[string]string{"HOME": "/home/dev"}[name] }}

func TestACallAndItsArguments(t *testing.T) {
	for _, c := range []struct {
		language Language
		code     string
		kind     Kind
		args     []string
	}{
		{Python, `import shutil; shutil.rmtree("data")`, RemoveTree, []string{"data"}},
		{Python, `from shutil import rmtree as tidy; tidy("da" + "ta")`, RemoveTree, []string{"data"}},
		{Python, `d = os.path.join(os.environ["HOME"], "notes"); shutil.rmtree(d)`, RemoveTree, []string{"/home/dev/notes"}},
		{Python, `shutil.rmtree(pick())`, RemoveTree, []string{"<unknown>"}},
		{Python, `[os.remove(f) for f in os.listdir("logs")]`, RemoveMany, []string{"logs"}},
		{Python, `os.system("git push -f")`, Shell, []string{"git push -f"}},
		{Python, `subprocess.run(["git", "push", "-f"])`, Exec, []string{"git", "push", "-f"}},
		{Python, `open("notes", "w")`, Write, []string{"notes"}},
		{Python, `open("notes", "a")`, Append, []string{"notes"}},
		{JavaScript, `fs.rmSync("data", {recursive: true})`, RemoveTree, []string{"data"}},
		{JavaScript, `require("child_process").exec("git push -f")`, Shell, []string{"git push -f"}},
		{Perl, "`git push -f`", Shell, []string{"git push -f"}},
		{Ruby, `FileUtils.rm_rf("data")`, RemoveTree, []string{"data"}},
		{Awk, `BEGIN { system("git push -f") }`, Shell, []string{"git push -f"}},
	} {
		got := Scan(c.language, c.code, testEnv)
		if len(got) != 1 || got[0].Kind != c.kind || !slices.Equal(opaque.ShowAll(got[0].Args), c.args) {
			t.Errorf("%s: got %+v, want kind %d with %q", c.code, got, c.kind, c.args)
		}
	}
}

func TestALookAlikeHasNoEffect(t *testing.T) {
	for code, language := range map[string]Language{
		`print("shutil.rmtree('data')")`: Python,
		`# shutil.rmtree("data")`:        Python,
		`open("notes").read()`:           Python,
		`frame.drop("column")`:           Python,
		`pattern.exec("git push -f")`:    JavaScript,
	} {
		if got := Scan(language, code, testEnv); len(got) > 0 {
			t.Errorf("%s: got %+v", code, got)
		}
	}
}

func TestOnlyAnUnindentedCallIsAtTheTopLevel(t *testing.T) {
	got := Scan(Python, "def tidy():\n    shutil.rmtree('a')\nshutil.rmtree('b')\n", testEnv)
	if len(got) != 2 || got[0].TopLevel || !got[1].TopLevel {
		t.Errorf("got %+v", got)
	}
}
