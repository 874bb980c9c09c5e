// Package review sums up a session for the person who comes back to it.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/keystores"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Report is what a session did. Its JSON is what `review --json` prints.
type Report struct {
	Session string    `json:"session"`
	Agent   string    `json:"agent"`
	Project string    `json:"project"`
	Start   time.Time `json:"start"`
	// End is zero while the session is running.
	End time.Time `json:"end,omitzero"`
	// Prompts are what the person asked, where the agent's hook has told of that.
	Prompts  []journal.Prompt `json:"prompts"`
	Commands []*Command       `json:"commands"`
	Commits  []Commit         `json:"commits"`
	// Changes is the net effect.
	Changes []journal.Change `json:"changes"`
	// AgentsFiles are those that the agent made for itself. They are not among the changes.
	AgentsFiles []journal.Change `json:"agents_own_files,omitempty"`
	// Unheard has a sentence for each run in which the agent did not call its hook.
	Unheard []string `json:"without_hook,omitempty"`
	// Unseen is what something else changed in the project while the session ran, such as a container or an editor.
	Unseen []journal.Change `json:"changed_by_something_else,omitempty"`
	// Shared are the files that another session changed too, while this one ran.
	Shared []SharedFile `json:"shared_files,omitempty"`
	// NotCovered says in words what the journal could not see.
	NotCovered []string `json:"not_covered,omitempty"`

	// Resources has each database and the like that the session met, with the net effect on it.
	Resources []resource.Report `json:"resources,omitempty"`
	// Connections are those to other machines.
	Connections []journal.Connection `json:"connections,omitempty"`

	// Hosts are those that its sandbox connected to, or tried to.
	Hosts []Host `json:"hosts,omitempty"`

	// Processes are those that it started, and that still run.
	Processes []processes.Process `json:"processes,omitempty"`

	// Waiting are the session's requests that no one has answered.
	Waiting []prompt.Request `json:"waiting,omitempty"`

	// IsFull has the rows show each command whole, and the agent's housekeeping one by one.
	IsFull bool `json:"-"`

	// changesByCommand has git's own files too.
	changesByCommand map[string][]journal.Change
	// isUndone has the paths of which each change has been taken back.
	isUndone  map[string]bool
	standings map[string]journal.Standing
	// writtenUnseen is what something else did to resources.
	writtenUnseen []resource.Report
	// heldIn has the step that first saved each path of the commands that no gate saw.
	heldIn map[string]checkpoint.Step
	// finder knows the secrets that must not show, and holders the files that they are taken from.
	finder  *secrets.Finder
	holders keystores.Holders
	// userHome and lost are worked out when first needed.
	userHome      string
	lost          map[*Command]int
	agentsFolders agents.Folders
	isAgentsFile  map[string]bool
	session       *journal.Session
	sources       Sources
}

// Host is the target of some connections, and what became of them.
type Host struct {
	Host    string        `json:"host"`
	Verdict audit.Verdict `json:"verdict"`
	// By is rule for a host that is listed.
	By audit.Decider `json:"by"`
}

// Command is an entry of the timeline: a command's record, and what the store says of it now.
type Command struct {
	journal.Command
	// These stand in for fields of the record, as `review --json` has them.
	Line   string    `json:"command"`
	NoText struct{}  `json:"text,omitzero"`
	Time   time.Time `json:"time"`
	Dir    string    `json:"dir,omitempty"`
	Status *int      `json:"status,omitempty"`

	// Undone says that an undo has taken back what it did.
	Undone bool `json:"undone,omitempty"`
	// IsPartlyUndone says that an undo has left some of it.
	IsPartlyUndone bool `json:"partly_undone,omitempty"`
	// Undoable says how much of what it did the store can still take back, and Why gives the
	// reason where that is not all. Both are empty if it changed nothing.
	Undoable Undoable `json:"undoable,omitempty"`
	Why      string   `json:"why,omitempty"`
	// Changes are those that its text names, if no gate saw it.
	Changes   []journal.Change  `json:"changes"`
	Resources []resource.Report `json:"resources,omitempty"`
}

// Sources are where a report's facts come from.
type Sources struct {
	Store   store.Store
	Waiting prompt.Waiting
	// SecretPlacesOf says where the secrets of a project are.
	SecretPlacesOf func(project string) keystores.Places
}

// shared is what the reports on several sessions have in common. Each part is read when it is first needed.
type shared struct {
	sources     Sources
	sessions    journal.Store
	complete    func(*journal.Session) error
	undos       func() []*journal.Session
	rolledBack  func() (journal.RolledBack, error)
	waiting     func() []prompt.Request
	checkpoints func() (checkpoint.History, error)
	secretsOf   func(project string) projectSecrets
}

func shareOf(sources Sources) shared {
	sessions := journal.In(sources.Store)
	undos := sync.OnceValue(sessions.Undos)
	return shared{
		sources:     sources,
		sessions:    sessions,
		complete:    sessions.Completer(),
		undos:       undos,
		rolledBack:  sync.OnceValues(func() (journal.RolledBack, error) { return journal.ReadRollbacks(undos()) }),
		waiting:     sync.OnceValue(sources.Waiting.List),
		checkpoints: sync.OnceValues(checkpoint.In(sources.Store).All),
		secretsOf:   searchingOnce(sources.SecretPlacesOf),
	}
}

// Of reports on a session that has been loaded with its changes.
func Of(session *journal.Session, sources Sources) (*Report, error) {
	return shareOf(sources).wholeReportOn(session)
}

func (s shared) wholeReportOn(session *journal.Session) (*Report, error) {
	r, err := s.reportOn(session)
	if r == nil {
		return nil, err
	}
	r.addUnseen()
	r.addCommits(r.changesByCommand)
	r.addSharedFiles(s.sessions)
	return r, err
}

// reportOn leaves out what takes git, a scan or other sessions to tell.
func (s shared) reportOn(session *journal.Session) (*Report, error) {
	changes, err := s.sessions.Changes(session)
	if err != nil {
		return nil, err
	}
	resources, err := s.sessions.Resources(session.ID).Reports()
	if err != nil {
		return nil, err
	}
	standings, err := s.standingsOf(session, resources)
	r := timelineOf(session, changes, resources, s.sources, standings)
	if err != nil {
		r.NotCovered = append(r.NotCovered, "what a rollback took back may not be marked: "+err.Error())
	}
	r.changesByCommand = changes.ByCommand
	r.addSQLite()
	for _, request := range s.waiting() {
		if request.Session == session.ID {
			r.Waiting = append(r.Waiting, request)
		}
	}
	err = r.addForeseen(s.checkpoints)
	for _, c := range r.Commands {
		c.Undoable, c.Why = undoabilityOf(c)
	}
	r.findUndonePaths()
	s.maskSecrets(r)
	return r, err
}

// timelineOf reports what the journal alone knows of a session.
func timelineOf(
	session *journal.Session,
	changes journal.Changes,
	resources resource.Reports,
	sources Sources,
	standings map[string]journal.Standing,
) *Report {
	r := &Report{
		Session:       session.ID,
		Agent:         session.Agent,
		Project:       string(session.Project),
		Start:         session.Began,
		End:           session.Ended,
		Prompts:       append([]journal.Prompt{}, session.Prompts...),
		Commands:      []*Command{},
		Commits:       []Commit{},
		Unheard:       slices.Compact(slices.Clone(session.Unheard)),
		Changes:       outsideGit(changes.Net),
		NotCovered:    NotCovered(session, history.EveryCommand),
		Resources:     resources.Net,
		Connections:   session.Connections,
		writtenUnseen: resources.ByCommand[""],
		session:       session,
		heldIn:        map[string]checkpoint.Step{},
		sources:       sources,
		standings:     standings,
		agentsFolders: findAgentsFolders(),
	}
	r.findAgentsFiles(changes.ByCommand)
	r.setAgentsFilesApart()
	if resources.Damaged > 0 {
		r.NotCovered = append(r.NotCovered, "the session's log of databases is damaged, so some changes may be missing")
	}
	if r.End.IsZero() && !journal.In(sources.Store).IsRunning(session) {
		r.End = session.Active
	}
	isPassingFolder := passingFolders(changes.Net)
	wasStopped := stoppedBeforeActingElsewhere(session)
	for _, c := range session.Commands {
		c.Elsewhere = c.Elsewhere && !wasStopped[c.ID]
		// What has been saved of it can be taken back.
		saved := resources.ByCommand[cmp.Or(c.Within, c.ID)]
		if c.HasWayBack && isAccountedFor(session, c, saved, changes) {
			c.Elsewhere = slices.ContainsFunc(saved, func(r resource.Report) bool { return !r.Saved })
		}
		if host := (Host{c.Host, c.Verdict, c.By}); c.Host != "" && !slices.Contains(r.Hosts, host) {
			r.Hosts = append(r.Hosts, host)
		}
		if c.Host != "" && c.Verdict == audit.Allowed {
			continue
		}
		own, written := outsideGit(changes.ByCommand[c.ID]), resources.ByCommand[c.ID]
		// What a line started is listed only for what the line's own entry does not say.
		if line := session.Command(c.Within); c.Within != "" && line != nil && !addsTo(c, line) {
			continue
		}
		isOwnBusiness := c.IsHousekeeping || c.IsEdit && c.Checkpoint == ""
		if isOwnBusiness {
			own = slices.DeleteFunc(slices.Clone(own), isPassingFolder)
		}
		// An agent's own doings are mostly temporary files, which leave nothing behind.
		if c.IsEdit && len(own)+len(written) == 0 && len(c.Rules) == 0 && c.Checkpoint == "" {
			continue
		}
		isRoutine := c.Verdict == audit.Allowed && len(c.Rules)+len(written) == 0 && !c.Elsewhere
		entry := &Command{
			Command:   *c,
			Line:      c.Text,
			Time:      c.Time,
			Dir:       string(c.Dir),
			Status:    c.Status,
			Changes:   own,
			Resources: written,
		}
		entry.Project = "" // The report has it.
		entry.IsHousekeeping = isOwnBusiness && isRoutine && !slices.ContainsFunc(own, r.isUsers)
		if len(changes.ByCommand[c.ID])+len(written) > 0 {
			entry.Undone = standings[c.ID] == journal.WhollyUndone
			entry.IsPartlyUndone = standings[c.ID] == journal.PartlyUndone
		}
		r.Commands = append(r.Commands, entry)
	}
	return r
}

// FindProcesses looks for what the session has left running.
func (r *Report) FindProcesses() {
	r.Processes = processes.Family{ID: r.Session, Joined: r.session.Joined}.Running()
	for i, p := range r.Processes {
		r.Processes[i].Command = r.finder.Hide(p.Command)
	}
}

func addsTo(c, line *journal.Command) bool {
	isAsked := c.By != audit.ByRule && c.By != audit.ByCheckpoint
	return c.Verdict != audit.Allowed || isAsked || c.Unwatched || c.Elsewhere && !line.Elsewhere || len(c.Leaks) > 0
}

// outsideGit leaves out the files in which git keeps its state, unless their whole .git
// came or went. Then that stands for them.
func outsideGit(changes []journal.Change) []journal.Change {
	return slices.DeleteFunc(append([]journal.Change{}, changes...), func(c journal.Change) bool {
		_, inside, isGits := strings.Cut(c.Path, "/.git/")
		// These two name programs that git runs.
		isOfNote := inside == "config" || strings.HasPrefix(inside, "hooks/") && !strings.HasSuffix(inside, ".sample")
		return isGits && !isOfNote || strings.Contains(c.Path, ".git/objects/")
	})
}

// NotCovered says what the journal could not see of some of a session's commands.
func NotCovered(session *journal.Session, isChosen history.Choice) (notes []string) {
	var surveyed, takenAtTheirWord int
	for _, c := range session.Commands {
		switch {
		case !c.Unwatched || !c.HasRun() || !isChosen(cmp.Or(c.Within, c.ID)):
		case c.Within != "" && !session.Command(c.Within).IsUnwatched():
			notes = append(notes,
				fmt.Sprintf("`%s` ran unwatched: only what its text names was saved", display.Line(c.Text, 80)))
		case c.Within != "":
		case c.IsSurveyed:
			surveyed++
		default:
			takenAtTheirWord++
		}
	}
	if surveyed > 0 {
		notes = append(notes, display.Count(surveyed, "command")+" ran with no gate: the project was scanned, "+
			"but what programs did outside it is not covered")
	}
	if takenAtTheirWord > 0 {
		notes = append(notes, display.Count(takenAtTheirWord, "command")+" ran unwatched: the files that were named "+
			"were saved, but what programs did besides is not covered")
	}
	if session.Damaged > 0 {
		notes = append(notes, fmt.Sprintf("the session's journal is damaged in %s, so some changes may be missing",
			display.Count(session.Damaged, "place")))
	}
	return slices.Concat(notes, session.GapsOf(isChosen), session.Remarks)
}

// Who names whose session it is.
func Who(session *journal.Session) string { return nameOfAgent(session.Agent) }

func nameOfAgent(agent string) string { return cmp.Or(display.Line(agent, 40), "a shell") }

// LastNews returns when a session last did something worth a review. All that an agent does
// is. In a person's shell, where the review itself may be typed, only changes and refusals are.
func LastNews(session *journal.Session) time.Time {
	if session.Agent != "" {
		return session.Active
	}
	last := session.LastChange()
	for _, c := range session.Commands {
		if c.Verdict != audit.Allowed && c.Time.After(last) {
			last = c.Time
		}
	}
	if last.IsZero() {
		// It still counts if there is no other.
		return time.Unix(session.Active.Unix()/1000, 0)
	}
	return last
}
