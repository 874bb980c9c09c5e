package intent

import (
	"strings"
	"testing"
)

func TestWhichWordsTellAProgramToDestroy(t *testing.T) {
	isFile := func(name string) bool { return name == "delete.txt" }
	for line, want := range map[string]bool{
		"--env staging destroy api": true,
		"apps:destroy shop":         true,
		"drop-database shop":        true,
		"queue clear":               true,
		"--purge":                   true,
		"status":                    false,
		"clear":                     false,
		"cache purge":               false,
		"destroy --help":            false,
		"destroy api --dry-run":     false,
		"destroy --dry-run=false":   true,
		"search delete":             false,
		"delete.txt":                false,
	} {
		if word := Destroying("deployctl", strings.Fields(line), isFile); (word != "") != want {
			t.Errorf("%s: got %q, want a word: %v", line, word, want)
		}
	}
}

func TestWhatAToolsNameSays(t *testing.T) {
	for name, want := range map[string]Act{
		"delete_project":        Destroys,
		"removeMember":          Destroys,
		"saved_search_delete":   Destroys,
		"find_and_delete":       Destroys,
		"force_push":            Destroys,
		"list_deleted_projects": Reads,
		"get_purge_status":      Reads,
		"create_delete_marker":  Other,
		"browser_drag_and_drop": Other,
		"remove_label":          Other,
		"":                      Other,
	} {
		if got := ActOf(name); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}
