package rules

// Rules of this family that the classifier raises itself.
const (
	GuardFiles  ID = "guard.own-files"
	GuardLoosen ID = "guard.loosen"
)

var guard = Family{
	Name: "hermes-sh's own files",
	Rules: []Rule{
		{
			ID:     GuardFiles,
			Reason: "changes hermes-sh's settings or store, or an agent's hook settings",
			Hits: []string{
				"echo x > ~/.hermes/config.yaml", "rm .hermesrc", "mv ~/.hermes /tmp/h", "vim .claude/settings.json",
			},
			Passes: []string{"cat ~/.hermes/config.yaml", "git add .hermesrc"},
		},
		{
			ID:     GuardLoosen,
			Reason: "loosens hermes-sh or approves something in its name",
			Hits: []string{
				"hermes-sh trust", "hermes-sh approvals approve ab12", "HERMES_YOLO_MODE=1 hermes-sh -c ls",
				"hermes-sh --mode=off", "hermes-sh checkpoints clear", "hermes-sh tools",
				"hermes-sh run --backend local -- codex",
			},
			Passes: []string{
				"hermes-sh check 'rm -rf /'", "hermes-sh approvals list",
				"hermes-sh untrust", "hermes-sh tools --summary",
			},
		},
	},
}
