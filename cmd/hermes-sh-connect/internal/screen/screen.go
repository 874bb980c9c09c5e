// Package screen is the full-screen review of a session. It only shows: each undo and each
// answer is given by running hermes-sh, which previews and asks as it always does.
package screen

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

type screen struct {
	app           *tview.Application
	hermes, id    string
	guard         *guard.Guard
	report        *review.Report
	heading, keys *tview.TextView
	body          *tview.Pages
	list          *list
	// opened is the row whose details are shown, or nil.
	opened *review.Row
	// isFull is as in the report.
	isFull bool
	// err ends the view.
	err error
}

// Review shows the session with an id. Hermes is the path of hermes-sh.
func Review(hermes, id string) error {
	tview.Styles = tview.Theme{} // The terminal's own colours.
	s := &screen{
		app:     tview.NewApplication(),
		hermes:  hermes,
		id:      id,
		guard:   guard.New(cmdline.Flags{}, nil),
		heading: tview.NewTextView().SetDynamicColors(true).SetWrap(false),
		keys:    tview.NewTextView().SetDynamicColors(true).SetWrap(false),
		body:    tview.NewPages(),
		list:    &list{Box: tview.NewBox()},
	}
	if err := s.load(); err != nil {
		return err
	}
	s.body.AddPage("list", s.list, true, true)
	layout := tview.NewFlex().SetDirection(tview.FlexRow).
		AddItem(s.heading, 2, 0, false).AddItem(s.body, 0, 1, true).AddItem(s.keys, 1, 0, false)
	s.showKeys()
	if err := s.app.SetRoot(layout, true).SetInputCapture(s.press).Run(); err != nil {
		return err
	}
	return s.err
}

func (s *screen) load() error {
	sources := s.guard.ReviewSources()
	session, err := s.guard.Journal().Load(s.id)
	if err != nil {
		return err
	}
	if s.report, err = review.Of(session, sources); err != nil {
		return err
	}
	s.report.IsFull = s.isFull
	s.report.FindProcesses()
	title, counts := s.report.Heading()
	s.heading.SetText("[::b]" + tview.Escape(title) + "[::-]\n" + tview.Escape(counts))
	s.list.show(s.report.Sections())
	return nil
}

// current returns the row that a key acts on, which may be nil.
func (s *screen) current() *review.Row {
	if s.opened != nil {
		return s.opened
	}
	return s.list.selected()
}

func (s *screen) showKeys() {
	text := "↑↓ move  Tab section  Enter open"
	if s.opened != nil {
		text = "↑↓ scroll  Esc back"
	}
	row := s.current()
	if s.opened == nil && row != nil && (len(row.Changes) > 0 || row.Prompt != nil || row.Request != "") {
		text = "Enter open" // The rest would not fit in 80 columns.
	}
	switch {
	case row == nil:
	case row.Request != "":
		text += "  a approve  d deny"
	case row.Prompt != nil:
		text += "  u undo prompt  s since"
	case row.IsAboutProcesses:
		text += "  S stop them"
	case len(row.Folded) > 0:
		text += "  f unfold all"
	case len(row.Changes) > 0 && row.Command != nil:
		text += "  u undo command  m merge  s since"
	case len(row.Changes) > 0:
		text += "  u undo file  m merge"
	}
	s.keys.SetText("[::r] " + text + "  U undo all  r redo  q quit [::-]")
}

func (s *screen) press(key *tcell.EventKey) *tcell.EventKey {
	defer s.showKeys()
	row := s.current()
	switch letter := key.Rune(); {
	case s.opened != nil && (key.Key() == tcell.KeyEscape || key.Key() == tcell.KeyEnter || letter == 'q'):
		s.close()
	case letter == 'q':
		s.app.Stop()
	case letter == 'U':
		s.run("undo", "--session", s.id)
	case letter == 'f':
		s.isFull = !s.isFull
		s.reload()
	case letter == 'S' && len(s.report.Processes) > 0:
		s.run("sessions", "stop", s.id)
	case letter == 'r':
		s.run("redo")
	case row == nil:
	case key.Key() == tcell.KeyEnter:
		s.open(row)
	case letter == 'u' && row.Prompt != nil:
		s.run("undo", row.Prompt.ID)
	case letter == 's' && row.Prompt != nil:
		s.run("undo", "--since", row.Prompt.ID)
	case letter == 'u' && len(row.Changes) > 0 && row.Command != nil:
		s.run("undo", row.Command.ID)
	case letter == 'u' && len(row.Changes) > 0:
		s.run("undo", "--session", s.id, "--", row.Path)
	case letter == 'm' && len(row.Changes) > 0 && row.Command != nil:
		s.run("undo", "--merge", row.Command.ID)
	case letter == 'm' && len(row.Changes) > 0:
		s.run("undo", "--merge", "--session", s.id, "--", row.Path)
	case letter == 's' && row.Command != nil:
		s.run("undo", "--since", row.Command.ID)
	case letter == 'a' && row.Request != "":
		s.run("approvals", "approve", row.Request)
	case letter == 'd' && row.Request != "":
		s.run("approvals", "deny", row.Request)
	case s.opened != nil:
		return key
	default:
		s.list.move(key)
	}
	return nil
}

func (s *screen) open(row *review.Row) {
	s.opened = row
	view := tview.NewTextView().SetDynamicColors(true).SetWordWrap(true).SetText(details(s.report, row))
	s.body.AddAndSwitchToPage("details", view, true)
}

func (s *screen) close() {
	s.opened = nil
	s.body.RemovePage("details").SwitchToPage("list")
}

// run gives the terminal to hermes-sh, and reads the session again afterwards.
func (s *screen) run(args ...string) {
	s.app.Suspend(func() {
		// Ctrl-C at its question ends that, and not this view.
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, syscall.SIGINT)
		defer signal.Stop(interrupts)
		fmt.Println("\n$ hermes-sh", display.Text(display.Words(args)))
		cmd := exec.Command(s.hermes, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		if err := cmd.Run(); cmd.ProcessState == nil {
			fmt.Println(err) // Any other failure it has said itself.
		}
		fmt.Print("Press Enter to go back to the review. ")
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n') // The end of input does as well.
	})
	s.reload()
}

func (s *screen) reload() {
	s.close()
	if s.err = s.load(); s.err != nil {
		s.app.Stop()
	}
}
