package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/team/target"
)

// News says how soon the model should hear of an event.
type News int

// The weights of news.
const (
	NoNews    News = iota // the model's own doings, deliveries, signs of life, and what it may not read
	MinorNews             // an edit, of which there are many
	MajorNews
)

// MaxNewsAge is how long news waits for a model that is down or out of budget.
const MaxNewsAge = 2 * time.Hour

// News weighs an event for a model that may or may not read prompts.
func (e *Event) News(sharePrompts bool) News {
	switch {
	case e.Agent == Model, e.Forgotten, e.Prompted && !sharePrompts:
		return NoNews
	case e.Kind == Touched && !e.Reading:
		return MinorNews
	case e.Kind == Intended, e.Kind == Shared, e.Kind == Sent, e.Kind == TicketOpened, e.Kind == Conflicted, e.Kind == Withheld:
		return MajorNews
	}
	return NoNews
}

// A Dossier is all that the model is told of a batch of events. Everyone's words
// in it are quoted, and it has nothing marked Prompted unless that is shared.
// It and [Team.Inquire] are the only ways from a team to the model.
type Dossier struct {
	Through Seq    // the last event of the batch
	Text    string // "" if there is nothing to ask about
	Stale   bool   // some news was too old to be worth asking about

	// Fresh holds the batch's intents and notes, and Known those that they might
	// bear on, for a comparison by meaning.
	Fresh, Known []Passage
}

// shownText is where the model's copy of anyone's text is cut, in bytes.
const shownText = 1_000

// A Passage is an intent or a note.
type Passage struct {
	Agent Name
	Note  string // its id; "" for an intent
	Text  string
}

// Line attributes and quotes a passage.
func (p Passage) Line() string {
	if p.Note == "" {
		return fmt.Sprintf("%s's intent %s", p.Agent, quote(p.Text, longQuote))
	}
	return fmt.Sprintf("%s's note %s %s", p.Agent, p.Note, quote(p.Text, longQuote))
}

// Backlog says where the model has got to with a team.
type Backlog struct {
	Cursor, Last Seq // it has dealt with the events up to one, and the team has had those up to the other
	Spent        int // tokens, this hour
	Withheld     int // alerts that await its decision
}

// Backlog returns how far the model has got. It changes nothing.
func (t *Team) Backlog(now time.Time) Backlog {
	return Backlog{t.counsel.Cursor, t.seq, t.counsel.thisHour(now).Tokens(), len(t.counsel.Withheld)}
}

// A batch is the news being gathered into a dossier.
type batch struct {
	lines    []string
	size     int
	major    bool
	withheld []string
	told     []string
	judged   []string
	editors  []*agent
	edits    map[*agent][]target.Target
	fresh    []Passage
}

// Dossier takes as many of the events, which follow the cursor, as make one
// batch. It changes nothing.
func (t *Team) Dossier(events []Event, now time.Time) (d Dossier) {
	const maxBatchBytes = 8_000
	t.now = now
	b, share := batch{edits: make(map[*agent][]target.Target)}, t.adviser().SharePrompts
	for i := range events {
		e := &events[i]
		news := e.News(share)
		if news == MajorNews && e.Kind != Withheld && b.size > maxBatchBytes { // what was withheld goes with its cause
			break
		}
		if d.Through = e.Seq; now.Sub(e.At) > MaxNewsAge {
			d.Stale = d.Stale || news == MajorNews
		} else if news != NoNews || e.Kind == Raised || e.Kind == Judged {
			t.gather(&b, e)
		}
	}
	if !b.major && (len(b.editors) == 0 || !t.asksOfEdits()) {
		return d
	}
	d.Text, d.Fresh = t.compose(&b), b.fresh
	if len(d.Fresh) > 0 {
		d.Known = t.passages()
	}
	return d
}

// asksOfEdits reports whether edits alone are worth a call. A lone agent's collide with
// nothing, and a busy team's would leave no budget for its intents and notes.
func (t *Team) asksOfEdits() bool {
	return len(t.present) > 1 && t.counsel.thisHour(t.now).Tokens() <= t.adviser().Budget/2
}

func (t *Team) gather(b *batch, e *Event) {
	a := t.agent(e.Agent)
	switch e.Kind {
	case Touched:
		if a != nil && b.edits[a] == nil {
			b.editors = append(b.editors, a)
		}
		if a != nil && !slices.Contains(b.edits[a], e.Targets[0]) {
			b.edits[a] = append(b.edits[a], e.Targets[0])
		}
		return
	case Raised:
		if e.Alert.Kind.advisable() {
			b.told = append(b.told, alertLine(e.Agent, e.Alert))
		}
		return
	case Judged: // its grounds may quote a prompt
		if j := e.Judgement; j.Model == "" && j.Kind.advisable() {
			if s := t.verdicts.find(j.Alert); s != nil {
				b.judged = append(b.judged, fmt.Sprintf("alert %d (%s): %s", j.Alert, alertLine(s.To, &Alert{Kind: s.Kind, With: s.With}), j.Verdict))
			}
		}
		return
	case Withheld:
		if slices.ContainsFunc(t.counsel.Withheld, func(w *withheld) bool { return w.Seq == e.Seq }) {
			b.major, b.withheld = true, append(b.withheld, t.withheldLine(e))
		}
		return
	case Intended:
		if a != nil && a.Intent.Worded == e.Seq {
			b.fresh = append(b.fresh, Passage{Agent: a.Name, Text: e.Text})
		}
	case Shared:
		if t.notes.byID[e.ID] == nil { // forgotten since it was read
			return
		}
		b.fresh = append(b.fresh, Passage{e.Agent, e.ID, clip(e.Text, shownText)})
	default:
	}
	brief := *e
	brief.Text, brief.Targets = clip(e.Text, shownText), firstN(e.Targets, maxLatest)
	line := e.Author() + " " + brief.Describe()
	b.major, b.lines, b.size = true, append(b.lines, line), b.size+len(line)
}

// alertLine names an alert's subject. It has none of its words, which may be a prompt's.
func alertLine(to Name, al *Alert) string {
	line := fmt.Sprintf("to %s, kind %s, with %s", to, al.Kind, list(al.With, len(al.With), crowd))
	if al.Target != "" {
		line += ", target " + Show(al.Target)
	}
	if al.ID != "" {
		line += ", note " + al.ID
	}
	return line
}

func (t *Team) withheldLine(e *Event) string {
	line := alertLine(e.Agent, e.Alert)
	if n := t.notes.byID[e.Alert.ID]; n != nil {
		line += ": " + quote(n.Text, longQuote)
	}
	return line
}

func (t *Team) compose(b *batch) string {
	const shownEdits, shownAlerts = 10, 20
	var (
		parts []string
		c     = &t.counsel
	)
	whole := func(title string, lines []string) {
		if len(lines) > 0 {
			parts = append(parts, title+":\n- "+strings.Join(lines, "\n- "))
		}
	}
	bounded := func(fill func(*page)) {
		var p page
		if fill(&p); p.Len() > 0 {
			parts = append(parts, p.String())
		}
	}
	if c.Memory != "" && t.readable(c.Prompted) {
		parts = append(parts, "Your memory: "+quote(c.Memory, 2*MaxMemory))
	}
	whole("New", b.lines)
	bounded(func(p *page) {
		section(p, "Just changed", b.editors, shownAlerts, func(a *agent) string {
			return string(a.Name) + ": " + showAll(b.edits[a], len(b.edits[a]), shownEdits)
		})
	})
	whole("The rules would send these, but have left them to you", b.withheld)
	bounded(func(p *page) {
		plain := func(line string) string { return line }
		section(p, "Already said", b.told, shownAlerts, plain)
		section(p, "The rules' verdicts on delivered alerts", b.judged, shownRecords, plain)
		section(p, "The rules nearly sent these", t.nearMissesOf(b.fresh), shownAlerts, nearMissLine)
	})
	bounded(func(p *page) { t.describeTeam(p, b.involved(t)) })
	bounded(func(p *page) {
		fresh := func(n *note) bool {
			return slices.ContainsFunc(b.fresh, func(f Passage) bool { return f.Note == n.id })
		}
		earlier := firstN(newest(t.notes.all, func(n *note) bool { return !fresh(n) }), shownAgents)
		section(p, "The latest earlier notes", earlier, shownAgents, func(n *note) string { return t.noteLine(n, longQuote) })
	})
	return strings.Join(parts, "\n\n")
}

// involved returns the agents that the batch is about.
func (b *batch) involved(t *Team) []*agent {
	agents := slices.Clone(b.editors)
	for _, p := range b.fresh {
		agents = append(agents, t.agent(p.Agent))
	}
	return agents
}

// readable reports whether the model may read a text, given whether it is from a prompt.
func (t *Team) readable(prompted bool) bool { return !prompted || t.adviser().SharePrompts }

func (t *Team) nearMissesOf(fresh []Passage) (misses []NearMiss) {
	const asked = 12 // each is a search, under the team's lock
	for _, p := range fresh[max(len(fresh)-asked, 0):] {
		found := t.NoteNearMisses(p.Note, t.now)
		if p.Note == "" {
			found = t.NearMisses(p.Agent, t.now)
		}
		for _, m := range found {
			if t.readable(m.Prompted) && !slices.Contains(misses, m) {
				misses = append(misses, m)
			}
		}
	}
	return misses
}

func nearMissLine(m NearMiss) string {
	if m.Kind == TicketAlert {
		return fmt.Sprintf("a ticket, source %s: %s", m.Note, quote(m.Text, longQuote))
	}
	return fmt.Sprintf("%s (scored %.2f of %.2f): %s",
		alertLine(m.Agent, &Alert{Kind: m.Kind, With: []Name{m.With}, ID: m.Note}), m.Score, m.Threshold, quote(m.Text, longQuote))
}

// describeTeam lists the open tickets and the agents, some of them first.
func (t *Team) describeTeam(p *page, first []*agent) {
	const shown = 25
	rank := func(a *agent) int {
		if slices.Contains(first, a) {
			return 0
		}
		return 1
	}
	agents := t.others(nil)
	slices.SortStableFunc(agents, func(a, b *agent) int { return cmp.Compare(rank(a), rank(b)) })
	section(p, "Open tickets", urgentFirst(t.tickets.pending), shownRecords, func(k *Ticket) string { return t.ticketLine(k, shortQuote) })
	section(p, "Agents", agents, shown, func(a *agent) string { return t.agentForModel(a, t.latestChanges(a)) })
}

func (t *Team) agentForModel(a *agent, changes []*claim) string {
	shown := *a
	if !t.readable(a.Intent.Prompted) {
		shown.Intent.Text = ""
	}
	line := t.agentLine(&shown, changes)
	if a.Parent != "" {
		line += "; a subagent of " + string(a.Parent)
	}
	return line
}

// passages returns the live intents and the latest notes.
func (t *Team) passages() (known []Passage) {
	const each = 150
	for _, a := range t.others(nil) {
		if len(known) < each && t.live(a) && a.Intent.Text != "" && t.readable(a.Intent.Prompted) {
			known = append(known, Passage{Agent: a.Name, Text: a.Intent.Text})
		}
	}
	for _, n := range slices.Backward(t.notes.all[max(len(t.notes.all)-each, 0):]) {
		known = append(known, Passage{n.author, n.id, clip(n.Text, shownText)})
	}
	return known
}
