package kube

import (
	"strings"
	"testing"
)

func TestWhichCallsChangeObjects(t *testing.T) {
	for arguments, want := range map[string]bool{
		"delete deploy web":                  true,
		"-n shop apply -f app.yaml":          true,
		"apply --dry-run=none -f app.yaml":   true,
		"apply --dry-run=server -f app.yaml": false,
		"-n delete get pods":                 false,
		"delete --help":                      false,
	} {
		if got := Changes(strings.Fields(arguments)); got != want {
			t.Errorf("kubectl %s: got %v", arguments, got)
		}
	}
}

func TestOnlyTheServersOwnFieldsAreLeftOut(t *testing.T) {
	all, err := parse(`{"kind": "List", "items": [
		{"kind": "Deployment", "status": {"replicas": 3}, "spec": {"replicas": 3, "selector": {"app": "web"}},
		 "metadata": {"name": "web", "uid": "1", "resourceVersion": "7", "annotations": {"deployment.kubernetes.io/revision": "2"}}},
		{"kind": "Pod", "metadata": {"name": "going", "deletionTimestamp": "2026-01-01T00:00:00Z"}}]}`)
	if err != nil || len(all) != 1 {
		t.Fatalf("read %d objects, %v", len(all), err)
	}
	const want = `{"kind":"Deployment","metadata":{"name":"web"},"spec":{"replicas":3,"selector":{"app":"web"}}}`
	if got := string(all[0].cleaned().json()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if all[0].metadata().ResourceVersion != "7" {
		t.Error("the object itself was changed")
	}
}
