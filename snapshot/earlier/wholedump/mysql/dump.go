package mysql

import (
	"bytes"
	"io"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// sections has how the dump's comments begin that name what follows, and what that is called in a summary.
var sections = [][2]string{
	{"-- Table structure for table ", ""},
	{"-- Dumping data for table ", ""},
	{"-- Sequence structure for ", "sequence "},
	{"-- Final view structure for view ", "view "},
	{"-- Temporary table structure for view ", ignored},
	{"-- Temporary view structure for view ", ignored},
	{"-- Dumping routines for database ", "routines of "},
	{"-- Dumping events for database ", "events of "},
	{"-- Current Database: ", ignored},
}

const ignored = "\x00"

// noise is what says nothing of the database, or differs between two dumps of it.
var noise = wild.Set{
	"", "--*", "/*!????? SET *", "/*M!* SET *", "SET *", "set autocommit*", "commit;", "COMMIT;", "DELIMITER *",
}

func summarize(dump io.Reader, s *resource.Summary) error {
	name, inColumns := ignored, false
	var rows resource.Part
	addRows := func() {
		if rows.Count > 0 {
			s.Update(name, func(p *resource.Part) { p.Count, p.Sum = p.Count+rows.Count, p.Sum+rows.Sum })
		}
		rows = resource.Part{}
	}
	lines := tool.Lines(dump)
	for lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte("INSERT INTO `")) && !strings.Contains(name, " of ") {
			rows.Count++
			rows.Add(lines.Bytes())
			continue
		}
		addRows()
		line := lines.Text()
		for _, section := range sections {
			if quoted, isIt := strings.CutPrefix(line, section[0]); isIt {
				name = section[1] + strings.Trim(quoted, "`'")
			}
		}
		if strings.HasPrefix(name, ignored) || noise.Has(line) {
			continue
		}
		s.Update(name, func(p *resource.Part) {
			p.Sum *= 31 // The order of a definition's lines matters.
			p.Add(lines.Bytes())
			if column, isOne := strings.CutPrefix(line, "  `"); isOne && inColumns {
				column, _, _ = strings.Cut(column, "` ")
				p.Columns = append(p.Columns, column)
			} else if inColumns = strings.HasPrefix(line, "CREATE TABLE "); inColumns {
				p.Unit = "row"
			}
		})
	}
	addRows()
	return lines.Err()
}
