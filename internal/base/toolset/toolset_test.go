package toolset

import (
	"fmt"
	"strings"
	"testing"
)

func TestCommands(t *testing.T) {
	for want, commands := range map[string]string{
		"[]": "ls; git status; git commit -m push; git log --grep fetch; git remote -v; npm test; npm run install; pip list; go build; cargo test; " +
			"rsync -a a/ ./b:c; npx tsc; docker --version; dpkg -l; rpm -qi x; pacman -Ss x; pacman -Q; openssl rand 4; python3 -m pytest; apt list",
		"[network]": "curl x; /usr/bin/WGET x; ssh h; rsync -a a h:b; openssl s_client",
		"[packages]": "apt-get -y install x; npm i; npm --prefix web ci; yarn; python3.12 -m pip install x; uv pip install x; cargo +nightly install x; " +
			"go get x; go mod download; npx -y x; dpkg -i x.deb; pacman -Syu; pacman -Rs x",
		"[git-remote]":    "git push; git -C a -c b=c pull; git submodule update --init; git remote update; gh pr list; git lfs push",
		"[containers]":    "docker ps; kubectl get pods",
		"[network cloud]": "rclone ls r:",
		"[cloud]":         "aws s3 ls; terraform plan",
		"[database]":      "psql; sqlite3 a.db",
		"[privilege]":     "sudo ls; su",
		"[computer_use]":  "xdotool key a; scrot",
	} {
		for command := range strings.SplitSeq(commands, "; ") {
			if got := fmt.Sprint(Of(strings.Fields(command))); got != want {
				t.Errorf("%s is in %s, want %s", command, got, want)
			}
		}
	}
}

func TestTools(t *testing.T) {
	for tool, want := range map[Tool]string{
		{Name: "Read"}:                                         "[file] false",
		{Name: "web_fetch"}:                                    "[web network] false",
		{Name: "TodoWrite"}:                                    "[] false",
		{Name: "mcp__vault__get_key", MCP: true}:               "[mcp] false",
		{Name: "computer", Action: "screenshot"}:               "[computer_use] false",
		{Name: "computer_use", Action: "left_click"}:           "[computer_use] true",
		{Name: "mcp__computer-use__type", MCP: true}:           "[mcp computer_use] true",
		{Name: "mcp__web__browser_drag_and_drop", MCP: true}:   "[mcp computer_use] false",
		{Name: "mcp__browsermcp__browser_click", MCP: true}:    "[mcp computer_use] true",
		{Name: "mcp__playwright__browser_snapshot", MCP: true}: "[mcp computer_use] false",
	} {
		if got := fmt.Sprint(tool.Sets(), tool.Injects()); got != want {
			t.Errorf("%v gives %s, want %s", tool, got, want)
		}
	}
}
