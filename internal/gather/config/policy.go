package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// PolicyDir holds an administrator's policy. Nothing moves it.
const PolicyDir = "/etc/hermes-sh"

// Policy is what an administrator has laid down. It is the zero value if there is none.
type Policy struct {
	Files, Packs []string
	Contact      string
	// Locked are the keys that later layers and flags may only tighten.
	Locked []string
	// Mode is the loosest that is left, or empty if that is not locked.
	Mode mode.Mode
	// Levels has the loosest level of each rule that the policy has or gives a level.
	Levels map[classify.RuleID]classify.Level
	// Denies is how many of the first deny globs are its own.
	Denies   int
	Toolsets Toolsets
	// IsBroken says that a fault in [Config.Err] is in the policy.
	IsBroken bool

	// locking are the keys that will be locked once all of its files have been applied.
	locking []string
}

// The keys that a flag can change.
const (
	ModeKey        = "approvals.mode"
	CheckpointsKey = "checkpoints.enabled"
	BackendKey     = "terminal.backend"
	ExecGateKey    = "exec_gate"
)

// Locks reports whether a key is locked.
func (p Policy) Locks(key string) bool { return slices.Contains(p.Locked, key) }

// Cite returns a statement about the policy, with whom to ask about it.
func (p Policy) Cite(statement string) string {
	return strings.TrimSuffix("the administrator's policy "+statement+"; contact: "+p.Contact, "; contact: ")
}

// policyFiles lists those in a folder, in the order in which they apply.
func policyFiles(dir string) (files []string, _ error) {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	files = []string{dir + "/policy.yaml"}
	entries, err := os.ReadDir(dir + "/policy.d")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return files, &Error{File: dir + "/policy.d", Cause: err}
	}
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); wild.OneOf(name, "*.yaml", "*.yml") && name[0] != '.' {
			files = append(files, dir+"/policy.d/"+entry.Name())
		}
	}
	return files, nil
}

func (l *Loader) policyLayers(variable func(string) (string, error)) (layers []Layer) {
	files, err := policyFiles(l.PolicyDir)
	if err != nil {
		layers = append(layers, Layer{Kind: PolicyLayer, File: l.PolicyDir, err: err})
	}
	for _, file := range files {
		// It is never frozen, since no one whom it governs can change it.
		data, err := readFile(file)
		if data == nil && err == nil {
			if _, statErr := os.Lstat(file); statErr == nil {
				err = &Error{File: file, Cause: errors.New("it is a link that leads nowhere")}
			}
		}
		if data != nil || err != nil {
			layers = append(layers, Layer{
				Kind:      PolicyLayer,
				File:      file,
				Data:      data,
				MayLoosen: true,
				variable:  variable,
				err:       err,
			})
		}
	}
	return layers
}

// credentialKeys are the only ones in which a policy may name a variable, since a user sets those.
var credentialKeys = []string{"approvals.via", "auxiliary.approval.api_key", "audit.export.otlp.headers"}

func policySettings() []setting {
	return append(slices.Clip(settings),
		setting{"locked", applyLocked, nil},
		setting{"contact", func(c *Config, v value) error { return v.text(&c.Policy.Contact) }, nil})
}

// applyLocked takes keys, and sections for all the keys in them.
func applyLocked(c *Config, v value) error {
	names, err := v.list()
	for _, name := range names {
		name = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "sh.")
		keys := slices.DeleteFunc(Keys(), func(key string) bool {
			return key != name && !strings.HasPrefix(key, name+".")
		})
		if len(keys) == 0 {
			err = errors.Join(err, fmt.Errorf("there is no key %q to lock", name))
		}
		c.Policy.locking = slices.Concat(c.Policy.locking, keys)
	}
	return err
}

// lockedWith has the keys that would undo the lock on another.
var lockedWith = map[string][]string{
	// With cron_mode at approve, --cron is YOLO by another name.
	ModeKey: {"approvals.cron_mode"},
	// With no room or no time, nothing is saved either.
	CheckpointsKey: {
		"checkpoints.max_snapshots", "checkpoints.max_total_size_mb", "checkpoints.max_file_size_mb",
		"checkpoints.retention_days", "checkpoints.time_budget", "checkpoints.database_mb", "databases",
	},
	"terminal.network":           {"terminal.docker_network"},
	"terminal.docker_network":    {"terminal.network"},
	"audit.export.otlp.endpoint": {"audit.export.otlp.headers"},
}

// seal ends a policy. What it has laid down binds every later layer.
func (c *Config) seal() {
	p := &c.Policy
	for _, o := range c.Origins {
		if strings.HasPrefix(o.Key, "audit.") {
			p.locking = append(p.locking, o.Key)
		}
	}
	for _, key := range p.locking {
		p.Locked = slices.Concat(p.Locked, []string{key}, lockedWith[key])
	}
	slices.Sort(p.Locked)
	p.Locked = slices.Compact(p.Locked)
	if p.Locks(ModeKey) {
		p.Mode = c.Mode
	}
	p.Levels = map[classify.RuleID]classify.Level{}
	for _, rule := range c.Rules {
		if !isLooser(rule.Level, p.Levels[rule.ID]) {
			p.Levels[rule.ID] = rule.Level
		}
	}
	maps.Copy(p.Levels, c.Levels)
	maps.DeleteFunc(p.Levels, func(_ classify.RuleID, level classify.Level) bool { return level == Allow })
	p.Packs = c.Packs
	p.Denies = len(c.Deny)
	p.Toolsets = Toolsets{Disabled: c.Toolsets.Disabled}
	if p.Locks("platform_toolsets") {
		p.Toolsets = c.Toolsets
	}
	p.IsBroken = c.Err != nil
}

func isLooser(level, than classify.Level) bool {
	order := []classify.Level{Allow, classify.Ask, classify.Block}
	return slices.Index(order, level) < slices.Index(order, cmp.Or(than, Allow))
}

// withAccountHome adds the same patterns for the account's own home folder, which HOME does not move.
func withAccountHome(patterns []string) []string {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil || filepath.Clean(account.HomeDir) == UserHome() {
		return patterns
	}
	for _, pattern := range slices.Clone(patterns) {
		if not, rest, isInHome := strings.Cut(pattern, "~/"); isInHome && (not == "" || not == "!") {
			patterns = append(patterns, not+"/"+strings.TrimSuffix(account.HomeDir, "/")+"/"+rest)
		}
	}
	return patterns
}
