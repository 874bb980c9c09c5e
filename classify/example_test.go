package classify_test

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/classify"
)

func ExampleClassify() {
	in := classify.Surroundings{Dir: "/home/dev/app", Home: "/home/dev", Project: "/home/dev/app"}
	for _, f := range classify.Classify(`echo "rm -rf /"; d=..; rm -rf $d`, in).Findings {
		fmt.Println(f.Level, f.Rule, f.Command, f.Targets)
	}
	// Output: block fs.wipe rm -rf $d [/home/dev]
}

func ExampleArgv() {
	result := classify.Argv([]string{"git", "-C", "api", "push", "-f"}, classify.Surroundings{Dir: "/srv"})
	fmt.Println(result.Findings[0].Rule, "- safer:", result.Findings[0].Safer)
	// Output: git.force-push - safer: git push --force-with-lease
}

func ExampleSession() {
	session := classify.NewSession(classify.Surroundings{Dir: "/srv"})
	_, session = session.Classify("target=/etc")
	result, _ := session.Classify(`rm -r "$target"`)
	fmt.Println(result.Findings[0].Rule)
	// Output: fs.wipe
}
