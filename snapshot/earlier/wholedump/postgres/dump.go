package postgres

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// reader follows a plain dump line by line.
type reader struct {
	// kind and name are those of the object at hand, as pg_dump's comment has them.
	kind, name string
	// inData says that the lines are rows.
	inData bool
}

// next takes a line, and reports whether it is a row.
func (r *reader) next(line []byte) (isRow bool) {
	switch {
	case r.inData:
		r.inData = string(line) != `\.`
		return r.inData
	case r.kind == "TABLE DATA" && bytes.HasPrefix(line, []byte("COPY ")):
		r.inData = true
	case bytes.HasPrefix(line, []byte("-- Name: ")), bytes.HasPrefix(line, []byte("-- Data for Name: ")):
		_, rest, _ := strings.Cut(string(line), "Name: ")
		name, rest, _ := strings.Cut(rest, "; Type: ")
		kind, rest, _ := strings.Cut(rest, "; Schema: ")
		schema, _, _ := strings.Cut(rest, ";")
		if r.kind, r.name = kind, name; schema != "public" && schema != "-" {
			r.name = schema + "." + name
		}
	}
	return false
}

// isOthers reports what is no part of the database for its owner, who may not be allowed to restore it.
func (r *reader) isOthers() bool {
	return r.kind == "COMMENT" && strings.HasPrefix(r.name, "EXTENSION ") ||
		r.name == "SCHEMA public" || r.kind == "SCHEMA" && r.name == "public"
}

// noise is what differs between two dumps of one database.
var noise = wild.Set{"", "--*", "?restrict *", "?unrestrict *", "SET default_table*"}

// casts are what the server moves about when it reads an expression of its own back.
var casts = strings.NewReplacer("::text[]", "", "::text", "", "(", "", ")", "")

var majorKinds = wild.Set{
	"VIEW", "MATERIALIZED VIEW", "FUNCTION", "PROCEDURE", "TYPE", "SCHEMA", "EXTENSION", "BLOB*", "LARGE OBJECT*",
}

func summarize(dump io.Reader, s *resource.Summary) error {
	var r reader
	var rows resource.Part
	lines := tool.Lines(dump)
	for lines.Scan() {
		wasData := r.inData
		if r.next(lines.Bytes()) {
			rows.Count++
			rows.Add(lines.Bytes())
			continue
		}
		switch line := lines.Text(); {
		case wasData:
			s.Update(r.name, func(p *resource.Part) { p.Count, p.Sum = rows.Count, p.Sum+rows.Sum })
			rows = resource.Part{}
		case r.inData:
			s.Update(r.name, func(p *resource.Part) { p.Unit, p.Columns = "row", columnsOf(line) })
		case r.kind != "" && !r.isOthers() && !noise.Has(line):
			r.addDefinition(s, line)
		}
	}
	return lines.Err()
}

func (r *reader) addDefinition(s *resource.Summary, line string) {
	name := r.name
	if r.kind != "TABLE" {
		name = strings.ToLower(strings.TrimSuffix(r.kind, " SET")) + " " + name
	}
	if r.kind != "FUNCTION" && r.kind != "PROCEDURE" {
		line = casts.Replace(line)
	}
	s.Update(name, func(p *resource.Part) {
		p.IsMinor = r.kind != "TABLE" && !majorKinds.Has(r.kind)
		p.Sum *= 31 // The order of a definition's lines matters.
		p.Add([]byte(line))
	})
}

// columnsOf reads `COPY public.users (id, "Name") FROM stdin;`.
func columnsOf(line string) []string {
	_, list, _ := strings.Cut(line, " (")
	return strings.FieldsFunc(strings.ReplaceAll(strings.TrimSuffix(list, ") FROM stdin;"), `"`, ""),
		func(r rune) bool { return r == ',' || r == ' ' })
}

//go:embed empty.sql
var emptyDatabase string

// lockPatience is how long a restore waits for another client's transaction.
const lockPatience = "10s"

// writeScript writes what psql is given. Nothing takes effect without its last line.
func writeScript(w io.Writer, dump io.Reader, want resource.Summary) error {
	var extensions []string
	for name := range want.Parts {
		if extension, isOne := strings.CutPrefix(name, "extension "); isOne {
			extensions = append(extensions, strconv.Quote(extension))
		}
	}
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	fmt.Fprintf(
		out, "BEGIN;\nSET client_min_messages = error;\nSET lock_timeout = '%s';\nSET hermes.extensions = %s;\n%s",
		lockPatience, literal("{"+strings.Join(extensions, ",")+"}"), emptyDatabase)
	var r reader
	lines := tool.Lines(dump)
	for lines.Scan() {
		line := lines.Bytes()
		switch isRow := r.next(line); {
		case isRow:
		case r.isOthers() && r.kind == "COMMENT" && bytes.HasPrefix(line, []byte("COMMENT ON ")) &&
			bytes.HasSuffix(line, []byte(";")):
			continue
		case r.kind == "BLOBS" && wild.OneOf(string(line), "BEGIN;", "COMMIT;"):
			continue
		case r.kind == "SCHEMA":
			line = bytes.Replace(line, []byte("CREATE SCHEMA "), []byte("CREATE SCHEMA IF NOT EXISTS "), 1)
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
		_ = out.WriteByte('\n')
	}
	if lines.Err() != nil {
		return lines.Err()
	}
	fmt.Fprintln(out, "COMMIT;")
	return out.Flush()
}
