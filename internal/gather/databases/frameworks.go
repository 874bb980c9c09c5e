package databases

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file reads the settings that are programs. It runs none of them: it knows only a literal, and
// the usual ways to read a variable with a default.

var (
	quoted        = lazy(`"([^"]*)"|'([^']*)'|\b(\d+)\b`)
	erb           = lazy(`(?s)<%=?(.*?)%>`)
	interpolation = lazy(`#\{[^{}]*\}`)
	djangoKey     = lazy(`(?m)["'](ENGINE|NAME|USER|PASSWORD|HOST|PORT)["']\s*:\s*((?:[^,(){}\n]|\([^()]*\))+)`)
	literalURL    = lazy(`\b(?:jdbc:)?[a-z][a-z0-9+]*://[^\s"'` + "`" + `]+`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// evaluate returns the value of an expression such as ENV.fetch("DB_HOST") { "localhost" }.
func evaluate(expression string, vars variables) string {
	var literals []string
	for _, match := range quoted().FindAllStringSubmatch(expression, 2) {
		literals = append(literals, match[1]+match[2]+match[3])
	}
	literals = append(literals, "", "")
	if wild.OneOf(strings.TrimSpace(expression), "ENV*", "os.*env*", "env*(*", "getenv(*", "config(*", "int(*env*") {
		return cmp.Or(vars[literals[0]], literals[1])
	}
	return literals[0]
}

func urlsIn(text string) (found []database.Address) {
	for _, word := range literalURL().FindAllString(text, -1) {
		if a, isOne := database.ParseURL(word); isOne && !strings.ContainsAny(word, "${<") {
			found = append(found, a)
		}
	}
	return found
}

// readDjango reads DATABASES, in which each ENGINE begins another database.
func readDjango(text string, vars variables) (found []database.Address) {
	_, settings, _ := strings.Cut(text, "DATABASES")
	settings, _, _ = strings.Cut(settings, "\n}")
	for _, match := range djangoKey().FindAllStringSubmatch(settings, -1) {
		key, value := match[1], evaluate(match[2], vars)
		switch {
		case key == "ENGINE":
			found = append(found, database.Address{Kind: database.KindOf(value)})
		case len(found) == 0:
		case key == "NAME":
			found[len(found)-1].Name = cmp.Or(found[len(found)-1].Name, value)
		default:
			found[len(found)-1].Set(key, value)
		}
	}
	return append(completed(found), urlsIn(text)...)
}

// completed leaves out SQLite, whose path depends on the program, and what names no database.
func completed(addresses []database.Address) (found []database.Address) {
	for _, a := range addresses {
		if a = a.Completed(); a.Kind != "" && a.Kind != database.SQLite && a.Name != "" {
			found = append(found, a)
		}
	}
	return found
}

// readRails reads config/database.yml.
func readRails(text string, vars variables) (found []database.Address, err error) {
	for _, name := range []string{"development", "test"} {
		var environments map[string]map[string]yaml.Node
		if yaml.Unmarshal([]byte(render(text, name, vars)), &environments) != nil {
			return nil, errors.New("it is not YAML once its Ruby has been left out")
		}
		found = append(found, railsDatabases(environments[name])...)
	}
	return completed(found), nil
}

// render puts the values of a template's Ruby in its place, as they are in one of Rails's environments.
func render(text, environment string, vars variables) string {
	valueOf := func(expression string) string {
		if wild.OneOf(strings.TrimSpace(expression), "Rails.env", "Rails.env.to_s") {
			return environment
		}
		return evaluate(expression, vars)
	}
	return erb().ReplaceAllStringFunc(text, func(tag string) string {
		if !strings.HasPrefix(tag, "<%=") {
			return ""
		}
		return valueOf(interpolation().ReplaceAllStringFunc(erb().FindStringSubmatch(tag)[1], func(part string) string {
			return valueOf(part[len("#{") : len(part)-1])
		}))
	})
}

// railsDatabases reads one database's settings, or those of several by name.
func railsDatabases(settings map[string]yaml.Node) (found []database.Address) {
	a, _ := database.ParseURL(settings["url"].Value)
	a.Kind = cmp.Or(a.Kind, database.KindOf(settings["adapter"].Value))
	a.Name = cmp.Or(a.Name, settings["database"].Value)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		var nested map[string]yaml.Node
		if node := settings[key]; node.Decode(&nested) == nil && nested != nil {
			found = append(found, railsDatabases(nested)...)
		} else if node.Value != "" && settings["url"].Value == "" {
			a.Set(key, node.Value)
		}
	}
	return append(found, a)
}
