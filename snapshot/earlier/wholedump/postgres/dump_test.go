package postgres

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// summaryOf summarizes the dump of one table.
func summaryOf(t *testing.T, columns string, rows ...string) (s resource.Summary) {
	t.Helper()
	dump := fmt.Sprintf(`-- Name: users; Type: TABLE; Schema: public; Owner: ann
CREATE TABLE public.users (%[1]s);
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: ann
COPY public.users (%[1]s) FROM stdin;
%[2]s
\.
`, columns, strings.Join(rows, "\n"))
	if err := summarize(strings.NewReader(dump), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatChangedBetweenTwoDumps(t *testing.T) {
	const likeAComment = "-- Name: other; Type: TABLE; Schema: public;\tb"
	before := summaryOf(t, "id, nick", "1\ta", likeAComment)
	for want, after := range map[string]resource.Summary{
		"[]":                           summaryOf(t, "id, nick", likeAComment, "1\ta"),
		"[users: 2 rows to 1]":         summaryOf(t, "id, nick", "1\ta"),
		"[users: column nick dropped]": summaryOf(t, "id", "1", "2"),
	} {
		if got := fmt.Sprint(resource.Compare(before, after, time.Now())); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if before.IsSameAs(summaryOf(t, "id, nick", "1\tedited", likeAComment)) {
		t.Error("an edited row was not noticed")
	}
}
