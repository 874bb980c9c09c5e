// Package service is the line between hermes-sh and the companion, which talks to the clouds.
//
// Every call may be carried out more than once, since the companion tries again after a
// fault. So each must do no more the second time than the first.
package service

import (
	"errors"
	"time"
)

// Cloud is a service's name as a backend.
type Cloud string

// The clouds.
const (
	Modal   Cloud = "modal"
	Daytona Cloud = "daytona"
	Vercel  Cloud = "vercel_sandbox"
)

// Account is the first message. It says where to go, and as whom.
type Account struct {
	Cloud Cloud
	// Variables has the credentials, by their names in the environment.
	Variables map[string]string
	// Owner marks the sandboxes of this user on this machine, and starts their names.
	Owner string
	// Dir has a folder for each of them.
	Dir string
}

// Order describes a sandbox. A limit of zero is left to the service.
type Order struct {
	Name, Image            string
	CPUs, MemoryMB, DiskMB float64
	// Lifetime is how long the service lets it idle.
	Lifetime  time.Duration
	KeepsDisk bool
	// IsCutOff says that it reaches nothing but the Domains and Ranges.
	IsCutOff        bool
	Domains, Ranges []string
}

// Verb says what a call is for.
type Verb uint8

// The verbs.
const (
	// Acquire finds, wakes or makes the sandbox of the Order. The next five are about that one.
	Acquire Verb = iota
	// Run has sh run the script in Data, and replies with its output.
	Run
	// Upload and Download move the Data of the file with the Name.
	Upload
	Download
	// Promise leaves the script in Data under the Name. It runs when Keep names it, or when
	// hermes-sh has gone. The sandbox is kept awake until then.
	Promise
	Keep
	// List replies with the owner's sandboxes. Stop ends the one with the Name, and Delete its disk too.
	List
	Stop
	Delete
)

// Call is each later message to the companion.
type Call struct {
	ID    int
	Verb  Verb
	Name  string
	Data  []byte
	Order Order `cbor:",omitzero"`
}

// Reply answers the call with its ID.
type Reply struct {
	ID        int
	Data      []byte
	Sandboxes []Sandbox
	Failure   string
	IsGone    bool
}

// Sandbox is one of a list.
type Sandbox struct {
	Name      string
	IsRunning bool
}

// ErrGone says that the sandbox is not running any more.
var ErrGone = errors.New("the sandbox has expired or was stopped")

// MaxBytes is the most that is moved in one go.
const MaxBytes = 256 << 20
