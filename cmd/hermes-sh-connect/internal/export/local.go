package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/syslog"
	"net"
	"net/url"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// This file has the two logs that a machine keeps itself.

const (
	name = "hermes-sh"
	// timeout is for one batch.
	timeout = 15 * time.Second
)

func summary(r audit.Record) string {
	return fmt.Sprintf("%s by %s: %s", r.Verdict, r.By, display.Line(r.Command, 500))
}

// within returns a record as JSON of at most some bytes.
// A longer one loses its findings, and then the ends of its texts.
func within(r audit.Record, most int) ([]byte, error) {
	line, err := json.Marshal(r)
	for keep := 2000; err == nil && len(line) > most && keep > 10; keep /= 2 {
		r.Findings = nil
		for _, text := range []*string{&r.Command, &r.Reason, &r.Dir, &r.Project} {
			*text = display.Line(*text, keep)
		}
		line, err = json.Marshal(r)
	}
	return line, err
}

func priorityOf(r audit.Record) syslog.Priority {
	if r.Verdict == audit.Allowed {
		return syslog.LOG_INFO
	}
	return syslog.LOG_WARNING
}

// toJournald speaks the native protocol: a datagram of NAME=value lines for each entry.
func toJournald(_ config.Audit, records []audit.Record) error {
	conn, err := net.Dial("unixgram", "/run/systemd/journal/socket")
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.SetDeadline(time.Now().Add(timeout))
	for i := 0; err == nil && i < len(records); i++ {
		r := records[i]
		var line []byte
		if line, err = within(r, 64<<10); err != nil {
			break
		}
		entry := fmt.Sprintf("MESSAGE=%s\nPRIORITY=%d\nSYSLOG_IDENTIFIER=%s\nHERMES_RECORD=%s\n",
			summary(r), priorityOf(r), name, line)
		searchable := map[string]string{
			"ID":      r.ID,
			"USER":    r.User,
			"AGENT":   r.Agent,
			"SESSION": r.Session,
			"VERDICT": string(r.Verdict),
		}
		for key, value := range searchable {
			entry += "HERMES_" + key + "=" + display.Line(value, 200) + "\n"
		}
		_, err = conn.Write([]byte(entry))
	}
	return err
}

// longestSyslogLine leaves room for the header in rsyslog's default of 8 KiB.
const longestSyslogLine = 7800

func toSyslog(c config.Audit, records []audit.Record) error {
	var network, address string
	if c.Syslog != config.LocalSyslog {
		u, err := url.Parse(c.Syslog)
		if err != nil {
			return err
		}
		network, address = u.Scheme, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "514"))
	}
	w, err := syslog.Dial(network, address, syslog.LOG_AUTHPRIV, name)
	if err != nil {
		return err
	}
	for i := 0; err == nil && i < len(records); i++ {
		write := w.Info
		if priorityOf(records[i]) == syslog.LOG_WARNING {
			write = w.Warning
		}
		var line []byte
		if line, err = within(records[i], longestSyslogLine); err == nil {
			err = write(string(line))
		}
	}
	return errors.Join(err, w.Close())
}
