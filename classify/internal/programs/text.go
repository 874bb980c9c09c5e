package programs

import (
	"cmp"
	"fmt"
	slashed "path"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

func cat(proc *Process, words []string) Status {
	if !proc.OutputIsRead() {
		return either
	}
	p := args.Spec{}.Parse(words)
	if len(p.Operands) == 0 {
		proc.Print(proc.Stdin())
	}
	for _, name := range p.Operands {
		proc.Print(proc.Disk.ContentOf(name))
	}
	return either
}

// inputOf returns what a filter reads: its files, or else its standard input.
func inputOf(proc *Process, files []string) string {
	var input string
	for _, name := range files {
		if set := proc.Disk.SetOf(name); set != nil {
			input += opaque.Output
		} else if t := proc.Disk.Target(name, true); t.Kind != vfs.Absent || proc.Disk.IsSecret(t) {
			input += proc.Disk.ContentOf(name)
		}
	}
	if input == "" && proc.Stdin() != opaque.Inherited {
		return proc.Stdin()
	}
	return cmp.Or(input, opaque.Output)
}

// pass prints something derived from input.
func pass(proc *Process, input string) Status {
	if set := proc.Disk.SetOf(strings.TrimSpace(input)); set != nil {
		narrowed := *set
		narrowed.Narrowed = true
		proc.Print(proc.Disk.Ref(vfs.Hint{Found: &narrowed}) + "\n")
	} else if proc.OutputIsRead() {
		proc.Print(proc.Disk.Ref(vfs.Hint{Text: input}) + opaque.Taint(input) + "\n")
	}
	return either
}

func filter(proc *Process, words []string) Status {
	p := args.Spec{Style: args.GNU}.Parse(words)
	switch tool := proc.Name; {
	case tool == "sort":
		p = args.Spec{Style: args.GNU, Values: []string{"-o", "--output", "-k", "-t"}}.Parse(words)
		if name, ok := p.Value("-o", "--output"); ok {
			proc.Files.Write(name, effects.Editing)
		}
	case tool == "yq" && p.Has("-i", "--inplace"):
		for _, name := range p.From(1) {
			if proc.Disk.Exists(name) {
				proc.Files.Write(name, effects.Editing)
			}
		}
	case wild.OneOf(tool, "*grep", "rg") &&
		(p.Has("-l", "-L", "-c", "-r", "-R", "--files*") || tool == "rg" && proc.Stdin() == opaque.Inherited):
		return Reader(proc, words)
	}
	if !proc.OutputIsRead() {
		return either
	}
	input := inputOf(proc, p.Operands)
	if wild.OneOf(proc.Name, "jq", "yq", "cut") && proc.Disk.SetOf(strings.TrimSpace(input)) != nil {
		input = opaque.Output
	}
	return pass(proc, input)
}

func checksum(proc *Process, _ []string) Status {
	proc.Print(opaque.Output + "\n")
	return either
}

func decoder(proc *Process, words []string) Status {
	p := args.Spec{}.Parse(words)
	tool := proc.Name
	input := inputOf(proc, p.Operands)
	decodes := wild.OneOf(tool, "rev", "uudecode", "*zcat", "*unzip*", "unxz", "zstdcat") ||
		p.Has("-d", "-D", "--decode", "--decompress") ||
		tool == "xxd" && p.Has("-r")
	if tool == "tr" {
		// Shifting letters, as rot13 does, is decoding; changing case or separators is not.
		input = proc.Stdin()
		decodes = len(p.Operands) == 2 && strings.Count(p.Operands[1], "-") > 1
		if !decodes {
			return pass(proc, input)
		}
	}
	if tool == "openssl" {
		decodes = slices.Contains(words, "-d")
	}
	if !decodes {
		proc.Print(opaque.Output + opaque.Taint(input) + "\n")
		return either
	}
	proc.Disk.Fetched = opaque.QuoteAll(proc.Argv)
	if i := slices.IndexFunc(words, func(w string) bool {
		return wild.OneOf(w, "-o", "-out", "--output")
	}); i >= 0 && i+1 < len(words) {
		proc.Files.Save(words[i+1], opaque.Remote)
	}
	proc.Print(opaque.Remote + opaque.Taint(input))
	return either
}

func pathTool(proc *Process, words []string) Status {
	p := args.Spec{Style: args.GNU, Values: []string{"--relative-to", "--relative-base", "--suffix"}}.Parse(words)
	tool := proc.Name
	if tool == "basename" && len(p.Operands) == 2 && len(p.Flags) == 0 {
		proc.Print(strings.TrimSuffix(vfs.Basename(p.Operands[0]), p.Operands[1]) + "\n")
		return success
	}
	for _, name := range p.Operands {
		var text string
		switch {
		case p.Has("--relative-to", "--relative-base", "--suffix", "-s") || proc.Disk.SetOf(name) != nil:
			text = opaque.From(name)
		case tool == "dirname":
			text = vfs.Dirname(name)
		case tool == "basename":
			text = vfs.Basename(name)
		case tool == "realpath" || p.Has("-f", "-e", "-m", "--canonicalize*"):
			text = proc.Disk.Realpath(name)
		default:
			text = opaque.From(name)
		}
		proc.Print(text + "\n")
	}
	return either
}

// Which prints a known name in an unknown folder.
func Which(proc *Process, words []string) Status {
	for _, name := range (args.Spec{}).Parse(words).Operands {
		if !strings.Contains(name, "/") {
			name = opaque.Output + "/" + name
		}
		proc.Print(name + "\n")
	}
	return either
}

// maxSequence is the longest list of numbers that is spelt out.
const maxSequence = 64

func seq(proc *Process, words []string) Status {
	from, to := 1, 0
	var err error
	switch len(words) {
	case 2:
		if from, err = strconv.Atoi(words[0]); err != nil {
			break
		}
		fallthrough
	case 1:
		to, err = strconv.Atoi(words[len(words)-1])
		if err == nil && from >= 0 && to >= 0 && to-from < maxSequence {
			for n := range to - from + 1 {
				proc.Print(strconv.Itoa(from+n) + "\n")
			}
			return success
		}
	}
	proc.Print(opaque.Number + "\n")
	return either
}

func ls(proc *Process, words []string) Status {
	p := args.Spec{}.Parse(words)
	plain := !slices.ContainsFunc(p.Flags, func(f args.Flag) bool {
		return !wild.OneOf(f.Name, "-1", "-d", "-A", "-t", "-r")
	})
	if !proc.OutputIsRead() || !plain || len(p.Operands) > 1 && !p.Has("-d") {
		return checksum(proc, nil)
	}
	names := p.Operands
	if dir := p.Operand(0); !p.Has("-d") && (dir == "" || proc.Disk.KindOf(dir) == vfs.Directory) {
		names = slices.DeleteFunc(proc.Disk.List(cmp.Or(dir, ".")), func(name string) bool {
			return name[0] == '.' && !p.Has("-A")
		})
		if dir == "" && len(names) > 0 {
			proc.Disk.NoteSweep("", names)
		}
	}
	if len(names) == 0 || proc.Disk.Dirty {
		return checksum(proc, nil)
	}
	proc.Disk.Spend(len(names) / 4)
	proc.Print(strings.Join(names, "\n") + "\n")
	return either
}

func printenv(proc *Process, words []string) Status {
	if len(words) == 0 {
		proc.Print(opaque.Output + opaque.Secret)
	}
	for _, name := range words {
		proc.Print(proc.Getenv(name) + "\n")
	}
	return either
}

// mktemp makes up a name that no file has, so that it can be followed.
func mktemp(proc *Process, words []string) Status {
	p := args.Spec{Style: args.GNU, Values: []string{"-p", "--suffix"}}.Parse(words)
	template := p.Operand(0)
	dir, given := p.Value("-p", "--tmpdir")
	if !given && (template == "" || p.Has("-t", "--tmpdir")) {
		dir = proc.Getenv("TMPDIR")
		if dir == "" || opaque.In(dir) {
			dir = "/tmp"
		}
	}
	name := strings.TrimRight(opaque.Replace(slashed.Base("/tmp."+template), "x"), "X") +
		fmt.Sprintf("XXXXXX%d", proc.Disk.Serial())
	if strings.Contains(template, "/") {
		dir = slashed.Join(dir, vfs.Dirname(template))
	}
	if opaque.In(dir) || proc.Disk.Place != vfs.Here {
		dir = "/tmp"
	}
	name = slashed.Join(dir, name)
	t := proc.Disk.Target(name, false)
	if parent := vfs.Dirname(t.Path); proc.Disk.HasDisk() &&
		!proc.Disk.Dirty &&
		proc.Disk.Place == vfs.Here &&
		parent != "/tmp" &&
		proc.Disk.Lstat(parent) != vfs.Directory {
		return failure
	}
	kind := vfs.Regular
	if p.Has("-d", "--directory") {
		kind = vfs.Directory
	}
	proc.Files.MakeTemp(name, kind)
	proc.Print(name + "\n")
	return success
}

func sed(proc *Process, words []string) Status {
	p := args.Spec{
		Style:    args.GNU,
		Values:   []string{"-e", "-f", "-l", "--expression", "--file"},
		Attached: []string{"-i", "-I"},
	}.Parse(words)
	files := p.Operands
	// BSD's -i takes the backup suffix as a word of its own.
	if p.Has("-i", "-I") && len(files) > 0 && (files[0] == "" || wild.OneOf(files[0], ".bak", ".orig")) {
		files = files[1:]
	}
	if !p.Has("-e", "-f", "--expression", "--file") && len(files) > 0 {
		files = files[1:]
	}
	if !p.Has("-i", "-I", "--in-place") {
		input := inputOf(proc, files)
		if proc.Disk.SetOf(strings.TrimSpace(input)) != nil {
			input = opaque.Output
		}
		return pass(proc, input)
	}
	for _, name := range files {
		proc.Files.Write(name, effects.Editing)
		if t := proc.Disk.Target(name, false); t.Kind == vfs.Symlink {
			proc.Files.Overwritten(t.Path, effects.Replacing)
		}
	}
	return either
}
