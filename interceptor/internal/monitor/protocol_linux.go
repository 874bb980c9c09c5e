package monitor

import "syscall"

// Name is what hermes-sh is called when it is a monitor.
const Name = "hermes-sh-keep-gate"

// A monitor first sends one byte, with the filter's listener if there is one. Then it sends
// reports, and gets orders. The first order is to start its program.

// report has one of its first two fields set.
type report struct {
	// Started is the program's process id.
	Started int
	Status  *syscall.WaitStatus
	// Survivors says, with the program's end, that other processes are left.
	Survivors bool
}

// order has one field set.
type order struct {
	Start   *program
	Signal  syscall.Signal
	Elevate *Elevation
	// TakeOver is what the monitor needs to go on as the gate.
	TakeOver []byte
}

type program struct {
	Path string
	Argv []string
	// Env is nil if it is the monitor's own.
	Env []string
}

// Elevation asks for a program to be started outside the filter, in the place of a stand-in.
type Elevation struct {
	Path string
	Argv []string
	// StandIn is a process id. The program gets that process's folder, environment, umask
	// and process group, and its Descriptors.
	StandIn     int
	Descriptors []int
	// Control is another of its descriptors: a socket that brings signals, one a byte, and
	// takes the program's wait status.
	Control int
}
