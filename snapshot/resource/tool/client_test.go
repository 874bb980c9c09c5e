package tool_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// engines stand in for a Docker that hangs, and a Podman with one container.
var engines = map[string]string{
	"docker": "exec sleep 60",
	"podman": `case $1 in
		ps) echo c0ffee ;;
		inspect) echo '[{"Id": "c0ffee", "Name": "db"}]' ;;
		exec) echo ran in podman ;;
	esac`,
}

func TestAnEngineThatDoesNotAnswerIsNamedAndHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	for name, script := range engines {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for _, name := range []string{"DOCKER_HOST", "CONTAINER_HOST", "CONTAINER_CONNECTION"} {
		t.Setenv(name, "")
	}
	for container, want := range map[string]string{
		"db":    "ran in podman",
		"other": "docker did not list its containers within 3s",
		"":      "no-such-client is not installed, and docker did not list its containers within 3s",
	} {
		t.Run("container "+container, func(t *testing.T) {
			t.Parallel()
			address := database.Address{Kind: database.Postgres, Host: "127.0.0.1", Port: 5432, Name: "shop", Container: container}
			client := tool.Client{Address: address}
			got, err := client.Output(t.Context(), func(database.Address) tool.Call { return tool.Call{Names: []string{"no-such-client"}} })
			if err != nil {
				got = err.Error()
			}
			if !strings.HasPrefix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
