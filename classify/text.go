package classify

import (
	"cmp"
	"fmt"
	slashed "path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// This file works out what the programs that only compute would print.

// format runs printf's formatting, and returns how many arguments it used.
func format(pattern string, words []string) (string, int) {
	encoded := make([]string, len(words))
	for i, w := range words {
		encoded[i] = encode(w)
	}
	text, used, err := expand.Format(nil, encode(pattern), encoded)
	if err != nil {
		return opaque.Output + opaque.Taint(append(words, pattern)...), len(words)
	}
	// A NUL separates items as a newline does.
	return decode(strings.ReplaceAll(text, "\x00", "\n")), used
}

func (sh *shell) echo(words []string) outcome {
	if sh.stdout == nil {
		return success
	}
	escapes, end := sh.dialect == Zsh, "\n"
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' && strings.Trim(words[0][1:], "neEr") == "" {
		escapes = escapes || strings.Contains(words[0], "e")
		if strings.Contains(words[0], "n") {
			end = ""
		}
		words = words[1:]
	}
	text := strings.Join(words, " ")
	// Some shells' echo turns \n into a line break unasked.
	if escapes || strings.Contains(text, `\n`) {
		text, _ = format("%b", []string{text})
	}
	sh.print(text + end)
	return success
}

func (sh *shell) printf(words []string) outcome {
	p := args.Spec{Ordered: true, Values: []string{"-v"}}.Parse(words)
	name, assigns := p.Value("-v")
	if len(p.Operands) == 0 || sh.stdout == nil && !assigns {
		return either
	}
	var b strings.Builder
	pattern, rest := p.Operands[0], p.From(1)
	if strings.Contains(pattern, "%q") {
		pattern, rest = strings.ReplaceAll(pattern, "%q", "%s"), slices.Clone(rest)
		for i, w := range rest {
			rest[i] = quote(w)
		}
	}
	for padded := hasWideField(pattern); ; {
		if padded || strings.Contains(pattern, "%d") && slices.ContainsFunc(rest, opaque.In) {
			b.WriteString(opaque.Output + opaque.Taint(p.Operands...))
			break
		}
		text, used := format(pattern, rest[:min(len(rest), strings.Count(pattern, "%"))])
		b.WriteString(sh.bounded(text))
		if rest = rest[min(used, len(rest)):]; used == 0 || len(rest) == 0 {
			break
		}
	}
	if assigns {
		sh.subscripts(name)
		sh.setVar(name, scalar(b.String()))
	} else {
		sh.print(b.String())
	}
	return success
}

// hasWideField reports whether a format could pad to a huge width.
func hasWideField(pattern string) bool {
	for _, field := range strings.Split(pattern, "%")[1:] {
		if rest := strings.TrimLeft(field, "-+ #.0123456789"); len(field)-len(rest) > 3 || strings.HasPrefix(rest, "*") {
			return true
		}
	}
	return false
}

func (sh *shell) pwd(words []string) outcome {
	if slices.Contains(words, "-P") {
		sh.print(sh.realpath(".") + "\n")
	} else {
		sh.print(sh.dir() + "\n")
	}
	return success
}

func (sh *shell) cat(words []string) outcome {
	if sh.stdout == nil {
		return either
	}
	p := args.Spec{}.Parse(words)
	if len(p.Operands) == 0 {
		sh.print(sh.stdin)
	}
	for _, name := range p.Operands {
		sh.print(sh.contentOf(name))
	}
	return either
}

// inputOf returns what a filter reads: its files, or else its standard input.
func (sh *shell) inputOf(files []string) string {
	var input string
	for _, name := range files {
		if set := sh.setOf(name); set != nil {
			input += opaque.Output
		} else if t := sh.target(name, true); t.kind != absent || sh.isSecret(t) {
			input += sh.contentOf(name)
		}
	}
	if input == "" && sh.stdin != inherited {
		return sh.stdin
	}
	return cmp.Or(input, opaque.Output)
}

// pass prints something derived from input.
func (sh *shell) pass(input string) outcome {
	if set := sh.setOf(strings.TrimSpace(input)); set != nil {
		narrowed := *set
		narrowed.narrowed = true
		sh.print(sh.ref(hint{found: &narrowed}) + "\n")
	} else if sh.stdout != nil {
		sh.print(sh.ref(hint{text: input}) + opaque.Taint(input) + "\n")
	}
	return either
}

func (sh *shell) filter(words []string) outcome {
	p := args.Spec{Style: args.GNU}.Parse(words)
	switch tool := sh.tool(); {
	case tool == "sort":
		p = args.Spec{Style: args.GNU, Values: []string{"-o", "--output", "-k", "-t"}}.Parse(words)
		if name, ok := p.Value("-o", "--output"); ok {
			sh.write(name, editing)
		}
	case tool == "yq" && p.Has("-i", "--inplace"):
		for _, name := range p.From(1) {
			if sh.exists(name) {
				sh.write(name, editing)
			}
		}
	case wild.OneOf(tool, "*grep", "rg") && (p.Has("-l", "-L", "-c", "-r", "-R", "--files*") || tool == "rg" && sh.stdin == inherited):
		return sh.reader(words)
	}
	if sh.stdout == nil {
		return either
	}
	input := sh.inputOf(p.Operands)
	if wild.OneOf(sh.tool(), "jq", "yq", "cut") && sh.setOf(strings.TrimSpace(input)) != nil {
		input = opaque.Output
	}
	return sh.pass(input)
}

func (sh *shell) checksum([]string) outcome {
	sh.print(opaque.Output + "\n")
	return either
}

func (sh *shell) decoder(words []string) outcome {
	p := args.Spec{}.Parse(words)
	tool, input := sh.tool(), sh.inputOf(p.Operands)
	decodes := wild.OneOf(tool, "rev", "uudecode", "*zcat", "*unzip*", "unxz", "zstdcat") || p.Has("-d", "-D", "--decode", "--decompress") || tool == "xxd" && p.Has("-r")
	if tool == "tr" {
		// Shifting letters, as rot13 does, is decoding; changing case or separators is not.
		input = sh.stdin
		decodes = len(p.Operands) == 2 && strings.Count(p.Operands[1], "-") > 1
		if !decodes {
			return sh.pass(input)
		}
	}
	if tool == "openssl" {
		decodes = slices.Contains(words, "-d")
	}
	if !decodes {
		sh.print(opaque.Output + opaque.Taint(input) + "\n")
		return either
	}
	sh.fetched = display(sh.argv)
	if i := slices.IndexFunc(words, func(w string) bool { return wild.OneOf(w, "-o", "-out", "--output") }); i >= 0 && i+1 < len(words) {
		sh.save(words[i+1], opaque.Remote)
	}
	sh.print(opaque.Remote + opaque.Taint(input))
	return either
}

// save writes text to a file.
func (sh *shell) save(name, text string) {
	sh.write(name, truncating)
	sh.feed(name, text)
}

func (sh *shell) pathTool(words []string) outcome {
	p := args.Spec{Style: args.GNU, Values: []string{"--relative-to", "--relative-base", "--suffix"}}.Parse(words)
	tool := sh.tool()
	if tool == "basename" && len(p.Operands) == 2 && len(p.Flags) == 0 {
		sh.print(strings.TrimSuffix(basename(p.Operands[0]), p.Operands[1]) + "\n")
		return success
	}
	for _, name := range p.Operands {
		var text string
		switch {
		case p.Has("--relative-to", "--relative-base", "--suffix", "-s") || sh.setOf(name) != nil:
			text = opaque.From(name)
		case tool == "dirname":
			text = dirname(name)
		case tool == "basename":
			text = basename(name)
		case tool == "realpath" || p.Has("-f", "-e", "-m", "--canonicalize*"):
			text = sh.realpath(name)
		default:
			text = opaque.From(name)
		}
		sh.print(text + "\n")
	}
	return either
}

// which prints a known name in an unknown folder.
func (sh *shell) which(words []string) outcome {
	for _, name := range (args.Spec{}).Parse(words).Operands {
		if !strings.Contains(name, "/") {
			name = opaque.Output + "/" + name
		}
		sh.print(name + "\n")
	}
	return either
}

func (sh *shell) seq(words []string) outcome {
	from, to := 1, 0
	var err error
	switch len(words) {
	case 2:
		if from, err = strconv.Atoi(words[0]); err != nil {
			break
		}
		fallthrough
	case 1:
		if to, err = strconv.Atoi(words[len(words)-1]); err == nil && from >= 0 && to >= 0 && to-from < maxExactRounds {
			for n := range to - from + 1 {
				sh.print(strconv.Itoa(from+n) + "\n")
			}
			return success
		}
	}
	sh.print(opaque.Number + "\n")
	return either
}

func (sh *shell) ls(words []string) outcome {
	p := args.Spec{}.Parse(words)
	plain := !slices.ContainsFunc(p.Flags, func(f args.Flag) bool { return !wild.OneOf(f.Name, "-1", "-d", "-A", "-t", "-r") })
	if sh.stdout == nil || !plain || len(p.Operands) > 1 && !p.Has("-d") {
		return sh.checksum(nil)
	}
	names := p.Operands
	if dir := p.Operand(0); !p.Has("-d") && (dir == "" || sh.kindOf(dir) == directory) {
		names = slices.DeleteFunc(sh.list(cmp.Or(dir, ".")), func(name string) bool { return name[0] == '.' && !p.Has("-A") })
		if dir == "" && len(names) > 0 {
			sh.noteSweep("", names)
		}
	}
	if len(names) == 0 || sh.dirty {
		return sh.checksum(nil)
	}
	sh.spend(len(names) / 4)
	sh.print(strings.Join(names, "\n") + "\n")
	return either
}

func (sh *shell) printenv(words []string) outcome {
	if len(words) == 0 {
		sh.print(opaque.Output + opaque.Secret)
	}
	for _, name := range words {
		sh.print(sh.variable(name).first() + "\n")
	}
	return either
}

// mktemp makes up a name that no file has, so that it can be followed.
func (sh *shell) mktemp(words []string) outcome {
	p := args.Spec{Style: args.GNU, Values: []string{"-p", "--suffix"}}.Parse(words)
	template := p.Operand(0)
	dir, given := p.Value("-p", "--tmpdir")
	if !given && (template == "" || p.Has("-t", "--tmpdir")) {
		if dir = sh.variable("TMPDIR").first(); dir == "" || opaque.In(dir) {
			dir = "/tmp"
		}
	}
	name := strings.TrimRight(opaque.Replace(slashed.Base("/tmp."+template), "x"), "X") + fmt.Sprintf("XXXXXX%d", len(sh.overlay))
	if strings.Contains(template, "/") {
		dir = slashed.Join(dir, dirname(template))
	}
	if opaque.In(dir) || sh.place != here {
		dir = "/tmp"
	}
	name = slashed.Join(dir, name)
	t := sh.target(name, false)
	if parent := dirname(t.path); sh.in.Disk != nil && !sh.dirty && sh.place == here && parent != "/tmp" && sh.lstat(parent) != directory {
		return failure
	}
	e := entry{kind: regular, temp: true, texts: []string{""}}
	if p.Has("-d", "--directory") {
		e = entry{kind: directory, temp: true}
	}
	sh.record(t.path, e)
	sh.print(name + "\n")
	return success
}

func (sh *shell) sed(words []string) outcome {
	p := args.Spec{Style: args.GNU, Values: []string{"-e", "-f", "-l", "--expression", "--file"}, Attached: []string{"-i", "-I"}}.Parse(words)
	files := p.Operands
	// BSD's -i takes the backup suffix as a word of its own.
	if p.Has("-i", "-I") && len(files) > 0 && (files[0] == "" || wild.OneOf(files[0], ".bak", ".orig")) {
		files = files[1:]
	}
	if !p.Has("-e", "-f", "--expression", "--file") && len(files) > 0 {
		files = files[1:]
	}
	if !p.Has("-i", "-I", "--in-place") {
		input := sh.inputOf(files)
		if sh.setOf(strings.TrimSpace(input)) != nil {
			input = opaque.Output
		}
		return sh.pass(input)
	}
	for _, name := range files {
		sh.write(name, editing)
		if t := sh.target(name, false); t.kind == symlink {
			sh.overwritten(t.path, replacing)
		}
	}
	return either
}
