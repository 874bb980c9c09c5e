package prompt

import (
	"strings"
	"unicode/utf8"
)

// lineEditor gathers typed text, and leaves out escape sequences and pastes.
type lineEditor struct {
	text    string
	escape  string
	pasting bool
}

func (e *lineEditor) feed(keys []byte) (entered, cancelled bool) {
	for i, c := range keys {
		switch {
		case c == 0x1b && i == len(keys)-1 && len(keys) == 1 && !e.pasting:
			return false, true
		case c == 0x1b:
			e.escape = "\x1b"
		case e.escape != "":
			e.escape += string(rune(c))
			if len(e.escape) == 2 && c != '[' && c != 'O' || len(e.escape) > 2 && c >= '@' {
				e.pasting, e.escape = e.escape == "\x1b[200~" || e.pasting && e.escape != "\x1b[201~", ""
			}
		case e.pasting:
		case c == 0x03 || c == 0x04:
			return false, true
		case c == '\r' || c == '\n':
			// More after Enter in the same burst is a paste that was not bracketed.
			if strings.Trim(string(keys[i:]), "\r\n") == "" {
				return true, false
			}
			e.text = "(pasted)"
		case c == 0x7f || c == '\b':
			_, size := utf8.DecodeLastRuneInString(e.text)
			e.text = e.text[:len(e.text)-size]
		case c == 0x15:
			e.text = ""
		case c >= ' ' && len(e.text) < 500:
			e.text += string(keys[i : i+1])
		}
	}
	return false, false
}
