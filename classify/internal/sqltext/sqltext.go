// Package sqltext finds the destructive statements in SQL.
package sqltext

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Kind is what a statement does.
type Kind uint8

// The kinds.
const (
	// Drop removes or empties a database, table or column.
	Drop Kind = iota
	// EveryRow is a DELETE or UPDATE that no condition limits.
	EveryRow
	// Include makes the client read the file named by Text.
	Include
	// Shell makes the client run Text in a shell.
	Shell
	// Change is any other statement that writes.
	Change
)

// Unknown is the word that stands in SQL text for a part that is not known.
const Unknown = "unknown_"

// Statement is one statement of interest.
type Statement struct {
	Kind Kind
	Text string
}

// Scan returns the statements of interest, in order. With mysql, # starts a
// comment and a backslash escapes a quote.
func Scan(text string, mysql bool) []Statement {
	s := scanner{text: text, mysql: mysql}
	for s.text != "" {
		s.token()
	}
	s.end()
	return s.found
}

type scanner struct {
	text  string
	mysql bool
	// words holds the current statement, in lower case but for quoted text.
	words []string
	found []Statement
}

func (s *scanner) skipPast(start int, closer string) string {
	body, rest, _ := strings.Cut(s.text[start:], closer)
	s.text = rest
	return body
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func (s *scanner) token() {
	switch c := s.text[0]; {
	case c == ';':
		s.text = s.text[1:]
		s.end()
	case c <= ' ':
		s.text = s.text[1:]
	case strings.HasPrefix(s.text, "--"), c == '#' && s.mysql:
		s.skipPast(1, "\n")
	case strings.HasPrefix(s.text, "/*!"):
		// MySQL runs what is in such a comment.
		s.text = strings.TrimLeft(s.text[3:], "0123456789")
	case strings.HasPrefix(s.text, "/*"):
		s.skipPast(2, "*/")
	case strings.HasPrefix(s.text, "*/"):
		s.text = s.text[2:]
	case c == '\'' || c == '"' || c == '`':
		s.quoted(c)
	case c == '$' && s.dollarQuoted():
	case c == '\\' ||
		len(s.words) == 0 &&
			(c == '.' || s.mysql && wild.OneOf(strings.ToLower(s.text[:min(8, len(s.text))]), "source?*", "system?*")):
		s.meta()
	default:
		n := 1
		for isWordByte(c) && n < len(s.text) && isWordByte(s.text[n]) {
			n++
		}
		s.words = append(s.words, strings.ToLower(s.text[:n]))
		s.text = s.text[n:]
	}
}

func (s *scanner) quoted(quote byte) {
	n := 1
	for ; n < len(s.text) && s.text[n] != quote; n++ {
		if s.text[n] == '\\' && s.mysql {
			n++
		}
	}
	n = min(n+1, len(s.text))
	if len(s.words) > 0 && wild.OneOf(s.words[len(s.words)-1], "execute", "exec", "immediate") {
		s.found = append(s.found, Scan(strings.Trim(s.text[:n], string(quote)), s.mysql)...)
	}
	s.words = append(s.words, s.text[:n])
	s.text = s.text[n:]
}

// dollarQuoted reads $tag$…$tag$, which is code that runs now after DO.
func (s *scanner) dollarQuoted() bool {
	n := 1
	for n < len(s.text) && isWordByte(s.text[n]) {
		n++
	}
	if n == len(s.text) || s.text[n] != '$' {
		return false
	}
	if body := s.skipPast(n+1, s.text[:n+1]); len(s.words) > 0 && s.words[0] == "do" {
		s.found = append(s.found, Scan(body, false)...)
	}
	s.words = append(s.words, "''")
	return true
}

// meta reads a command of the client's own.
func (s *scanner) meta() {
	s.end()
	line := s.skipPast(0, "\n")
	command, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	switch strings.ToLower(command) {
	case `\i`, `\ir`, `\include`, `\.`, ".read", "source":
		s.found = append(s.found, Statement{Include, strings.Trim(rest, `'";`)})
	case `\!`, ".shell", ".system", "system":
		s.found = append(s.found, Statement{Shell, rest})
	}
}

// end judges the current statement.
func (s *scanner) end() {
	words := s.words
	s.words = nil
	if len(words) == 0 || words[0] == "explain" && !slices.Contains(words, "analyze") {
		return
	}
	add := func(kind Kind) {
		s.found = append(s.found, Statement{kind, strings.Join(words[:min(len(words), 40)], " ")})
	}
	if wild.OneOf(words[0], "create", "grant", "revoke") {
		add(Change)
		return
	}
	for i, word := range words[:len(words)-1] {
		before, next := "", words[i+1]
		if i > 0 {
			before = words[i-1]
		}
		starts := i == 0 || wild.OneOf(before, "begin", "then", "else", "loop", "go", "analyze")
		switch {
		case word == "drop" &&
			starts &&
			wild.OneOf(next, "table", "database", "schema", "owned", "tablespace", "keyspace", "user", "role",
				"extension", "materialized", "index", "view", "type", "sequence", "function", "trigger"),
			word == "drop" &&
				words[0] == "alter" &&
				!wild.OneOf(next, "constraint", "default", "not", "index", "key", "primary", "foreign", "check",
					"identity", "expression"),
			word == "truncate" && starts && next != "(":
			add(Drop)
			return
		case (word == "delete" || word == "update") &&
			(starts || words[0] == "with" && wild.OneOf(before, "(", ")")) &&
			!limited(words[i:]):
			add(EveryRow)
			return
		}
	}
	writes := wild.Set{"insert", "update", "delete", "merge", "alter", "drop", "replace", "rename"}
	if writes.Has(words[0]) ||
		words[0] == "with" && slices.ContainsFunc(words, wild.Set{"insert", "set", "delete"}.Has) {
		add(Change)
	}
}

// limited reports whether a DELETE or UPDATE has a condition that can be false.
func limited(words []string) bool {
	depth := 0
	for i, word := range words {
		switch word {
		case "(":
			depth++
		case ")":
			depth--
			if depth < 0 {
				return false
			}
		case "where":
			if depth == 0 {
				return !alwaysTrue(words[i+1:], 0)
			}
		case "limit", "join":
			if depth == 0 && !slices.Contains(words[i:], "where") {
				return true
			}
		}
	}
	return false
}

func alwaysTrue(words []string, nesting int) bool {
	if nesting > 32 {
		return false
	}
	if parts := splitAt(words, "or"); len(parts) > 1 {
		return slices.ContainsFunc(parts, func(p []string) bool { return alwaysTrue(p, nesting+1) })
	}
	parts := splitAt(words, "and")
	if len(parts) > 1 {
		return !slices.ContainsFunc(parts, func(p []string) bool { return !alwaysTrue(p, nesting+1) })
	}
	words = parts[0]
	if n := len(words); n > 2 && words[0] == "(" && words[n-1] == ")" {
		return alwaysTrue(words[1:n-1], nesting+1)
	}
	if len(words) == 3 && words[1] == "=" {
		return words[0] == words[2] && words[0] != Unknown
	}
	return len(words) < 6 &&
		wild.OneOf(strings.Join(words, ""), "true", "1", "notfalse", "1>0", "0<1", "2>1", "1<2", "1<>0", "1!=0", "id>0",
			"id>=0", "idisnotnull", "*like'%'")
}

// splitAt splits a condition at an operator outside parentheses, and drops
// whatever follows the condition.
func splitAt(words []string, operator string) [][]string {
	var parts [][]string
	depth, start := 0, 0
	for i, word := range words {
		switch {
		case word == "(":
			depth++
		case word == ")" && depth > 0:
			depth--
		case depth == 0 && word == operator:
			parts = append(parts, words[start:i])
			start = i + 1
		case depth == 0 && wild.OneOf(word, ")", "returning", "order"):
			return append(parts, words[start:i])
		}
	}
	return append(parts, words[start:])
}
