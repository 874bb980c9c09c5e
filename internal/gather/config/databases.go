package config

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
)

// Database is an entry of the key databases.
type Database struct {
	database.Address
	Save bool
}

// applyDatabases passes over an entry whose variable is not set, since that names nothing here.
func applyDatabases(c *Config, v value) error {
	var url string
	save := true
	read := func(name string, field value) error {
		switch name {
		case "url":
			return field.text(&url)
		case "save":
			return field.boolean(&save)
		}
		return errors.New("an entry has only url and save")
	}
	return v.eachEntry(read, func(line int) error {
		expanded := expansion{lookup: v.variable}
		a, isOne := database.ParseURL(expanded.node(&yaml.Node{Kind: yaml.ScalarNode, Value: url}).Value)
		a.Source = v.file
		switch {
		case expanded.unset != nil:
			c.Unset = append(slices.Clip(c.Unset), v.origin("databases", line))
		case !isOne:
			return fmt.Errorf("the entry at line %d needs a url, "+
				"as in {url: postgres://localhost/shop, save: true}", line)
		default:
			c.Databases = append(slices.Clip(c.Databases), Database{a, save})
		}
		url, save = "", true
		return nil
	})
}
