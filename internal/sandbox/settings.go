package sandbox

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

	// Err is what is wrong with these settings. They may be meant for Hermes Agent,
	// so it stops nothing but a sandbox.
	Err error
}
