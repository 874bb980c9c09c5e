package sandbox

import (
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sandbox/hosts"
)

// SSH says which machine the ssh backend uses. What is empty is left to the user's own set-up.
type SSH struct{ Host, User, Port, Key, Dir string }

// Settings are what the configuration says of sandboxes.
type Settings struct {
	NoNetwork bool
	// Writable and Hidden are paths, for bwrap.
	Writable, Hidden []string

	DockerImage, SingularityImage  string
	Volumes, ForwardEnv, ExtraArgs []string
	// Env holds NAME=value entries.
	Env                                 []string
	MountCwd, AsHostUser, Persist, Reap bool
	// A limit is nil when no file has set it, and zero for none.
	CPUs, MemoryMB, DiskMB *float64

	// AllowedHosts puts the network behind a proxy, unless it is nil.
	AllowedHosts hosts.List
	ScrubEnv     bool
	// Passthrough names the variables that every backend passes.
	Passthrough []string

	SSH SSH
	// Timeout is how long one command may run on another machine, or zero for no limit.
	Timeout time.Duration
	// Lifetime is how long a cloud's sandbox or a connection outlasts its last command.
	Lifetime time.Duration

	ModalImage, DaytonaImage, VercelRuntime string
	// KeepsDisk says that a cloud keeps a sandbox's files when that stops.
	KeepsDisk bool
	// SyncInclude has gitignore patterns for files that go to a cloud although they are ignored or secret.
	SyncInclude []string

	// Err is what is wrong with these settings. They may be meant for Hermes Agent,
	// so it stops nothing but a sandbox.
	Err error
}
