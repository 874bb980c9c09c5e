package where

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// aws returns the profile. The default one is named by the account and role that it has.
func (r Reader) aws(words []string) string {
	if slices.Contains(words, "update-kubeconfig") {
		r.useCluster(cmp.Or(flag(words, args.Exact, "--alias"), flag(words, args.Exact, "--name")))
	}
	profile := cmp.Or(flag(words, args.Exact, "--profile", "--aws-profile"),
		r.env("AWS_VAULT", "AWS_PROFILE", "AWS_DEFAULT_PROFILE"))
	config := r.Disk.Peek(cmp.Or(r.env("AWS_CONFIG_FILE"), r.inHome(".aws/config")))
	if profile != "" || config == "" {
		return profile
	}
	role := strings.TrimPrefix(iniValue(config, "default", "role_arn"), "arn:aws:iam::")
	return joined("default", cmp.Or(role, iniValue(config, "default", "sso_account_id")))
}

// gcloud returns the project.
func (r Reader) gcloud(words []string) string {
	p := args.Spec{Values: wild.Set{"--project", "--project_id", "--configuration", "--zone", "--region"}}.Parse(words)
	dir := cmp.Or(r.env("CLOUDSDK_CONFIG"), r.inHome(".config/gcloud"))
	chosen, _ := p.Value("--configuration")
	configuration := cmp.Or(chosen, r.env("CLOUDSDK_ACTIVE_CONFIG_NAME"), r.recall("gcloud configuration"),
		strings.TrimSpace(r.Disk.Peek(dir+"/active_config")), "default")
	switch command := strings.Join(p.Operands, " "); {
	case wild.OneOf(command, "config set project *", "config set core/project *"):
		r.remember("gcloud project "+configuration, p.Operand(3))
	case wild.OneOf(command, "config configurations activate *"):
		r.remember("gcloud configuration", p.Operand(3))
	}
	project, _ := p.Value("--project", "--project_id")
	project = cmp.Or(project, r.env("CLOUDSDK_CORE_PROJECT"), r.recall("gcloud project "+configuration),
		iniValue(r.Disk.Peek(dir+"/configurations/config_"+configuration), "core", "project"))
	if i := slices.Index(p.Operands, "get-credentials"); i >= 0 {
		r.useCluster("gke_" + project + "_" + p.Operand(i+1))
	}
	return project
}

// azure returns the subscription.
func (r Reader) azure(words []string) string {
	switch command := strings.Join(words, " "); {
	case strings.HasPrefix(command, "account set "):
		r.remember("azure", flag(words, args.Exact, "-s", "--subscription", "-n", "--name"))
	case strings.HasPrefix(command, "aks get-credentials "):
		r.useCluster(flag(words, args.Exact, "-n", "--name"))
	}
	chosen := cmp.Or(flag(words, args.Exact, "--subscription"), r.recall("azure"))
	var profile struct {
		Subscriptions []struct {
			ID, Name  string
			IsDefault bool
		}
	}
	text := r.Disk.Peek(cmp.Or(r.env("AZURE_CONFIG_DIR"), r.inHome(".azure")) + "/azureProfile.json")
	if text != "" && json.Unmarshal([]byte(text), &profile) != nil {
		return cmp.Or(chosen, opaque.Input)
	}
	for _, s := range profile.Subscriptions {
		if chosen == s.ID || chosen == "" && s.IsDefault {
			return s.Name
		}
	}
	return chosen
}

// terraform returns the workspace, unless that is the default one.
func (r Reader) terraform(words []string) string {
	p := args.Spec{Style: args.SingleDash}.Parse(words)
	dir, _ := p.Value("-chdir")
	file := cmp.Or(r.env("TF_DATA_DIR"), cmp.Or(dir, ".")+"/.terraform") + "/environment"
	setting := "terraform " + r.Disk.Absolute(file)
	if p.Operand(0) == "workspace" && wild.OneOf(p.Operand(1), "select", "new") {
		r.remember(setting, p.Operand(2))
	}
	workspace := cmp.Or(r.env("TF_WORKSPACE"), r.recall(setting), strings.TrimSpace(r.peekNearby(file)))
	if workspace == "default" {
		return ""
	}
	return workspace
}

// peekNearby reads a file of the project's. In a folder that is not known, there is none.
func (r Reader) peekNearby(name string) string {
	if opaque.In(r.Disk.Absolute(name)) {
		return ""
	}
	return r.Disk.Peek(name)
}

// pulumi returns the stack, if the text names it.
func (r Reader) pulumi(words []string) string {
	if len(words) > 2 && words[0] == "stack" && words[1] == "select" {
		r.remember("pulumi", words[len(words)-1])
	}
	return cmp.Or(flag(words, args.Exact, "-s", "--stack"), r.env("PULUMI_STACK"), r.recall("pulumi"))
}

// docker returns the engine's host or context, unless that is this machine's.
func (r Reader) docker(tool string, words []string) string {
	engineFlags := wild.Set{"-H", "--host", "-c", "--context", "--url", "--connection"}
	p := args.Spec{
		Ordered: true,
		Values:  append(wild.Set{"--config", "-l", "--log-level", "-f", "-p"}, engineFlags...),
	}.Parse(words)
	given, _ := p.Value(engineFlags...)
	if tool == "podman" {
		return engineName(cmp.Or(given, r.env("CONTAINER_HOST", "CONTAINER_CONNECTION")))
	}
	if p.Operand(0) == "context" && p.Operand(1) == "use" {
		r.remember("docker", p.Operand(2))
	}
	if chosen := cmp.Or(given, r.env("DOCKER_HOST", "DOCKER_CONTEXT"), r.recall("docker")); chosen != "" {
		return engineName(chosen)
	}
	var config struct{ CurrentContext string }
	text := r.Disk.Peek(cmp.Or(r.env("DOCKER_CONFIG"), r.inHome(".docker")) + "/config.json")
	if json.Unmarshal([]byte(text), &config) != nil {
		return "" // Docker goes on with its defaults too.
	}
	return engineName(config.CurrentContext)
}

func engineName(chosen string) string {
	if wild.OneOf(chosen, "default", "unix://*", "desktop-linux") {
		return ""
	}
	return hostOf(chosen)
}
