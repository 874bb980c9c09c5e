package agents

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// Some agents run a new hook only once a person has agreed to it in the agent itself.

// consentCheck returns what a person must still do for that, or "". With an error, it cannot be told.
type consentCheck func(a Agent, scope Scope, at project.Place) (toDo string, err error)

// LeftToDo returns what a person must do before the agent runs its hook at a place, or "".
func (a Agent) LeftToDo(scope Scope, at project.Place) (toDo string, err error) {
	if a.consent == nil {
		return "", nil
	}
	return a.consent(a, scope, at)
}

// trust is what a person has told Gemini CLI of a folder.
// It runs not even the user's hooks in one that it does not trust.
type trust uint8

const (
	notAsked trust = iota
	distrusted
	trusted
)

func geminiTrust(a Agent, at project.Place) trust {
	const setting = "security.folderTrust.enabled"
	managed, _ := settingIn(a.File(ForEveryone), setting) // What cannot be read leaves the default.
	own, _ := settingIn(a.File(ForUser), setting)
	switch given := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); {
	case given == "false" || environ.IsOn("GEMINI_RESTRICTED_MODE"):
		return distrusted
	case given == "true" || cmp.Or(managed, own) == "false":
		return trusted
	}
	data, _ := contentOf(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), a.folder()+"/trustedFolders.json"))
	folders, _ := readObject(data) // What cannot be read trusts nothing.
	var nearest string
	for _, m := range folders {
		dir := m.key
		if folders.first(m.key) == "TRUST_PARENT" {
			dir = filepath.Dir(dir)
		}
		if paths.Within(at.Dir, project.Real(dir)) && len(m.key) > len(nearest) {
			nearest = m.key
		}
	}
	switch {
	case nearest == "":
		return notAsked
	case strings.HasPrefix(folders.first(nearest), "TRUST_"):
		return trusted
	}
	return distrusted
}

func geminiDistrust(a Agent, _ Scope, at project.Place) string {
	if geminiTrust(a, at) == distrusted {
		return "Gemini CLI does not trust this folder, and so runs no hook here; trust it with /permissions"
	}
	return ""
}

func geminiConsent(a Agent, _ Scope, at project.Place) (string, error) {
	if geminiTrust(a, at) == notAsked {
		return "start gemini in your project and trust the folder; in any other it runs no hook", nil
	}
	return "", nil
}

func hermesConsent(a Agent, scope Scope, _ project.Place) (string, error) {
	settings, _ := readHermesSettings(a.File(scope)) // The hook has just been read from it.
	agreed, _ := contentOf(a.folder() + "/shell-hooks-allowlist.json")
	if settings.AcceptsAll || environ.IsOn("HERMES_ACCEPT_HOOKS") || strings.Contains(string(agreed), " hook "+a.Name) {
		return "", nil
	}
	return "start hermes on a terminal, and say yes when it asks about the hook", nil
}

// codexHook is an entry of Codex's answer to hooks/list.
type codexHook struct {
	Command     string `json:"command"`
	Enabled     bool   `json:"enabled"`
	TrustStatus string `json:"trustStatus"`
}

// codexConsent asks Codex itself, since its trust is bound to a hash of its own making.
func codexConsent(a Agent, scope Scope, at project.Place) (string, error) {
	const toDo = "start codex, open /hooks, and trust the hook"
	if scope == ForEveryone {
		return "", nil
	}
	hooks, err := listCodexHooks(a.Program, at.Dir)
	if err != nil {
		return toDo, fmt.Errorf("codex could not be asked whether it trusts the hook: %w", err)
	}
	// There is one for each event, and each is trusted by itself.
	ours := slices.DeleteFunc(hooks, func(h codexHook) bool { return !a.isOurs(h.Command) })
	if len(ours) > 0 &&
		!slices.ContainsFunc(ours, func(h codexHook) bool { return !h.Enabled || h.TrustStatus != "trusted" }) {
		return "", nil
	}
	return toDo, nil
}

const codexPatience = 15 * time.Second

func listCodexHooks(program, dir string) ([]codexHook, error) {
	ctx, cancel := context.WithTimeout(context.Background(), codexPatience)
	defer cancel()
	server := exec.CommandContext(ctx, program, "app-server")
	server.WaitDelay = time.Second
	requests, errIn := server.StdinPipe()
	replies, errOut := server.StdoutPipe()
	if err := errors.Join(errIn, errOut, server.Start()); err != nil {
		return nil, err
	}
	// Its launcher's child would hold the pipe open.
	defer context.AfterFunc(ctx, func() { _ = replies.Close() })()
	// It ends with its input, and how it does so is of no interest.
	defer func() { _, _ = requests.Close(), server.Wait() }()
	_, err := fmt.Fprintf(
		requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"hermes-sh","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}
`, text(dir))
	if err != nil {
		return nil, err
	}
	return readCodexHooks(replies)
}

func readCodexHooks(replies io.Reader) (hooks []codexHook, err error) {
	for decoder := json.NewDecoder(bufio.NewReader(replies)); ; {
		var reply struct {
			ID     int
			Error  struct{ Message string }
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		if err := decoder.Decode(&reply); err != nil {
			return nil, fmt.Errorf("it gave no answer: %w", err)
		}
		if reply.Error.Message != "" {
			return nil, errors.New(reply.Error.Message)
		}
		if reply.ID != 2 {
			continue
		}
		for _, folder := range reply.Result.Data {
			hooks = append(hooks, folder.Hooks...)
		}
		return hooks, nil
	}
}
