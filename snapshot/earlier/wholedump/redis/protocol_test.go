package redis

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
)

func TestAnyBytesAreReadBackAsTheyWereWritten(t *testing.T) {
	words := []string{"RESTORE", "", "ends in\r\n", "\x00\xff", "$3\r\n*1"}
	var wire bytes.Buffer
	if err := writeCommand(&wire, words...); err != nil {
		t.Fatal(err)
	}
	got, err := readReply(bufio.NewReader(&wire))
	if err != nil || len(got.list) != len(words) {
		t.Fatalf("read %+v, %v", got, err)
	}
	for i, word := range words {
		if got.list[i].text != word {
			t.Errorf("read %q, want %q", got.list[i].text, word)
		}
	}
}

func TestABadReplyNamesItsCause(t *testing.T) {
	for wire, want := range map[string]string{
		"-NOAUTH Authentication required.\r\n": "NOAUTH",
		"HTTP/1.1 400 Bad Request\r\n":         "no Redis server",
		"$10\r\nshort":                         "EOF",
		"*2\r\n:1\r\n":                         "EOF",
	} {
		if _, err := readReply(bufio.NewReader(strings.NewReader(wire))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", wire, err, want)
		}
	}
}
