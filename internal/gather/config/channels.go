package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Service is a chat service that questions can go to.
type Service string

// The services.
const (
	Telegram Service = "telegram"
	Discord  Service = "discord"
	Slack    Service = "slack"
	Ntfy     Service = "ntfy"
)

// Services lists them all.
var Services = []Service{Telegram, Discord, Slack, Ntfy}

// Channel is one entry of approvals.via.
type Channel struct {
	Service                              Service
	Token, AppToken, Chat, Topic, APIURL string
	// Users are the ids of those who may answer.
	Users []string
	// Secrets are the variables that its tokens and its topic came from.
	Secrets []string
	// Fault, if not empty, says why it cannot be used. That stops no command.
	Fault string
}

// channelKey is a key of a channel.
type channelKey struct {
	name string
	// variable is Hermes Agent's for it, after the service's name, or empty.
	variable           string
	isSecret, isNeeded bool
}

func keysOf(service Service) []channelKey {
	if service == Ntfy {
		return []channelKey{{"topic", "", true, true}, {"token", "", true, false}, {"api_url", "", false, false}}
	}
	keys := []channelKey{
		{"token", "_BOT_TOKEN", true, true},
		{"chat", "_HOME_CHANNEL", false, true},
		{"users", "_ALLOWED_USERS", false, true},
		{"api_url", "", false, false},
	}
	if service == Slack {
		keys = append(keys, channelKey{"app_token", "_APP_TOKEN", true, true})
	}
	return keys
}

func applyVia(c *Config, v value) error {
	if strings.HasSuffix(v.file, RCName) {
		return errors.New("one relay serves all projects, so move this to config.yaml")
	}
	if v.Kind != yaml.MappingNode {
		return errors.New("it must map each service, such as telegram, to its settings")
	}
	for k, entry := range pairs(v.Node) {
		service := Service(strings.ToLower(k.Value))
		if !slices.Contains(Services, service) {
			return fmt.Errorf("there is no service %q; they are telegram, discord, slack and ntfy", k.Value)
		}
		c.Via = slices.DeleteFunc(slices.Clone(c.Via), func(earlier Channel) bool { return earlier.Service == service })
		isOn := true
		if entry.Kind != yaml.MappingNode && !isNull(entry) && (value{Node: entry}).boolean(&isOn) != nil {
			return fmt.Errorf("%s must be a set of `key: value` lines, or false", service)
		}
		channel, err := readChannel(service, entry, v.variable)
		if err != nil {
			return fmt.Errorf("%s: %w", service, err)
		}
		if isOn {
			c.Via = append(c.Via, channel)
		}
	}
	return nil
}

func readChannel(service Service, entry *yaml.Node, variable func(string) (string, error)) (Channel, error) {
	keys := keysOf(service)
	given := map[string]string{}
	for k, field := range pairs(entry) {
		name := strings.ToLower(k.Value)
		if !slices.ContainsFunc(keys, func(key channelKey) bool { return key.name == name }) {
			return Channel{}, fmt.Errorf("it has no key %q", k.Value)
		}
		items, err := value{Node: field}.list()
		if err != nil {
			return Channel{}, err
		}
		if !isNull(field) {
			given[name] = strings.Join(items, ",")
		}
	}
	c := Channel{Service: service}
	for _, key := range keys {
		text, isGiven := given[key.name]
		if !isGiven && key.variable != "" {
			text = "${" + strings.ToUpper(string(service)) + key.variable + "}"
		}
		e := expansion{lookup: variable}
		given[key.name] = strings.TrimSpace(e.text(text))
		if key.isSecret {
			c.Secrets = append(c.Secrets, e.used...)
		}
		if c.Fault == "" && (e.unset != nil || key.isNeeded && text == "") {
			c.Fault = fmt.Sprintf("it has no %s; run `hermes-sh init %s`", key.name, service)
			if e.unset != nil {
				c.Fault = fmt.Sprintf("%v, so %s", e.unset, c.Fault)
			}
		}
	}
	c.Token = given["token"]
	c.AppToken = given["app_token"]
	c.Chat = given["chat"]
	c.Topic = given["topic"]
	c.APIURL = strings.TrimSuffix(given["api_url"], "/")
	c.Users = strings.Fields(strings.ReplaceAll(given["users"], ",", " "))
	return c, nil
}

// SaveChannel records a channel under sh. Its secrets go to the private file, and one
// that is empty is left to Hermes Agent's variable.
func (h Home) SaveChannel(c Channel) error {
	values := map[string]string{
		"token":     c.Token,
		"app_token": c.AppToken,
		"chat":      c.Chat,
		"topic":     c.Topic,
		"api_url":   c.APIURL,
	}
	var fields []string
	for _, key := range keysOf(c.Service) {
		text := values[key.name]
		if key.isSecret && text != "" {
			name := strings.ToUpper("HERMES_SH_" + string(c.Service) + "_" + key.name)
			if err := h.SaveSecret(name, text); err != nil {
				return err
			}
			text = "${" + name + "}"
		}
		if key.name == "users" {
			fields = append(fields, "users: ["+quoted(strings.Join(c.Users, ","))+"]")
		} else if text != "" {
			fields = append(fields, key.name+": "+quoted(text))
		}
	}
	return h.edit(func(data []byte) ([]byte, error) {
		return withValue(data, []string{"sh", "approvals", "via", string(c.Service)},
			"{"+strings.Join(fields, ", ")+"}")
	})
}
