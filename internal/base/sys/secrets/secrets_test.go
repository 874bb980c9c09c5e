package secrets_test

import (
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
)

func TestMask(t *testing.T) {
	for _, text := range []string{
		"DB_PASSWORD=hunter2 x", "export api_key='a hunter2'", "x --token hunter2", "x --client-secret=hunter2", "psql postgres://u:hunter2@db/x",
		"curl -H 'Authorization: Bearer hunter2'", `curl -H "X-Api-Key: hunter2"`, "curl -s -u me:hunter2 x", `-d '{"password": "hunter2"}'`,
		"mongosh -u me -p hunter2 db", "redis-cli --pass hunter2 ping", "aws configure set aws_secret_access_key hunter2",
		"npm config set //example.com/:_authToken hunter2", "curl https://hooks.slack.com/services/T0123ABCD/B0123ABCD/hunter2hunter2hunter2",
		"mysql -uroot -phunter2", "sshpass -p hunter2 ssh x", "redis-cli -a hunter2 flushall", "ALTER USER a PASSWORD 'hunter2'", "x?access_token=hunter2&a=b",
		"ghp_" + strings.Repeat("hunter2", 5), "sk-" + strings.Repeat("hunter2", 3), "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
	} {
		if got := secrets.Mask(text); strings.Contains(got, "hunter2") {
			t.Errorf("%q became %q", text, got)
		}
	}
	// Masking must never hide what a command does.
	for _, text := range []string{"mkdir -p a", `TOKEN="$(rm -rf x)"`, "TOKEN=$OTHER rm -rf x", "git push git@host:a/b", "rm -rf tokens secret.txt"} {
		if got := secrets.Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
