package secrets_test

import (
	"bytes"
	"cmp"
	"fmt"
	"go/build"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
)

// generated returns a made-up value that is the same on each run.
func generated(seed uint64, length int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(seed, 1))
	value := make([]byte, length)
	for i := range value {
		value[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(value)
}

var (
	gitHubToken = "ghp_" + generated(1, 36)
	keyBody     = generated(2, 64) + "\n" + generated(3, 30) + "=="
	wholeKey    = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + keyBody + "\n-----END OPENSSH " + "PRIVATE KEY-----\n"
)

func TestWhichSettingsHoldASecret(t *testing.T) {
	value := generated(4, 20)
	hook := "https://example.org/hooks/" + value
	for setting, want := range map[string]string{
		"API_KEY=" + value: value, "db_password=Tr0ub4dor&3": "Tr0ub4dor&3", "SECRET_KEY_BASE=" + value: value,
		"DATABASE_URL=postgres://app:" + value + "@db/shop": value, "ANYTHING=Bearer " + gitHubToken: gitHubToken,
		"DEPLOY_WEBHOOK=" + strings.Replace(hook, "example", "ci", 1): strings.Replace(hook, "example", "ci", 1),
		"PASSWORD=correct-horse-battery-staple":                       "correct-horse-battery-staple",

		"DB_PASSWORD=postgres": "", "DB_PASSWORD=password123": "", "JWT_SECRET=super-secret-dev-key": "", "PASS=short1": "",
		"DATABASE_URL=postgres://postgres:postgres@localhost/shop": "", "API_KEY=your_api_key_here": "", "TOKEN=xxxxxxxxxxxx": "",
		"AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY": "", "A=AKIAIOSFODNN7EXAMPLE": "",
		"STRIPE_KEY=sk_test_" + "4eC39HqLyjWDarjtT1zdp7dc": "", "STRIPE_PUBLISHABLE_KEY=pk_live_" + value: "",
		"DEPLOY_KEY=ssh-ed25519 " + value: "", "KEY_SHA256=" + value: "", "SSH_AUTH_SOCK=/tmp/ssh-a1/agent.12": "",
		"AUTH_URL=https://login.shop.org/oauth2": "", "MAX_TOKENS=10000000": "", "BUILD_ID=" + value: "", "TOKEN=${OTHER_TOKEN_2}": "",
		"WEBHOOK_URL=http://localhost:3000/webhook": "", "KEYBOARD=" + value: "",

		"DATABASE_URL=jdbc:postgresql://db/shop?user=app&password=" + value: value, "PG=host=db password=" + value: value,
		"STORAGE=AccountName=shop;AccountKey=" + value + "==;Suffix=x": value + "==", "DB=Server=db;Pwd=" + value + ";": value,
		"DATABASE_URL=postgres://db/shop?user=postgres&password=postgres": "", "DB=Server=db;Password=${DB_PASSWORD}": "",

		"HOOK_SECRET=https://ci.org/h/" + value + "?id=1&api_key=none": "https://ci.org/h/" + value + "?id=1&api_key=none",
		"ANY=https://ci.org/?pwd=x&t=" + gitHubToken:                   gitHubToken,

		"SMTP_PASSWORD=qzvk wmxp jlrt bnhd": "qzvk wmxp jlrt bnhd", "SECRET_KEY=django-insecure-" + value: "django-insecure-" + value,
		"DB_PASSWORD=$(7x!" + value: "$(7x!" + value, "SECRET_KEY=django-insecure-change-me": "", "API_KEY=ask the team lead": "",
		"PASSWORD_PROMPT=Enter password now": "", "TOKEN=$(pass show work2)": "", "TOKEN=$HOME/token2": "",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := strings.Join(secrets.In(name, value), " "); got != want {
			t.Errorf("%s holds %q, want %q", setting, got, want)
		}
	}
}

func TestTokensAreFoundByTheirForm(t *testing.T) {
	shown := "sk_test_" + generated(5, 24)
	finder := secrets.NewFinder(nil, []string{shown})
	for text, want := range map[string]string{
		"a " + gitHubToken + ".": "a <GitHub token>.", `"x\n` + gitHubToken + `"`: `"x\n<GitHub token>"`,
		wholeKey:                                 strings.Replace(wholeKey, keyBody, "<private key>", 1),
		strings.ReplaceAll(wholeKey, "\n", `\n`): strings.ReplaceAll(strings.Replace(wholeKey, keyBody, "<private key>", 1), "\n", `\n`),
		"sk_test_" + generated(6, 24):            "<Stripe key>",
		shown:                                    "", "task-" + generated(7, 48): "", "npm_config_registry": "", "ghp_" + strings.Repeat("x", 36): "",
		"sk-ant-this-is-only-the-name-of-some-css-class": "", `if line == "-----BEGIN ` + `PRIVATE KEY-----" {`: "",
	} {
		if got := finder.Replace(text, func(s secrets.Secret) string { return "<" + s.Name + ">" }); got != cmp.Or(want, text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func knownSecrets(count int) (known []secrets.Secret) {
	for i := range count {
		known = append(known, secrets.Secret{Name: fmt.Sprint("$KEY_", i), Value: generated(uint64(100+i), 8+i%40)})
	}
	return known
}

func TestOutputIsMaskedTheSameWhereverItIsCut(t *testing.T) {
	known := knownSecrets(5)
	known = append(known, secrets.Secret{Name: "$LONGER", Value: known[0].Value + "More"})
	finder := secrets.NewFinder(known, nil)
	parts := []string{" ", "\n", "gh", "ghp_", "sk-", "text", "é", gitHubToken + " ", wholeKey, "PRIVATE KEY-----\n", known[1].Value[:6]}
	for _, s := range known {
		parts = append(parts, s.Value)
	}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 2))
		var text string
		for range random.IntN(12) {
			text += parts[random.IntN(len(parts))]
		}
		var steady, paused bytes.Buffer
		streams := []*secrets.Stream{{Finder: finder, Out: &steady}, {Finder: finder, Out: &paused}}
		for rest := text; rest != ""; {
			piece := rest[:1+random.IntN(min(len(rest), 1+int(seed%40)))]
			rest = rest[len(piece):]
			for _, s := range streams {
				_, _ = s.Write([]byte(piece)) // A buffer takes all.
			}
			_ = streams[1].Release()
		}
		_, _ = streams[0].Close(), streams[1].Close()
		want := finder.Replace(text, secrets.Secret.Mask)
		if steady.String() != want {
			t.Fatalf("seed %d: %q became %q, want %q", seed, text, steady.String(), want)
		}
		// With pauses, a few first characters of a secret may have been let through.
		withoutStarts := regexp.MustCompile(`(?s)` + strings.ReplaceAll(regexp.QuoteMeta(want), `\[hidden`, `.{0,5}\[hidden`))
		if withoutStarts.FindString(paused.String()) != paused.String() || len(paused.String()) < len(want) {
			t.Fatalf("seed %d: with pauses, %q became %q", seed, text, paused.String())
		}
	}
}

func TestOnlyWhatMayBeginASecretIsHeldBack(t *testing.T) {
	var out bytes.Buffer
	stream := secrets.Stream{Finder: secrets.NewFinder(nil, nil), Out: &out}
	write := func(piece, want string) {
		t.Helper()
		if _, err := stream.Write([]byte(piece)); err != nil || out.String() != want {
			t.Fatalf("after %q it has written %q, %v", piece, out.String(), err)
		}
	}
	write("Continue? ", "Continue? ")
	write("gh", "Continue? ")
	if err := stream.Release(); err != nil || out.String() != "Continue? gh" {
		t.Fatalf("after a pause it has written %q, %v", out.String(), err)
	}
	write(gitHubToken[2:20], "Continue? gh")
	if stream.CanRelease() {
		t.Error("half of a token would be let through")
	}
}

func TestAMaskIsKnownAgain(t *testing.T) {
	if mask := knownSecrets(1)[0].Mask(); !secrets.HasMask("A="+mask) || secrets.HasMask("the text [hidden secret NAME]") {
		t.Error(mask)
	}
}

func BenchmarkStream(b *testing.B) {
	text, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src/net/http/server.go"))
	if err != nil {
		b.Fatal(err)
	}
	stream := secrets.Stream{Finder: secrets.NewFinder(knownSecrets(100), nil), Out: io.Discard}
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		_, _ = stream.Write(text) // Nothing is kept.
	}
}
