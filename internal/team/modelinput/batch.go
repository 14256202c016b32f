// Package modelinput writes all that the hub's model may read of a team: batches of events, and answers to its
// questions. It only reads the team's state.
package modelinput

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/advice"
	"huddle/internal/team/alerts"
	"huddle/internal/team/bounded"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/history"
	"huddle/internal/team/notes"
	"huddle/internal/team/query"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/tickets"
)

// Backlog returns how far the model has got. It changes nothing.
func Backlog(st *state.State) team.Backlog {
	return team.Backlog{
		Cursor:   st.Advice.Cursor,
		Last:     st.Seq,
		Spent:    st.Advice.ThisHour(st.Now).Tokens(),
		Withheld: len(st.Advice.Withheld),
	}
}

// Build takes as many of the events, which follow the cursor, as make one
// batch. It changes nothing.
func Build(st *state.State, events []team.Event) (d team.ModelInput) {
	const maxBatchBytes = 8_000
	b := batch{edits: make(map[*state.Agent][]target.Target)}
	share := st.Adviser().SharePrompts
	for i := range events {
		e := &events[i]
		news := e.News(share)
		// A withheld alert goes in the same batch as its cause.
		if news == team.MajorNews && e.Kind != team.Withheld && b.size > maxBatchBytes {
			break
		}
		d.Through = e.Seq
		if st.Now.Sub(e.At) > team.MaxNewsAge {
			d.Stale = d.Stale || news == team.MajorNews
		} else if news != team.NoNews || e.Kind == team.Raised || e.Kind == team.Judged {
			gather(st, &b, e)
		}
	}
	if !b.major && (len(b.editors) == 0 || !editsWorthCall(st)) {
		return d
	}
	if len(b.withheld) == 0 && isTeamOfOne(st, b.authors) {
		d.Alone = true
		return d
	}
	d.Text = compose(st, &b)
	d.Fresh = b.fresh
	if len(d.Fresh) > 0 {
		d.Known = passages(st)
	}
	return d
}

// shownText is where the model's copy of anyone's text is cut, in bytes.
const shownText = 1_000

// A batch is the news being gathered into a model input.
type batch struct {
	lines    []string
	size     int
	major    bool
	withheld []string
	told     []string
	judged   []string
	authors  []*state.Agent // of the lines
	editors  []*state.Agent
	edits    map[*state.Agent][]target.Target
	fresh    []team.Passage
}

// editsWorthCall reports whether edits alone are worth a call. A lone agent's collide with
// nothing, and a busy team's would leave no budget for its intents and notes.
func editsWorthCall(st *state.State) bool {
	return len(st.Present) > 1 && st.Advice.ThisHour(st.Now).Tokens() <= st.Adviser().Budget/2
}

// isTeamOfOne reports whether the reachable agents and the authors of the news are at most one agent, so
// that there is nobody to coordinate.
func isTeamOfOne(st *state.State, authors []*state.Agent) bool {
	agents := append(st.Others(nil), authors...)
	return len(slices.Compact(agents)) <= 1
}

func gather(st *state.State, b *batch, e *team.Event) {
	a := st.Agent(e.Agent)
	switch e.Kind {
	case team.Touched:
		if a != nil && b.edits[a] == nil {
			b.editors = append(b.editors, a)
		}
		if a != nil && !slices.Contains(b.edits[a], e.Targets[0]) {
			b.edits[a] = append(b.edits[a], e.Targets[0])
		}
		return
	case team.Raised:
		if alerts.IsAdvisable(e.Alert.Kind) {
			b.told = append(b.told, alertLine(e.Agent, e.Alert))
		}
		return
	case team.Judged: // its grounds may quote a prompt
		if j := e.Judgement; j.Model == "" && alerts.IsAdvisable(j.Kind) {
			if s := st.Stats.Find(j.Alert); s != nil {
				b.judged = append(
					b.judged,
					fmt.Sprintf(
						"alert %d (%s): %s",
						j.Alert,
						alertLine(s.To, &team.Alert{Kind: s.Kind, With: s.With}),
						j.Verdict,
					),
				)
			}
		}
		return
	case team.Withheld:
		if slices.ContainsFunc(st.Advice.Withheld, func(w *advice.Withheld) bool { return w.Seq == e.Seq }) {
			b.major = true
			b.withheld = append(b.withheld, withheldLine(st, e))
		}
		return
	case team.Intended:
		if a != nil && a.Intent.Worded == e.Seq {
			b.fresh = append(b.fresh, team.Passage{Agent: a.Name, Text: e.Text})
		}
	case team.Shared:
		if st.Notes.ByID[e.ID] == nil { // forgotten since it was read
			return
		}
		b.fresh = append(b.fresh, team.Passage{Agent: e.Agent, Note: e.ID, Text: quote.Clip(e.Text, shownText)})
	default:
	}
	brief := *e
	brief.Text = quote.Clip(e.Text, shownText)
	brief.Targets = bounded.First(e.Targets, history.MaxLatest)
	line := e.Author() + " " + eventlog.Describe(brief)
	if a != nil {
		b.authors = append(b.authors, a)
	}
	b.major = true
	b.lines = append(b.lines, line)
	b.size += len(line)
}

// alertLine names an alert's subject. It has none of its words, which may be a prompt's.
func alertLine(to team.Name, al *team.Alert) string {
	line := fmt.Sprintf("to %s, kind %s, with %s", to, al.Kind, quote.Few(al.With))
	if al.Target != "" {
		line += ", target " + quote.Name(al.Target)
	}
	if al.ID != "" {
		line += ", note " + al.ID
	}
	return line
}

func withheldLine(st *state.State, e *team.Event) string {
	line := alertLine(e.Agent, e.Alert)
	if n := st.Notes.ByID[e.Alert.ID]; n != nil {
		line += ": " + quote.Text(n.Text, quote.Long)
	}
	return line
}

func compose(st *state.State, b *batch) string {
	const shownEdits, shownAlerts = 10, 20
	var (
		parts []string
		c     = &st.Advice
	)
	whole := func(title string, lines []string) {
		if len(lines) > 0 {
			parts = append(parts, title+":\n- "+strings.Join(lines, "\n- "))
		}
	}
	onePage := func(fill func(*quote.Page)) {
		var p quote.Page
		fill(&p)
		if p.Len() > 0 {
			parts = append(parts, p.String())
		}
	}
	if c.Memory != "" && st.ModelMayRead(c.Prompted) {
		parts = append(parts, "Your memory: "+quote.Text(c.Memory, 2*team.MaxMemory))
	}
	whole("New", b.lines)
	onePage(func(p *quote.Page) {
		quote.Section(p, "Just changed", b.editors, shownAlerts, func(a *state.Agent) string {
			return string(a.Name) + ": " + quote.Names(b.edits[a], len(b.edits[a]), shownEdits)
		})
	})
	whole("The rules would send these, but have left them to you", b.withheld)
	onePage(func(p *quote.Page) {
		plain := func(line string) string { return line }
		quote.Section(p, "Already said", b.told, shownAlerts, plain)
		quote.Section(p, "The rules' verdicts on delivered alerts", b.judged, query.ShownRecords, plain)
		quote.Section(p, "The rules nearly sent these", nearMissesOf(st, b.fresh), shownAlerts, nearMissLine)
	})
	onePage(func(p *quote.Page) { describeTeam(st, p, b.involved(st)) })
	onePage(func(p *quote.Page) {
		fresh := func(n *notes.Note) bool {
			return slices.ContainsFunc(b.fresh, func(f team.Passage) bool { return f.Note == n.ID })
		}
		earlier := bounded.First(
			query.Newest(st.Notes.All, func(n *notes.Note) bool { return !fresh(n) }),
			query.ShownAgents,
		)
		quote.Section(
			p,
			"The latest earlier notes",
			earlier,
			query.ShownAgents,
			func(n *notes.Note) string { return notes.Line(st.Now, n, quote.Long) },
		)
	})
	return strings.Join(parts, "\n\n")
}

// involved returns the agents that the batch is about.
func (b *batch) involved(st *state.State) []*state.Agent {
	agents := slices.Clone(b.editors)
	for _, p := range b.fresh {
		agents = append(agents, st.Agent(p.Agent))
	}
	return agents
}

func nearMissesOf(st *state.State, fresh []team.Passage) (misses []team.NearMiss) {
	const asked = 12 // each is a search, under the team's lock
	for _, p := range fresh[max(len(fresh)-asked, 0):] {
		found := NoteNearMisses(st, p.Note)
		if p.Note == "" {
			found = NearMisses(st, p.Agent)
		}
		for _, m := range found {
			if st.ModelMayRead(m.Prompted) && !slices.Contains(misses, m) {
				misses = append(misses, m)
			}
		}
	}
	return misses
}

func nearMissLine(m team.NearMiss) string {
	if m.Kind == team.TicketAlert {
		return fmt.Sprintf("a ticket, source %s: %s", m.Note, quote.Text(m.Text, quote.Long))
	}
	return fmt.Sprintf(
		"%s (scored %.2f of %.2f): %s",
		alertLine(
			m.Agent,
			&team.Alert{Kind: m.Kind, With: []team.Name{m.With}, ID: m.Note},
		),
		m.Score,
		m.Threshold,
		quote.Text(m.Text, quote.Long),
	)
}

// describeTeam lists the open tickets and the agents, some of them first.
func describeTeam(st *state.State, p *quote.Page, first []*state.Agent) {
	const shown = 25
	rank := func(a *state.Agent) int {
		if slices.Contains(first, a) {
			return 0
		}
		return 1
	}
	agents := st.Others(nil)
	slices.SortStableFunc(agents, func(a, b *state.Agent) int { return cmp.Compare(rank(a), rank(b)) })
	quote.Section(
		p,
		"Open tickets",
		tickets.UrgentFirst(st.Tickets.Pending),
		query.ShownRecords,
		func(k *team.Ticket) string { return tickets.Line(st.Now, k, quote.Short) },
	)
	quote.Section(
		p,
		"Agents",
		agents,
		shown,
		func(a *state.Agent) string { return agentForModel(st, a, st.LatestChanges(a)) },
	)
}

func agentForModel(st *state.State, a *state.Agent, changes []*state.Claim) string {
	shown := *a
	if !st.ModelMayRead(a.Intent.Prompted) {
		shown.Intent.Text = ""
	}
	line := query.AgentLine(st, &shown, changes)
	if a.Parent != "" {
		line += "; a subagent of " + string(a.Parent)
	}
	return line
}

// passages returns the live intents and the latest notes.
func passages(st *state.State) (known []team.Passage) {
	const each = 150
	for _, a := range st.Others(nil) {
		if len(known) < each && st.Live(a) && a.Intent.Text != "" && st.ModelMayRead(a.Intent.Prompted) {
			known = append(known, team.Passage{Agent: a.Name, Text: a.Intent.Text})
		}
	}
	for _, n := range slices.Backward(st.Notes.All[max(len(st.Notes.All)-each, 0):]) {
		known = append(known, team.Passage{Agent: n.Author, Note: n.ID, Text: quote.Clip(n.Text, shownText)})
	}
	return known
}
