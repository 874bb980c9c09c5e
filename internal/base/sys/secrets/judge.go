package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file tells a secret from a setting, a placeholder and an everyday word.

// shortest is the length below which a value is too common in ordinary text to be looked for.
const shortest = 8

var (
	// secretParts make a name a secret's wherever they stand in it.
	secretParts = wild.Set{
		"*SECRET*", "*TOKEN*", "*PASSW*", "*PASSPHRASE*", "*_PWD", "*APIKEY*", "*CREDENTIAL*", "*WEBHOOK*",
	}
	// harmlessNames say where a secret is or what it is called, or hold something that is meant to be seen.
	harmlessNames = wild.Set{
		"*PUBLIC*", "*PUBLISHABLE*", "*_ANON_*", "*_FILE", "*_PATH",
		"*_DIR", "*_SOCK", "*_ID", "*_NAME", "*_USER", "*_USERNAME", "*_HOST",
		"*_DOMAIN", "*_TYPE", "*_METHOD", "*_ALGORITHM", "*_HEADER",
		"*_PREFIX", "*_REGION", "*_ARN", "*_ISSUER", "*_AUDIENCE", "*_VERSION",
		"*_EXPIR*", "*_TTL", "*_MODEL", "*_HELPER", "*_COMMAND",
		"*SHA[0-9]*", "*CHECKSUM*", "*FINGERPRINT*", "GPG_KEY*",
		"*CACHE_KEY", "TOKENIZERS_*",
	}
	// publicValues start a public key, a checksum, a path, or a reference to something that holds the secret.
	publicValues = wild.Set{
		"ssh-*", "ecdsa-*", "pk_live_*", "pk_test_*", "sha[0-9]*[-:]*",
		"-----BEGIN*", "~/*", "./*", "../*", "/*/*", "<*>", "{{*", "%*%",
		"op://*", "arn:*", "vault:*", `\[hidden secret*`,
	}
	// placeholders are in a value that stands for one.
	placeholders = []string{
		"example", "placeholder", "changeme", "change_me", "change-me",
		"change_this", "change-this", "redacted", "your_", "your-", "yourkey",
		"yourtoken", "replace_", "replace-", "insecure", "...",
	}
	// documented are the examples in vendors' manuals that no word gives away.
	documented = []string{
		"4eC39HqLyjWDarjtT1zdp7dc", "BQokikJOvBiI2HlWgH4olfQ2", "16C7e42F292c6912E7710c838347Ae178B4a",
	}
)

// IsNameOfOne reports whether a variable's name says that it holds a secret.
func IsNameOfOne(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	hasWord := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(secretWords, word) })
	return hasWord || secretParts.Has(name)
}

// In returns the secrets that a setting holds, by its name or by its form. Of an address, that is only the password.
func In(name, value string) (found []string) {
	if password := passwordIn(value); password != "" {
		return couldBeSome(append([]string{password}, passwordParametersIn(value)...))
	}
	for _, m := range byFormAlone().All([]byte(value)) {
		found = append(found, m.Value)
	}
	isAddress := strings.Contains(value, "://")
	isSecretAddress := wild.OneOf(strings.ToUpper(name), "*WEBHOOK*", "*SECRET*") && hasGeneratedPart(value)
	isNamed := IsNameOfOne(name) && !harmlessNames.Has(strings.ToUpper(name)) && (!isAddress || isSecretAddress)
	if len(found) == 0 && isNamed && (CouldBeOne(value) || isPassphrase(name, value)) {
		found = []string{value}
	}
	for _, password := range couldBeSome(passwordParametersIn(value)) {
		if !slices.Contains(found, password) {
			found = append(found, password)
		}
	}
	return found
}

func couldBeSome(values []string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return !CouldBeOne(value) })
}

var byFormAlone = sync.OnceValue(func() *Finder { return NewFinder(nil, nil) })

// passwordParametersIn returns those of a connection string such as Server=db;Password=…
func passwordParametersIn(value string) (found []string) {
	parameters := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("?&; ", r) })
	if len(parameters) < 2 {
		return nil
	}
	for _, parameter := range parameters {
		name, password, _ := strings.Cut(parameter, "=")
		if passwordParameters.Has(strings.ToLower(name)) && password != "" {
			found = append(found, strings.Trim(password, `"'`))
		}
	}
	return found
}

var passwordParameters = wild.Set{
	"password", "sslpassword", "pwd", "accountkey", "sharedaccesskey", "authtoken", "access_token", "api_key", "apikey",
}

// passwordIn returns that of an address such as postgres://user:password@host, or "".
func passwordIn(address string) string {
	_, rest, isAddress := strings.Cut(address, "://")
	end := strings.LastIndexByte(rest, '@')
	if !isAddress || end < 0 {
		return ""
	}
	user, password, _ := strings.Cut(rest[:end], ":")
	if strings.Contains(user, "/") {
		return ""
	}
	return password
}

// hasGeneratedPart reports whether an address has a stretch that no person would have made up.
func hasGeneratedPart(address string) bool {
	parts := strings.FieldsFunc(address, func(r rune) bool { return strings.ContainsRune("/?=&", r) })
	return slices.ContainsFunc(parts[min(len(parts), 2):], func(part string) bool {
		return len(part) >= 16 && looksGenerated(part)
	})
}

// CouldBeOne is false for a value that is short, public, a placeholder, or made of everyday words.
func CouldBeOne(value string) bool {
	return len(value) >= shortest && !strings.Contains(value, " ") &&
		!isPublic(value) && !isPlaceholder(value) && !isEveryday(value)
}

// reference is a variable or a command that stands for a value.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\$(\{\w.*\}.*|[A-Za-z_]\w*(/.*)?|\([\w./~-]+( .*)?\))$`)
})

func isPublic(value string) bool {
	return publicValues.Has(value) || strings.HasPrefix(value, "$") && reference().MatchString(value)
}

// sentenceWords tell a hint that someone has left from a secret of several words.
var sentenceWords = wild.Set{
	"a", "the", "your", "my", "me", "this", "here", "not", "no", "to", "in", "is", "from", "set", "see", "ask", "todo",
}

// isPassphrase reports a secret with spaces in it. Only a name that ends in what it holds is trusted with one.
func isPassphrase(name, value string) bool {
	isNamed := wild.OneOf(strings.ToUpper(name), "*SECRET", "*PASS", "*PASSWORD", "*PASSPHRASE", "*_KEY", "*TOKEN")
	isSentence := slices.ContainsFunc(strings.Fields(strings.ToLower(value)), sentenceWords.Has)
	return isNamed && !isSentence && !isPublic(value) && CouldBeOne(strings.ReplaceAll(value, " ", "-"))
}

// looksGenerated tells the body of a token from a name that happens to have its prefix.
func looksGenerated(body string) bool {
	hasDigitOrCapital := strings.ContainsFunc(body, func(r rune) bool {
		return unicode.IsDigit(r) || unicode.IsUpper(r)
	})
	return hasDigitOrCapital && !isPlaceholder(body)
}

func isPlaceholder(value string) bool {
	// Django puts this before each key that it generates.
	lower := strings.TrimPrefix(strings.ToLower(value), "django-insecure-")
	isIn := func(text string) func(string) bool {
		return func(part string) bool { return strings.Contains(text, part) }
	}
	return slices.ContainsFunc(placeholders, isIn(lower)) ||
		slices.ContainsFunc(documented, isIn(value)) || isMostlyRepeats(value)
}

// isMostlyRepeats reports a value such as xxxxxxxx or 00000000-0000.
func isMostlyRepeats(value string) bool {
	repeats := 0
	for i := 1; i < len(value); i++ {
		if value[i] == value[i-1] {
			repeats++
		}
	}
	return 2*repeats > len(value)
}

// everydayWords make up the passwords of development set-ups. A longer one comes before any that it starts with.
var everydayWords = []string{
	"password", "passwd", "pass", "postgresql", "postgres", "mysql",
	"mariadb", "mongodb", "mongo", "redis", "rabbitmq", "minio", "elastic",
	"secret", "token", "admin", "root", "user", "guest", "development",
	"dev", "testing", "test", "localhost", "local", "docker", "default",
	"super", "very", "top", "some", "my", "app", "api", "db", "jwt", "key",
	"dummy", "fake", "mock", "demo", "sample", "not", "none", "false",
	"true", "null", "undefined", "disabled", "enabled", "required",
	"word", "only", "for", "here", "qwerty", "letmein", "abc", "foo", "bar",
}

// isEveryday reports a number, one plain word, or a few everyday words with a small number at most.
func isEveryday(value string) bool {
	lower := strings.ToLower(value)
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, lower)
	const longestWord = 12
	isOneWord := letters == lower && value[1:] == lower[1:]
	if (letters == "" || isOneWord) && len(value) <= longestWord {
		return true
	}
	const mostBesides = 6
	if len(value)-len(letters) > mostBesides {
		return false
	}
	for letters != "" {
		i := slices.IndexFunc(everydayWords, func(word string) bool { return strings.HasPrefix(letters, word) })
		if i < 0 {
			return false
		}
		letters = letters[len(everydayWords[i]):]
	}
	return true
}

// MayHoldOne is a quick test of a command's text.
// It spares the search for the user's secrets where no word could be one.
func MayHoldOne(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`"'=:@`, r)
	})
	return slices.ContainsFunc(words, func(word string) bool {
		isPath := strings.HasPrefix(word, "/") || strings.Contains(word, "/") && strings.Contains(word, ".")
		return len(word) >= shortest && !isPath && looksGenerated(word)
	})
}
