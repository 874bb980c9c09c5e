package where

import "github.com/hermes-sh/hermes-sh/classify/internal/opaque"

// Memory is what earlier commands of a text have switched or read. The zero value is ready.
type Memory struct {
	switches map[string]switched
	// kubeconfigs has each file's settings, by its content.
	kubeconfigs map[string]kubeconfig
}

// switched is a setting that a command has changed on the disk.
type switched struct {
	value string
	// inDoubt says that the command may not have run.
	inDoubt bool
}

// witness is the name of a variable that no text can spell. It is set beside a switch, so
// the shell knows it on exactly those branches where the switch has happened.
func witness(setting string) string { return "\x00" + setting }

func (r Reader) remember(setting, value string) {
	if value == "" || r.Disk.IsAway() {
		return
	}
	if r.Memory.switches == nil {
		r.Memory.switches = map[string]switched{}
	}
	r.Memory.switches[setting] = switched{value, r.Shell.InDoubt()}
	r.Shell.Export(witness(setting), value)
}

// recall returns what the text has switched a setting to, or "".
func (r Reader) recall(setting string) string {
	s := r.Memory.switches[setting]
	switch {
	case r.Disk.IsAway():
		return ""
	case s.inDoubt && r.Shell.Getenv(witness(setting)) != s.value:
		return opaque.Input
	}
	return s.value
}
