package mysql

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// summaryOf summarizes the dump of one table.
func summaryOf(t *testing.T, columns []string, rows ...string) (s resource.Summary) {
	t.Helper()
	lines := []string{"/*!40101 SET NAMES utf8mb4 */;", "-- Table structure for table `users`", "CREATE TABLE `users` ("}
	for _, column := range columns {
		lines = append(lines, "  `"+column+"` text,")
	}
	lines = append(lines, ") ENGINE=InnoDB;", "-- Dumping data for table `users`")
	for _, row := range rows {
		lines = append(lines, "INSERT INTO `users` VALUES ("+row+");")
	}
	lines = append(lines, "-- Dump completed on "+time.Now().String())
	if err := summarize(strings.NewReader(strings.Join(lines, "\n")), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatChangedBetweenTwoDumps(t *testing.T) {
	both := []string{"id", "nick"}
	before := summaryOf(t, both, "1,'a'", "2,'b'")
	for want, after := range map[string]resource.Summary{
		"[]":                           summaryOf(t, both, "2,'b'", "1,'a'"),
		"[users: 2 rows to 1]":         summaryOf(t, both, "1,'a'"),
		"[users: column nick dropped]": summaryOf(t, []string{"id"}, "1", "2"),
	} {
		if got := fmt.Sprint(resource.Compare(before, after, time.Now())); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if before.IsSameAs(summaryOf(t, both, "1,'edited'", "2,'b'")) {
		t.Error("an edited row was not noticed")
	}
}
