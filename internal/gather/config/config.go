// Package config reads config.yaml and .hermesrc files, and keeps the grants and
// the trust records.
package config

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/fnmatch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Allow is the level that turns a rule off.
const Allow classify.Level = "allow"

// Deny is a glob of approvals.deny, and the file that it came from.
type Deny struct {
	fnmatch.Pattern
	File string
}

// Model is the endpoint that reviews commands.
type Model struct {
	BaseURL, Name, APIKey string
	Timeout               time.Duration
}

// Checkpoints are the settings of the store.
type Checkpoints struct {
	Enabled                                bool
	MaxSnapshots, MaxFileMB, RetentionDays float64
	// MaxTotalMB is zero unless it is set. The store then goes by the free space on its disk.
	MaxTotalMB float64
	// RunawayFiles is how many files a command may delete unasked outside the project.
	RunawayFiles float64
	// DatabaseMB is the size of the largest dump of a database that is saved.
	DatabaseMB float64
	// IsHermesAgents says that they are turned off in the part of config.yaml that Hermes Agent reads too.
	IsHermesAgents bool
	// TimeBudget is zero when the store's default applies.
	TimeBudget time.Duration
}

// Config is the settings in force in one folder.
type Config struct {
	Mode         mode.Mode
	Timeout      time.Duration
	CronApproves bool
	Deny         []Deny
	Allowlist    []fnmatch.Pattern
	Rules        []Rule
	Levels       map[classify.RuleID]classify.Level
	Grants       []Grant
	Paths        []PathRule
	Tools        []ToolRule
	// Packs are the files that further rules came from.
	Packs      []string
	Production Production

	SmartLocal, SmartSession bool
	SmartPolicy              string
	Model                    Model

	// Via are the channels that questions go to as well. With one, a question waits RemoteTimeout.
	Via           []Channel
	RemoteTimeout time.Duration

	NotifyCommand string
	SlashConfirm  bool
	MCPConfirm    bool
	Checkpoints   Checkpoints
	// Databases add to those that are found, or overrule them.
	Databases []Database
	Secrets   Secrets
	Quiet     bool
	Shell     string
	// ExecGate is nil when no file has set it.
	ExecGate *bool
	// Backend applies to every way in, and RunBackend only under run.
	Backend, RunBackend string
	Sandbox             sandbox.Settings
	Toolsets            Toolsets
	Audit               Audit
	Policy              Policy

	// Origins says which file and line set each key.
	Origins []Origin
	// Untrusted lists the settings that were ignored because they would loosen
	// policy from a .hermesrc that is not trusted.
	Untrusted []Origin
	// Overruled lists the settings that were ignored because they would loosen the administrator's policy.
	Overruled []Origin
	// Unknown lists the keys under approvals that have no effect here.
	Unknown []Origin
	// Unset lists the shared keys that were ignored because they name a variable that is not set.
	Unset []Origin
	// Err is what is wrong with the files. All that could be read still applies.
	Err error
}

// Origin is where a key was set.
type Origin struct {
	Key   string    `json:"key"`
	File  string    `json:"file"`
	Line  int       `json:"line"`
	Layer LayerKind `json:"layer"`
}

// WhyNothingIsSaved returns "" unless the settings turn checkpoints off.
func (c Config) WhyNothingIsSaved() string {
	switch {
	case c.Checkpoints.Enabled:
		return ""
	case c.Checkpoints.IsHermesAgents:
		return "checkpoints.enabled is false in config.yaml, which is Hermes Agent's default; " +
			"to have hermes-sh save files all the same, add `sh: {checkpoints: {enabled: true}}`"
	}
	return "checkpoints.enabled is false"
}

func defaults() Config {
	return Config{
		Mode:          mode.Smart,
		Timeout:       time.Minute,
		RemoteTimeout: 15 * time.Minute,
		SmartLocal:    true,
		Production:    Production{ByWord: true, Branches: wild.Set{"main", "master"}},
		SlashConfirm:  true,
		MCPConfirm:    true,
		Model:         Model{Timeout: 30 * time.Second},
		Checkpoints: Checkpoints{
			Enabled:       true,
			MaxSnapshots:  20,
			MaxFileMB:     10,
			RetentionDays: 7,
			RunawayFiles:  200,
			DatabaseMB:    200,
		},
		Sandbox: sandbox.Settings{ScrubEnv: true, Persist: true, Reap: true, Lifetime: 5 * time.Minute},
	}
}

// Error is a fault in a configuration file.
type Error struct {
	File string
	// Line is zero when the fault is the whole file's.
	Line  int
	Cause error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Home is $HERMES_HOME, the folder shared with Hermes Agent.
type Home string

// UserHome returns the home folder, or "" when the account has none.
func UserHome() string {
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Clean(home)
	}
	if u, err := user.Current(); err == nil {
		return u.HomeDir
	}
	return ""
}

// FindHome returns the Home that the environment names.
func FindHome() Home {
	if named := os.Getenv("HERMES_HOME"); named != "" {
		if dir, err := filepath.Abs(named); err == nil {
			return Home(dir)
		}
	}
	return Home(filepath.Join("/", UserHome(), ".hermes"))
}

// File returns the path of config.yaml.
func (h Home) File() string { return string(h) + "/config.yaml" }

// Own returns a path in the folder that is hermes-sh's alone.
func (h Home) Own(name string) string { return filepath.Join(string(h), "sh", name) }
