package procstat

import (
	"encoding/binary"
	"fmt"
	"testing"
)

func TestArgumentsAsMacOSTellsThem(t *testing.T) {
	data := append(binary.NativeEndian.AppendUint32(nil, 3), "/bin/sh\x00\x00\x00sh\x00\x00-c\x00A=1\x00\x00ptr_munge=\x00"...)
	arguments, environment := splitArguments(data)
	if got, want := fmt.Sprintf("%q %q", arguments, environment), `["sh" "" "-c"] ["A=1"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
