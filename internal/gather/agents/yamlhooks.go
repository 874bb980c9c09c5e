package agents

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// yamlHooks is Hermes Agent's config.yaml.
type yamlHooks struct{}

type hermesSettings struct {
	Hooks struct {
		ForTools   []yaml.Node `yaml:"pre_tool_call"`
		ForPrompts []yaml.Node `yaml:"pre_llm_call"`
	}
	Plugins struct {
		// Patience is in seconds, and zero is no limit.
		Patience *float64 `yaml:"hook_callback_timeout"`
	}
	AcceptsAll bool `yaml:"hooks_auto_accept"`
}

func readHermesSettings(file string) (s hermesSettings, _ error) {
	data, err := contentOf(file)
	if err != nil {
		return s, err
	}
	return s, yaml.Unmarshal(data, &s)
}

// Patience returns how long the agent waits for its hook, at the least.
func (a Agent) Patience() time.Duration {
	if a.Name != HermesAgent {
		return time.Minute
	}
	switch s, _ := readHermesSettings(a.File(ForUser)); { // What cannot be read sets nothing.
	case s.Plugins.Patience == nil:
		return 30 * time.Second
	case *s.Plugins.Patience > 0:
		return time.Duration(min(*s.Plugins.Patience, 60) * float64(time.Second))
	}
	return time.Minute
}

func hookIn(a Agent, entry yaml.Node) Hook {
	var read struct{ Command, Matcher string }
	if entry.Decode(&read) != nil || !a.isOurs(read.Command) {
		return Hook{}
	}
	return Hook{Command: read.Command, IsPartial: isPartial(read.Matcher)}
}

func (yamlHooks) install(a Agent, file, program string) error {
	s, err := readHermesSettings(file)
	if err != nil {
		return fmt.Errorf("%s was left as it is: %w", file, err)
	}
	home := config.Home(filepath.Dir(file))
	// Hermes Agent waits five minutes at most, and only a hook for a tool can refuse.
	options := "timeout: 300, fail_closed: true"
	if err := replaceEntry(a, home, a.toolEvent, s.Hooks.ForTools, program, options); err != nil {
		return err
	}
	return replaceEntry(a, home, a.turnEvent, s.Hooks.ForPrompts, program, "timeout: 300")
}

// replaceEntry saves an event's list without our entry, and then with a new one unless the program is empty.
func replaceEntry(a Agent, home config.Home, event string, present []yaml.Node, program, options string) error {
	if program == "" && hookAmong(a, present).Command == "" {
		return nil
	}
	var entries []string
	for _, entry := range present {
		if hookIn(a, entry).Command != "" {
			continue
		}
		flatten(&entry)
		line, err := yaml.Marshal(&entry)
		if err != nil {
			return err
		}
		entries = append(entries, strings.TrimSpace(string(line)))
	}
	if program != "" {
		// Hermes Agent starts no shell for a hook.
		command := display.Words([]string{"sh", "-c", a.command(program)})
		entries = append(entries, fmt.Sprintf("{command: %s, %s}", text(command), options))
	}
	// The list for tools is left, even if empty, so that the section keeps its form.
	if len(entries) == 0 && event == a.turnEvent {
		return home.Remove("hooks", event)
	}
	return home.Save([]string{"hooks", event}, "["+strings.Join(entries, ", ")+"]")
}

func (yamlHooks) find(a Agent, file string) Hook {
	s, _ := readHermesSettings(file) // What cannot be read holds no hook.
	hook := hookAmong(a, s.Hooks.ForTools)
	hook.IsOutdated = hook.Command != "" && hookAmong(a, s.Hooks.ForPrompts).Command == ""
	return hook
}

func hookAmong(a Agent, entries []yaml.Node) Hook {
	for _, entry := range entries {
		if hook := hookIn(a, entry); hook.Command != "" {
			return hook
		}
	}
	return Hook{}
}

// flatten makes a value fit on one line, which has no room for its comments.
func flatten(n *yaml.Node) {
	n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	if n.Kind != yaml.ScalarNode {
		n.Style = yaml.FlowStyle
	}
	for _, inner := range n.Content {
		flatten(inner)
	}
}
