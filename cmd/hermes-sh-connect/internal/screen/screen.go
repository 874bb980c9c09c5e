// Package screen is the full-screen review of a session, and the overview of all. It only shows: each undo and each
// answer is given by running hermes-sh, which previews and asks as it always does.
package screen

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

type screen struct {
	app           *tview.Application
	hermes        string
	guard         *guard.Guard
	heading, keys *tview.TextView
	body          *tview.Pages
	list          *list
	wanted        wanted
	content       content
	// hasOverview says that leaving a session goes back to that.
	hasOverview bool
	// opened is the row whose details are shown, or nil.
	opened *review.Row
	// search is the text that rows must hold, and isTyping says that keys go to it.
	search   string
	isTyping bool
	// err ends the view.
	err error
}

// Overview shows the sessions that are running or have not been reviewed. Hermes is the path of hermes-sh.
func Overview(hermes string) error { return Review(hermes, "") }

// Review shows the session with an id.
func Review(hermes, id string) error {
	tview.Styles = tview.Theme{} // The terminal's own colours.
	s := &screen{
		app:         tview.NewApplication(),
		hermes:      hermes,
		guard:       guard.New(cmdline.Flags{}, nil),
		heading:     tview.NewTextView().SetDynamicColors(true).SetWrap(false),
		keys:        tview.NewTextView().SetDynamicColors(true).SetWrap(false),
		body:        tview.NewPages(),
		list:        &list{Box: tview.NewBox()},
		wanted:      wanted{id: id},
		hasOverview: id == "",
	}
	s.body.AddPage("list", s.list, true, true)
	if s.reload(); s.err != nil {
		return s.err
	}
	layout := tview.NewFlex().SetDirection(tview.FlexRow).
		AddItem(s.heading, 2, 0, false).AddItem(s.body, 0, 1, true).AddItem(s.keys, 1, 0, false)
	go s.follow()
	err := s.app.SetRoot(layout, true).SetInputCapture(s.press).Run()
	return errors.Join(err, s.err, s.markReviewed())
}

func (s *screen) markReviewed() error {
	if s.content.session == nil {
		return nil
	}
	return s.guard.MarkReviewed(s.content.session)
}

// show takes what has been read. Details that are open stay as they are.
func (s *screen) show(c content, err error) {
	if s.err = err; err != nil {
		s.app.Stop()
		return
	}
	s.content = c
	s.showRows()
	s.showKeys()
}

func (s *screen) showRows() {
	title, below := s.content.view.Heading()
	sections := s.content.sections
	if s.search != "" {
		below, sections = fmt.Sprintf("only the rows with %q; Esc shows all", s.search), matching(sections, s.search)
	}
	s.heading.SetText("[::b]" + tview.Escape(title) + "[::-]\n" + tview.Escape(below))
	s.list.show(sections)
}

// goToSession leaves one view for that of a session, or with "", for the overview.
func (s *screen) goToSession(id string) {
	err := s.markReviewed()
	s.wanted, s.search = wanted{id: id}, ""
	s.list.clear()
	if s.reload(); err != nil {
		s.show(s.content, err)
	}
}

// current returns the row that a key acts on, which may be nil.
func (s *screen) current() *review.Row {
	if s.opened != nil {
		return s.opened
	}
	return s.list.selected()
}

func (s *screen) showKeys() {
	row := s.current()
	switch {
	case s.isTyping:
		s.keys.SetText("[::r] /" + tview.Escape(s.search) + "_ [::-]  Enter keep  Esc clear")
	case s.wanted.id == "" && row != nil && row.Request != "":
		s.keys.SetText("[::r] Enter open  a approve  d deny  / search  q quit [::-]")
	case s.wanted.id == "":
		s.keys.SetText("[::r] ↑↓ move  Enter open  x mark as reviewed  / search  q quit [::-]")
	default:
		s.showKeysOfSession(row)
	}
}

func (s *screen) showKeysOfSession(row *review.Row) {
	text := "Tab section  Enter open  / search"
	if s.opened != nil {
		text = "↑↓ scroll  Esc back"
	}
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
	leave := "quit"
	if s.hasOverview {
		leave = "back"
	}
	s.keys.SetText("[::r] " + text + "  U undo all  r redo  q " + leave + " [::-]")
}

func (s *screen) press(key *tcell.EventKey) *tcell.EventKey {
	defer s.showKeys()
	row := s.current()
	switch letter, isEscape := key.Rune(), key.Key() == tcell.KeyEscape; {
	case key.Key() == tcell.KeyCtrlC:
		s.app.Stop()
	case s.isTyping:
		s.typeSearch(key)
	case s.opened != nil && (isEscape || key.Key() == tcell.KeyEnter || letter == 'q'):
		s.close()
	case s.opened == nil && letter == '/':
		s.isTyping = true
	case isEscape && s.search != "":
		s.typeSearch(key)
	case (isEscape || letter == 'q') && s.hasOverview && s.wanted.id != "":
		s.goToSession("")
	case letter == 'q':
		s.app.Stop()
	case letter == 'a' && row != nil && row.Request != "":
		s.run("approvals", "approve", row.Request)
	case letter == 'd' && row != nil && row.Request != "":
		s.run("approvals", "deny", row.Request)
	case s.wanted.id == "":
		s.pressInOverview(key, row)
	default:
		return s.pressInSession(key, row)
	}
	return nil
}

func (s *screen) pressInOverview(key *tcell.EventKey, row *review.Row) {
	switch {
	case row == nil || row.Session == "":
		s.list.move(key)
	case key.Key() == tcell.KeyEnter:
		s.goToSession(row.Session)
	case key.Rune() == 'x':
		session, err := s.guard.Journal().Timeline(row.Session)
		if err == nil {
			err = s.guard.MarkReviewed(session)
		}
		if s.reload(); err != nil {
			s.show(s.content, err)
		}
	default:
		s.list.move(key)
	}
}

func (s *screen) pressInSession(key *tcell.EventKey, row *review.Row) *tcell.EventKey {
	switch letter := key.Rune(); {
	case letter == 'U':
		s.run("undo", "--session", s.wanted.id)
	case letter == 'f':
		s.wanted.isFull = !s.wanted.isFull
		s.reload()
	case letter == 'S' && len(s.content.report.Processes) > 0:
		s.run("sessions", "stop", s.wanted.id)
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
		s.run("undo", "--session", s.wanted.id, "--", row.Path)
	case letter == 'm' && len(row.Changes) > 0 && row.Command != nil:
		s.run("undo", "--merge", row.Command.ID)
	case letter == 'm' && len(row.Changes) > 0:
		s.run("undo", "--merge", "--session", s.wanted.id, "--", row.Path)
	case letter == 's' && row.Command != nil:
		s.run("undo", "--since", row.Command.ID)
	case s.opened != nil:
		return key
	default:
		s.list.move(key)
	}
	return nil
}

func (s *screen) open(row *review.Row) {
	s.opened = row
	view := tview.NewTextView().SetDynamicColors(true).SetWordWrap(true).SetText(details(s.content.report, row))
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
	s.show(s.read(s.wanted))
}
