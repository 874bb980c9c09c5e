package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Audit says what the log holds, and where it is sent.
type Audit struct {
	AllCommands bool
	Journald    bool
	// Syslog is [LocalSyslog], a URL, or empty.
	Syslog       string
	OTLPEndpoint string
	OTLPHeaders  map[string]string
}

// LocalSyslog stands for this machine's own.
const LocalSyslog = "local"

var auditSettings = []setting{
	{"audit.all_commands", func(c *Config, v value) error { return v.boolean(&c.Audit.AllCommands) },
		func(_, a *Config) bool { return a.Audit.AllCommands }},
	{"audit.export.journald", func(c *Config, v value) error { return v.boolean(&c.Audit.Journald) }, nil},
	{"audit.export.syslog", applySyslog, nil},
	{"audit.export.otlp.endpoint", func(c *Config, v value) error {
		return v.address(&c.Audit.OTLPEndpoint, "http", "https")
	}, nil},
	{"audit.export.otlp.headers", applyHeaders, nil},
}

func applySyslog(c *Config, v value) error {
	var isOn bool
	if v.boolean(&isOn) != nil {
		return v.address(&c.Audit.Syslog, "tcp", "udp")
	}
	c.Audit.Syslog = map[bool]string{true: LocalSyslog}[isOn]
	return nil
}

func (v value) address(into *string, schemes ...string) error {
	if u, err := url.Parse(v.Value); err != nil || u.Host == "" || !slices.Contains(schemes, u.Scheme) {
		return fmt.Errorf("an address must start with %s:// or %s://", schemes[0], schemes[1])
	}
	*into = v.Value
	return nil
}

func applyHeaders(c *Config, v value) error {
	if v.Kind != yaml.MappingNode {
		return errors.New("it must be a set of `Name: value` lines")
	}
	c.Audit.OTLPHeaders = map[string]string{}
	for k, field := range pairs(v.Node) {
		var text string
		if err := (value{Node: field}).text(&text); err != nil {
			return fmt.Errorf("at line %d: %w", k.Line, err)
		}
		c.Audit.OTLPHeaders[k.Value] = text
	}
	return nil
}
