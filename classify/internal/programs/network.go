package programs

import (
	"cmp"
	slashed "path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// request is an HTTP request.
type request struct {
	urls   []string
	method string
	body   []string
}

// send judges a request, and returns its response.
func send(proc *Process, r request) string {
	local := len(r.urls) > 0 && !slices.ContainsFunc(r.urls, func(url string) bool { return !effects.IsLoopback(url) })
	body := strings.Join(r.body, "&")
	if strings.Contains(body+strings.Join(r.urls, ""), opaque.Secret) && !local {
		proc.Raise(rules.SendSecret, report.Evidence{})
	}
	// An API on this machine is usually one under development, unless it is a
	// proxy to a cluster or a search index.
	infrastructure := slices.ContainsFunc(r.urls, func(url string) bool {
		return wild.OneOf(url, "*:9200*", "*/api/v1/namespaces*", "*/apis/*", "*:5984*")
	})
	if text, _ := proc.Disk.BestGuess(body); (!local || infrastructure) &&
		(strings.EqualFold(r.method, "DELETE") || isDeletingMutation(text) ||
			slices.ContainsFunc(r.urls, func(url string) bool { return strings.Contains(url, "/_delete_by_query") })) {
		proc.Raise(rules.APIDelete, report.Evidence{})
	}
	proc.Disk.Fetched = strings.Join(r.urls, " ")
	return opaque.Remote
}

func isDeletingMutation(body string) bool {
	_, operation, found := strings.Cut(body, "mutation")
	if !found {
		return false
	}
	for _, selection := range strings.Split(operation, "{")[1:] {
		field, _, _ := strings.Cut(selection, "(")
		field = strings.ToLower(
			strings.TrimSpace(strings.ReplaceAll(field[strings.IndexByte(field, ':')+1:], `\n`, "")))
		if strings.Contains(selection, "(") &&
			wild.OneOf(field, "delete*", "*delete", "destroy*", "*destroy", "drop*", "purge*", "*purge", "wipe*", "truncate*") {
			return true
		}
	}
	return false
}

// payloadOf returns the value of a data option, in which @name is a file.
func payloadOf(proc *Process, text string) string {
	for _, marker := range []string{"@", "=<"} {
		if before, name, found := strings.Cut(text, marker); found &&
			(before == "" || !strings.ContainsAny(strings.TrimSuffix(before, "="), `="{ `)) {
			name, _, _ = strings.Cut(name, ";")
			return proc.Disk.ContentOf(name)
		}
	}
	return text
}

// download saves a response under the last part of each URL.
func download(proc *Process, dir string, urls []string, response string) {
	for _, url := range urls {
		url, _, _ = strings.Cut(url, "?")
		proc.Files.Save(cmp.Or(dir, ".")+"/"+vfs.Basename(url), response)
	}
}

func curl(proc *Process, words []string) Status {
	data := wild.Set{"-d", "--data", "--data-binary", "--data-ascii", "--data-urlencode", "--json", "-F", "--form"}
	p := args.Spec{
		Values: slices.Concat(data, []string{
			"--data-raw", "-X", "--request", "-T", "--upload-file", "-o", "--output", "--output-dir", "--url", "-H",
			"--header", "-u", "--user", "-A", "--user-agent", "-e", "--referer", "-b", "--cookie", "-c", "--cookie-jar",
			"-w", "--write-out", "-m", "--max-time", "--connect-timeout", "--retry", "--retry-delay", "-x", "--proxy",
			"-K", "--config", "-E", "--cert", "--key", "--cacert", "--proto", "-D", "--dump-header", "-C", "-r",
			"--resolve", "--unix-socket",
		}),
	}.Parse(words)
	if p.Has("--help", "-h", "-V", "--version") {
		return Reader(proc, nil)
	}
	r := request{urls: append(p.Operands, p.All("--url")...), body: p.All("--data-raw")}
	r.method, _ = p.Value("-X", "--request")
	for _, text := range p.All(data...) {
		r.body = append(r.body, payloadOf(proc, text))
	}
	for _, name := range p.All("-T", "--upload-file") {
		r.body = append(r.body, proc.Disk.ContentOf(name))
	}
	if p.Has("--unix-socket") {
		r.urls = p.All("--unix-socket")
	}
	response := send(proc, r)
	dir, _ := p.Value("--output-dir")
	outputs := p.All("-o", "--output")
	for _, name := range outputs {
		if name != "-" {
			proc.Files.Save(slashed.Join(dir, name), response)
		}
	}
	if p.Has("-O", "--remote-name*") {
		download(proc, dir, r.urls, response)
	} else if len(outputs) == 0 || wild.OneOf(outputs[0], "-", "/dev/stdout") || p.Has("-w", "--write-out") {
		proc.Print(response)
	}
	return either
}

func wget(proc *Process, words []string) Status {
	p := args.Spec{
		Style: args.GNU,
		Values: []string{
			"-O", "--output-document", "-P", "--directory-prefix", "-o", "-a", "-i", "-t", "-T", "-U", "-e", "--header",
			"--method", "--user", "--password", "--post-data", "--post-file", "--body-data", "--body-file",
		},
	}.Parse(words)
	if p.Has("--help", "-h", "-V", "--version", "--spider") {
		return Reader(proc, nil)
	}
	r := request{urls: p.Operands, body: p.All("--post-data", "--body-data")}
	r.method, _ = p.Value("--method")
	for _, name := range p.All("--post-file", "--body-file") {
		r.body = append(r.body, proc.Disk.ContentOf(name))
	}
	response := send(proc, r)
	switch name, named := p.Value("-O", "--output-document"); {
	case name == "-":
		proc.Print(response)
	case named:
		proc.Files.Save(name, response)
	default:
		dir, _ := p.Value("-P", "--directory-prefix")
		download(proc, dir, r.urls, response)
	}
	return either
}

func httpie(proc *Process, words []string) Status {
	p := args.Spec{Values: []string{"-a", "--auth", "-A", "-o", "--output", "--session"}}.Parse(words)
	if p.Has("--help", "--offline") || len(p.Operands) == 0 {
		return Reader(proc, nil)
	}
	r := request{body: []string{proc.Stdin()}}
	rest := p.Operands
	if len(rest) > 1 && wild.OneOf(strings.ToLower(rest[0]), "get", "post", "put", "patch", "delete", "head") {
		r.method, rest = rest[0], rest[1:]
	}
	r.urls = rest[:1]
	for _, item := range rest[1:] {
		r.body = append(r.body, payloadOf(proc, item))
	}
	proc.Print(send(proc, r))
	return either
}

// forge runs gh and glab.
func forge(proc *Process, words []string) Status {
	fields := wild.Set{"-f", "-F", "--field", "--raw-field"}
	p := args.Spec{
		Values: slices.Concat(fields, []string{
			"-X", "--method", "-H", "--header", "--input", "-q", "--jq", "-R", "--repo", "-d", "--desc",
		}),
	}.Parse(words)
	switch {
	case p.Has("--help"):
	case p.Operand(0) == "api":
		r := request{urls: []string{"forge/" + p.Operand(1)}}
		r.method, _ = p.Value("-X", "--method")
		for _, text := range p.All(fields...) {
			r.body = append(r.body, payloadOf(proc, text))
		}
		proc.Print(send(proc, r))
		return either
	case p.Operand(0) == "gist" && p.Operand(1) == "create":
		proc.Files.SendFiles(append(p.From(2), "-"), "gist")
	}
	return Ordinary(proc, nil)
}

func netcat(proc *Process, words []string) Status {
	p := args.Spec{Values: []string{"-e", "-c", "--exec", "--sh-exec", "-p", "-w", "-q", "-s"}}.Parse(words)
	proc.Disk.Fetched = opaque.QuoteAll(proc.Argv)
	if p.Has("-e", "--exec", "--sh-exec") ||
		slices.ContainsFunc(words, func(
			w string,
		) bool {
			return wild.OneOf(strings.ToLower(w), "exec:*", "system:*")
		}) {
		proc.RaiseRemoteCode()
	}
	if strings.Contains(proc.Stdin(), opaque.Secret) && !effects.IsLoopback(p.Operand(0)) {
		proc.Raise(rules.SendSecret, report.Evidence{})
	}
	proc.Print(opaque.Remote)
	return either
}

// cloudCLI judges the uploads of the cloud tools; their rules are declared.
func cloudCLI(proc *Process, words []string) Status {
	p := args.Spec{Values: []string{"--profile", "--region", "--exclude", "--include", "--config"}}.Parse(words)
	if i := slices.IndexFunc(p.Operands, func(w string) bool {
		return wild.OneOf(w, "cp", "mv", "sync", "rsync", "copy", "copyto")
	}); i >= 0 && len(p.Operands) > i+2 {
		if dest := p.Operands[len(p.Operands)-1]; effects.IsRemotePath(dest) && !p.Has("--dryrun", "--dry-run") {
			proc.Files.SendFiles(p.Operands[i+1:len(p.Operands)-1], dest)
		}
	}
	return Ordinary(proc, nil)
}
