// Package shellinit holds the hooks that make an interactive bash, zsh or fish
// hand over each line before it runs.
//
// A hook talks to its supervisor through two named pipes in a private folder.
// Every field ends in a NUL. On "ask" it writes the number of fields, and then
//
//	prompt DIR STATUS
//	line ID DIR OPTIONS EARLIER TEXT PARAMETER...
//	answer FLAGS VALUE...          for a variable
//	answer IS-ALIAS TEXT FUNCTION  for a command
//
// where EARLIER holds the previous lines of an unfinished command, or is "whole"
// when TEXT cannot be continued. From "reply" it reads ID VERB TEXT CODE until
// the verb is a verdict:
//
//	variable, command   describe the name in TEXT, with an answer
//	run                 show TEXT, evaluate CODE and run the line
//	stop                show TEXT and evaluate CODE in place of the line
//	more, edit          the command is unfinished
package shellinit

import (
	"cmp"
	"embed"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
)

//go:embed hook.bash start.bash hook.zsh hook.fish
var files embed.FS

// Shell is a shell that can be hooked.
type Shell string

// The shells.
const (
	Bash Shell = "bash"
	Zsh  Shell = "zsh"
	Fish Shell = "fish"
)

// Named returns the shell with this name, if it can be hooked.
func Named(name string) (Shell, bool) {
	return Shell(name), slices.Contains([]Shell{Bash, Zsh, Fish}, Shell(name))
}

// Quote returns text as one word of this shell.
func (s Shell) Quote(text string) string {
	if s == Fish {
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (s Shell) assign(name, value string) string {
	if s == Fish {
		return "set -g " + name + " " + s.Quote(value) + "\n"
	}
	return name + "=" + s.Quote(value) + "\n"
}

// Remind returns the code that sets the text shown before each prompt.
func (s Shell) Remind(text string) string { return s.assign("__hermes_reminder", text) }

// Divert returns the code that makes the next line start shells through
// hermes-sh: those found on PATH through the links in a folder, and those in
// paths through the program self.
func (s Shell) Divert(links, self string, paths []string) string {
	if s == Fish {
		code := "set -gx PATH " + s.Quote(links) + " $PATH\n"
		code += s.assign("__hermes_undo", "set -gx PATH (string match -v -- "+s.Quote(links)+" $PATH)")
		for _, path := range paths {
			replacement := s.Quote(path) + " " + s.Quote(s.Quote(self)+" --shell "+path)
			code += "commandline --replace (commandline | string replace -- " + replacement + " | string collect)\n"
		}
		return code
	}
	code, undo := "PATH="+s.Quote(links)+":$PATH\n", "PATH=${PATH/"+`"$__hermes_links"`+"/}\n"
	for _, path := range paths {
		code += "function " + path + " { " + s.Quote(self) + " --shell " + path + ` "$@"; }` + "\n" +
			`function exec { if [[ $1 == ` + path + ` ]]; then builtin exec ` +
			s.Quote(self) + ` --shell "$@"; else builtin exec "$@"; fi; }` + "\n"
		undo += "builtin unset -f exec " + path + " 2>/dev/null\n"
	}
	return code + s.assign("__hermes_links", links+":") + s.assign("__hermes_undo", undo)
}

// Folder is a session's private folder.
type Folder struct {
	// Inside is what the shell calls Path, which it need not be able to write.
	Path, Inside string
	// Scratch starts the path of each file that the hook writes.
	Scratch string
}

// Launch writes the hook into dir, and returns the arguments and the further
// environment that start the shell with it. The words are the caller's
// arguments for an interactive shell, and code runs before anything else.
func (s Shell) Launch(dir Folder, words []string, login bool, code string) (args, env []string, err error) {
	hook, err := files.ReadFile("hook." + string(s))
	if err = errors.Join(err, os.WriteFile(dir.Path+"/hook."+string(s), hook, 0o600)); err != nil {
		return nil, nil, err
	}
	call := shellargs.Parse(string(s), words)
	code += s.assign("__hermes_dir", dir.Inside) + s.assign("__hermes_scratch", dir.Scratch)
	switch s {
	case Bash:
		return launchBash(dir, call, login || call.Login, code)
	case Zsh:
		return launchZsh(dir, call, code)
	}
	return slices.Concat(call.Flags, []string{"-C", code + "source $__hermes_dir/hook.fish"}), nil, nil
}

func withParameters(flags []string, call shellargs.Call) []string {
	if len(call.Args) == 0 {
		return flags
	}
	return slices.Concat(flags, []string{"--"}, call.Args)
}

func restore(s Shell, name string) string {
	if value, ok := os.LookupEnv(name); ok {
		return "export " + s.assign(name, value)
	}
	return "unset " + name + "\n"
}

func launchBash(dir Folder, call shellargs.Call, login bool, code string) (args, env []string, err error) {
	rcfile, viaEnv, noProfile := cmp.Or(call.RCFile, "~/.bashrc"), "", ""
	_, posix := os.LookupEnv("POSIXLY_CORRECT")
	posix = posix || slices.Contains(call.Flags, "--posix") || slices.Contains(call.Options, "posix")
	args = []string{"--rcfile", dir.Inside + "/start.bash"}
	if login || call.NoRC || posix {
		args, env, viaEnv, rcfile = []string{"--posix"},
			[]string{"ENV=" + dir.Inside + "/start.bash"}, restore(Bash, "ENV"), ""
		if posix {
			rcfile = os.Getenv("ENV")
		} else {
			viaEnv += "set +o posix; shopt -u inherit_errexit; " +
				"[[ $HISTFILE != ~/.sh_history ]] || HISTFILE=~/.bash_history"
		}
	}
	if login {
		args = append(args, "--login")
	}
	if call.NoProfile || posix {
		noProfile = "yes"
	}
	start, err := files.ReadFile("start.bash")
	code += Bash.assign("__hermes_via_env", viaEnv)
	code += Bash.assign("__hermes_rcfile", rcfile)
	code += Bash.assign("__hermes_noprofile", noProfile)
	err = errors.Join(err, os.WriteFile(dir.Path+"/start.bash", append([]byte(code), start...), 0o600))
	return withParameters(append(args, call.Flags...), call), env, err
}

// launchZsh stands in for the first of the user's files, and leaves zsh to read the rest.
func launchZsh(dir Folder, call shellargs.Call, code string) (args, env []string, err error) {
	code += restore(Zsh, "ZDOTDIR") + `source "$__hermes_dir/hook.zsh"` + "\n"
	if call.NoRC {
		code += "unsetopt rcs\n"
	} else {
		code += `[[ ! -r ${ZDOTDIR-$HOME}/.zshenv ]] || source "${ZDOTDIR-$HOME}/.zshenv"` + "\n"
	}
	args = withParameters(append(slices.Clone(call.Flags), "-o", "rcs"), call)
	return args, []string{"ZDOTDIR=" + dir.Inside}, os.WriteFile(dir.Path+"/.zshenv", []byte(code), 0o600)
}
