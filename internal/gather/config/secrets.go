package config

import "errors"

// Secrets are the settings of that name.
type Secrets struct {
	// Show has the names of the variables that a model may see.
	Show []string
	// Files hold more secrets. They are paths or globs, from the project's root.
	Files []string
}

var secretSettings = []setting{
	{"secrets.show", func(c *Config, v value) error {
		return errors.Join(v.addTo(&c.Secrets.Show), variableNames(c.Secrets.Show...))
	}, nil},
	{"secrets.files", func(c *Config, v value) error { return v.addTo(&c.Secrets.Files) }, always},
}
