package args

// GitGlobals are the options that git takes before its subcommand.
var GitGlobals = Spec{
	Ordered: true,
	Values:  []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"},
}
