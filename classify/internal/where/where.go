// Package where works out which cluster, account, database or branch a command acts on.
// It reads flags, variables and files as each tool would, and runs nothing.
//
// Start with [Reader.Of].
package where

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Key names one part of a context. Package classify says what each holds.
type Key string

// The keys.
const (
	Branch      Key = "branch"
	Remote      Key = "remote"
	Kube        Key = "kube"
	AWS         Key = "aws"
	GCloud      Key = "gcloud"
	Azure       Key = "azure"
	Terraform   Key = "terraform"
	Docker      Key = "docker"
	Database    Key = "database"
	SSH         Key = "ssh"
	Environment Key = "environment"
)

// EveryBranch is the branch of a push that can reach any of them.
const EveryBranch = "*"

// Context is where a command acts. Its values may hold marks of unknown text.
type Context struct {
	Values map[Key]string
	// DefaultBranch says that a branch among them is its remote's default.
	DefaultBranch bool
	// Server is set for a database's client and for a migration tool.
	Server *Server
}

// Server is what tells a program where its database is, besides its arguments.
type Server struct {
	Env []string
	// Container is the one that it runs in, if any.
	Container string
}

// Set adds a value, unless that is empty.
func (c *Context) Set(key Key, value string) {
	if value == "" {
		return
	}
	if c.Values == nil {
		c.Values = map[Key]string{}
	}
	c.Values[key] = value
}

// Shell is what starts the command.
type Shell interface {
	Getenv(name string) string
	IsExported(name string) bool
	Export(name, value string)
	HomeOf(account string) string
	// InDoubt reports whether the command may not run at all.
	InDoubt() bool
}

// Reader reads the context of one command.
type Reader struct {
	Shell  Shell
	Disk   *vfs.View
	Memory *Memory
}

// Of returns the context of a tool with these arguments. If the command switches a
// context, that is remembered for those that follow.
func (r Reader) Of(tool string, words []string) (c Context) {
	switch tool {
	case "git":
		return r.git(words)
	case "kubectl", "oc", "k", "kubecolor", "helm", "helmfile", "flux", "velero", "istioctl", "skaffold":
		c.Set(Kube, r.kube(tool, words))
	case "kubectx", "kubens":
		r.switchKubeByShortcut(tool, words)
	case "aws", "cdk", "sam", "eksctl", "eb":
		c.Set(AWS, r.aws(words))
	case "serverless", "sls", "sst":
		c.Set(AWS, r.aws(words))
		c.Set(Environment, environmentFlag(words))
	case "gcloud", "gsutil", "bq":
		c.Set(GCloud, r.gcloud(words))
	case "az":
		c.Set(Azure, r.azure(words))
	case "terraform", "tofu", "terragrunt":
		c.Set(Terraform, r.terraform(words))
		c.Set(AWS, r.env("AWS_PROFILE", "AWS_VAULT"))
		c.Set(Environment, flag(words, args.SingleDash, "-var-file"))
	case "pulumi":
		c.Set(Environment, r.pulumi(words))
	case "docker", "docker-compose", "podman", "nerdctl":
		c.Set(Docker, r.docker(tool, words))
	case "heroku", "fly", "flyctl":
		c.Set(Environment, flag(words, args.Exact, "-a", "--app"))
	default:
		if client, isOne := database.ReadClient(tool, words); isOne {
			c.Set(Database, r.databaseOfClient(client))
			c.Server = r.server()
		} else if migrationTools.Has(tool) {
			c.Set(Database, r.applicationDatabase(words))
			c.Set(Environment, r.applicationEnvironment(tool))
			c.Server = r.server()
		}
		c.Set(Environment, environmentFlag(words))
	}
	return c
}

// env returns the first of some variables that the command is given.
func (r Reader) env(names ...string) string {
	for _, name := range names {
		if value := r.Shell.Getenv(name); value != "" && r.Shell.IsExported(name) {
			return value
		}
	}
	return ""
}

func (r Reader) inHome(name string) string { return r.Shell.HomeOf("") + "/" + name }

// flag returns the last value of a flag that has these names.
func flag(words []string, style args.Style, names ...string) string {
	p := args.Spec{Style: style, Values: names}.Parse(words)
	value, _ := p.Value(names...)
	return value
}

var environmentFlags = wild.Set{"--env", "--environment", "--stage"}

// environmentFlag returns the environment that any tool is told to act on.
func environmentFlag(words []string) (value string) {
	for i, word := range words {
		name, attached, isAttached := strings.Cut(word, "=")
		switch {
		case word == "--prod" || word == "--production":
			value = "production"
		case !environmentFlags.Has(name):
		case isAttached:
			value = attached
		case i+1 < len(words):
			value = words[i+1]
		}
	}
	if strings.Contains(value, "=") {
		return "" // It sets a variable, which may be a secret.
	}
	return value
}

// iniValue returns a key's value in one section of an INI file.
func iniValue(text, section, key string) string {
	if opaque.In(text) {
		return opaque.Input
	}
	var current, found string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		if strings.HasPrefix(line, "[") {
			current = strings.TrimSpace(strings.Trim(line, "[]"))
		} else if isSetting && current == section && strings.TrimSpace(name) == key {
			found = strings.TrimSpace(value)
		}
	}
	return found
}

// joined puts a slash between those parts that are not empty.
func joined(first, second string) string { return strings.Trim(first+"/"+second, "/") }
