// Package keystores finds the user's secrets: in the project's .env files, in the environment and in the
// home folder's key stores. It keeps them only in memory.
package keystores

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Store is a file in the home folder in which a tool keeps its credentials.
type Store struct {
	Path string
	// Owners are the programs that read it in the course of their work. It is nil if any program may, as for ~/.netrc.
	Owners wild.Set
}

var (
	// Git and most others leave the keys to ssh.
	usingSSH = wild.Set{
		"ssh", "ssh-*", "ansible*", "terraform*", "tofu", "packer",
		"vagrant", "kamal", "cap", "fab", "age", "sops", "rclone", "podman",
	}
	usingAWS = wild.Set{
		"aws", "aws-*", "terraform*", "tofu", "terragrunt", "pulumi*", "sam",
		"cdk", "serverless", "sls", "sst", "eksctl", "packer", "amplify",
		"eb", "ansible*", "sops", "rclone", "restic", "s5cmd", "docker-credential-*", "dvc", "claude", "opencode",
	}
	usingNPM = wild.Set{
		"npm", "npm-cli.js", "npx", "npx-cli.js", "pnpm*", "pnpx", "yarn*",
		"bun", "bunx", "deno", "corepack", "lerna", "claude", "opencode",
	}
	usingRegistries = wild.Set{
		"docker*", "podman*", "buildah", "buildctl", "skopeo", "helm",
		"crane", "oras", "cosign", "ko", "trivy", "nerdctl", "apptainer", "act",
	}
	usingKubernetes = wild.Set{
		"kube*", "helm*", "k9s", "kind", "k3d", "minikube", "oc", "flux",
		"argocd", "skaffold", "tilt", "stern", "istioctl", "eksctl", "aws",
		"gcloud", "az", "terraform*", "tofu", "pulumi*",
	}
)

// usual has the stores by their path in the home folder. The keys in .ssh are found by their content.
var usual = []Store{
	{".aws/credentials", usingAWS},
	{".npmrc", usingNPM},
	{".docker/config.json", usingRegistries},
	{".kube/config", usingKubernetes},
	{".config/gh/hosts.yml", wild.Set{"gh", "gh-*", "copilot", "act"}},
	{".config/glab-cli/config.yml", wild.Set{"glab"}},
	{".git-credentials", wild.Set{"git", "git-*"}},
	{".pypirc", wild.Set{"twine", "uv", "poetry", "flit", "hatch", "pdm", "maturin"}},
	{".cargo/credentials.toml", wild.Set{"cargo", "cargo-*"}},
	{".gem/credentials", wild.Set{"gem", "bundle*", "rake"}},
	{".terraform.d/credentials.tfrc.json", wild.Set{"terraform*", "tofu", "terragrunt"}},
	{".vault-token", wild.Set{"vault", "terraform*", "tofu", "sops"}},
	{".config/gcloud/application_default_credentials.json", nil},
	{".netrc", nil},
	{".pgpass", nil},
	{".my.cnf", nil},
	{".claude/.credentials.json", nil},
	{".codex/auth.json", nil},
	{".gemini/oauth_creds.json", nil},
}

// notKeys are the files in .ssh that hold none.
var notKeys = wild.Set{"*.pub", "known_hosts*", "authorized_keys*", "config*", "environment", "rc", "allowed_signers"}

// In returns the stores that a home folder has.
func In(home string) (stores []Store) {
	for _, store := range usual {
		store.Path = filepath.Join(home, store.Path)
		if isFile(store.Path) {
			stores = append(stores, store)
		}
	}
	entries, _ := os.ReadDir(home + "/.ssh") // Without that folder, there are no keys.
	for _, e := range entries {
		if path := home + "/.ssh/" + e.Name(); !notKeys.Has(e.Name()) && isFile(path) {
			stores = append(stores, Store{path, usingSSH})
		}
	}
	return stores
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsOwnedBy reports whether a program with some arguments is one of the store's owners.
// An interpreter counts as its script.
func (s Store) IsOwnedBy(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	// A program such as npm gives itself a title of several words.
	name, _, _ := strings.Cut(argv[0], " ")
	if s.Owners.Has(filepath.Base(name)) {
		return true
	}
	isInterpreter := wild.OneOf(filepath.Base(name), "node*", "python*", "ruby*", "sh", "bash")
	script := slices.IndexFunc(argv[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	return isInterpreter && script >= 0 && argv[1] != "-c" && s.Owners.Has(filepath.Base(argv[1+script]))
}
