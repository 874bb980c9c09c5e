// Package picker is a full-screen grid of switches.
package picker

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"
)

// Cell is the state of one switch.
type Cell string

// The states, as they are drawn. Only On and Off can be changed.
const (
	On     Cell = "[x]"
	Off    Cell = "[ ]"
	Locked Cell = "off"
	Blank  Cell = " - "
)

// Row has a cell for each column, and help that is shown while the cursor is in it.
type Row struct {
	Name, Help string
	Cells      []Cell
}

// Grid is the switches. Its texts must be safe to print.
type Grid struct {
	Title   string
	Columns []string
	Rows    []Row

	row, column int
}

// Edit lets a person change the cells on the terminal of stdin and stdout, and
// reports whether they chose to save.
func (g *Grid) Edit() (save bool, err error) {
	cooked, err := term.MakeRaw(0)
	if err != nil {
		return false, err
	}
	fmt.Print("\x1b[?1049h\x1b[?25l")
	defer func() {
		fmt.Print("\x1b[?25h\x1b[?1049l")
		err = term.Restore(0, cooked)
	}()
	signals := make(chan os.Signal, 1)
	keys := make(chan string)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	defer signal.Stop(signals)
	go readKeys(keys)
	for {
		width, height, _ := term.GetSize(1)
		fmt.Print(g.draw(cmp.Or(width, 80), cmp.Or(height, 24)))
		select {
		case sig := <-signals:
			if sig != syscall.SIGWINCH {
				return false, nil
			}
		case key := <-keys:
			if !g.press(key) {
				return key == "\r" || key == "\n", nil
			}
		}
	}
}

// readKeys sends one key at a time, an escape sequence as its last byte after ESC.
func readKeys(keys chan<- string) {
	defer close(keys)
	for buf := make([]byte, 256); ; {
		n, err := os.Stdin.Read(buf)
		if err != nil {
			return
		}
		for typed := string(buf[:n]); typed != ""; {
			key, size := typed[:1], 1
			if len(typed) > 2 && key == "\x1b" {
				size = min(len(typed), len(typed)-len(strings.TrimLeft(typed[2:], "0123456789;"))+1)
				key += typed[size-1 : size]
			}
			keys <- key
			typed = typed[size:]
		}
	}
}

// press reports whether the editing goes on.
func (g *Grid) press(key string) bool {
	switch cells := g.Rows[g.row].Cells; key {
	case "", "\r", "\n", "q", "\x1b", "\x03", "\x04":
		return false
	case "\x1bA", "k":
		g.row = max(g.row-1, 0)
	case "\x1bB", "j":
		g.row = min(g.row+1, len(g.Rows)-1)
	case "\x1bD", "h":
		g.column = max(g.column-1, 0)
	case "\x1bC", "l", "\t":
		g.column = min(g.column+1, len(g.Columns)-1)
	case " ", "a":
		next := On
		if cells[g.column] == On {
			next = Off
		}
		for i, cell := range cells {
			if (cell == On || cell == Off) && (key == "a" || i == g.column) {
				cells[i] = next
			}
		}
	}
	return true
}

const nameWidth = 13

// draw scrolls both ways to keep the cursor in sight.
func (g *Grid) draw(width, height int) string {
	first, last := 0, 0
	for used := nameWidth; last < len(g.Columns); last++ {
		used += len(g.Columns[last]) + 2
		if used > width && last > g.column {
			break
		}
		for ; used > width && first < last; first++ {
			used -= len(g.Columns[first]) + 2
		}
	}
	fit := func(text string) string { return text[:min(len(text), width)] }
	lines := []string{fit(g.Title), "", fit(strings.Repeat(" ", nameWidth) + strings.Join(g.Columns[first:last], "  "))}
	room := max(height-6, 1)
	top := max(g.row-room+1, 0)
	for r := top; r < min(top+room, len(g.Rows)); r++ {
		line := fmt.Sprintf("%-*s", nameWidth, g.Rows[r].Name)
		for c := first; c < last; c++ {
			cell := string(g.Rows[r].Cells[c])
			if r == g.row && c == g.column {
				cell = "\x1b[7m" + cell + "\x1b[m"
			}
			line += cell + strings.Repeat(" ", max(len(g.Columns[c])-1, 0))
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	lines = append(lines, "", fit(g.Rows[g.row].Help),
		fit("arrows move, space switches, a switches the row, Enter saves, q leaves"))
	return "\x1b[H" + strings.Join(lines, "\x1b[K\r\n") + "\x1b[J"
}
