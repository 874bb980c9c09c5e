package hosts

import "maps"

// presetPrefix starts an entry that stands for several hosts.
const presetPrefix = "preset:"

func presets() map[string][]string {
	registries := map[string][]string{
		"npm":      {"registry.npmjs.org", "registry.yarnpkg.com"},
		"pypi":     {"pypi.org", "files.pythonhosted.org"},
		"go":       {"proxy.golang.org", "sum.golang.org"},
		"crates":   {"crates.io", "index.crates.io", "static.crates.io"},
		"rubygems": {"rubygems.org", "index.rubygems.org"},
		"maven":    {"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "services.gradle.org"},
		"apt": {
			"deb.debian.org", "security.debian.org", "archive.ubuntu.com", "security.ubuntu.com", "ports.ubuntu.com",
		},
	}
	all := map[string][]string{
		"github":      {"github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com"},
		"claude-code": {"api.anthropic.com", "claude.ai", "platform.claude.com", "console.anthropic.com"},
		"codex":       {"api.openai.com", "auth.openai.com", "chatgpt.com"},
		"gemini":      {"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"},
		"opencode":    {"opencode.ai", "models.dev"},
		"copilot":     {"*.githubcopilot.com", "api.github.com"},
	}
	maps.Copy(all, registries)
	for _, name := range []string{"npm", "pypi", "go", "crates", "rubygems", "maven", "apt"} {
		all["registries"] = append(all["registries"], registries[name]...)
	}
	return all
}
