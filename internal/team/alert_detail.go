package team

import (
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// The kinds of alert. What each one says and asks is in a file of its own in package alerts.
const (
	Overlap       AlertKind = "overlap"
	Duplicate     AlertKind = "duplicate"
	Related       AlertKind = "related"
	Context       AlertKind = "context"
	MessageAlert  AlertKind = "message"
	TicketAlert   AlertKind = "ticket"
	ConflictAlert AlertKind = "conflict"
	Broken        AlertKind = "broken"
	Cleared       AlertKind = "cleared"
	StaleAlert    AlertKind = "stale"
	Directive     AlertKind = "directive"
	Guard         AlertKind = "guard"
	LostAlert     AlertKind = "lost"
	Unlanded      AlertKind = "unlanded"
)

// AlertJSON is the stored form of an [Alert]: one flat object that holds the common fields and those of
// the detail. No two fields may have the same JSON name. It is only for encoding and decoding.
type AlertJSON struct {
	Kind   AlertKind     `json:"kind"`
	With   []Name        `json:"with,omitempty"`
	Target target.Target `json:"target,omitempty"`
	OverlapDetail
	ID   string `json:"id,omitempty"`
	Text string `json:"text,omitempty"`

	MessageDetail
	ConflictDetail
	ClearedDetail
	StaleDetail
	DuplicateDetail
	RelatedDetail
	TicketDetail
	GuardDetail
	VanishedDetail
	UnlandedDetail

	Advised  string  `json:"advised,omitempty"`
	Why      *Reason `json:"why,omitempty"`
	Known    bool    `json:"known,omitempty"`
	Urgent   bool    `json:"urgent,omitempty"`
	Prompted bool    `json:"prompted,omitempty"`
}

// detail returns the detail that the alert's kind has, or nil if it has none.
func (j *AlertJSON) detail() Detail {
	switch j.Kind {
	case Overlap:
		return j.OverlapDetail
	case MessageAlert, Directive:
		return j.MessageDetail
	case ConflictAlert, Broken:
		return j.ConflictDetail
	case Cleared:
		return j.ClearedDetail
	case StaleAlert:
		return j.StaleDetail
	case Duplicate:
		return j.DuplicateDetail
	case Related:
		return j.RelatedDetail
	case TicketAlert:
		return j.TicketDetail
	case Guard:
		return j.GuardDetail
	case LostAlert:
		return j.VanishedDetail
	case Unlanded:
		return j.UnlandedDetail
	default:
		return nil
	}
}

// OverlapDetail is the detail of an [Overlap] alert.
type OverlapDetail struct {
	Own   target.Target   `json:"own,omitempty"`   // the recipient's part of the alert's target
	Wider []target.Target `json:"wider,omitempty"` // other subjects that the alert also covers
}

func (d OverlapDetail) storeIn(j *AlertJSON) { j.OverlapDetail = d }

// MessageDetail is the detail of a [MessageAlert] or a [Directive].
type MessageDetail struct {
	Via     Name     `json:"via,omitempty"`     // the role, or Everyone, that it was sent to
	Outcome *Outcome `json:"outcome,omitempty"` // set if it reports a task's end; the alert's With then names the task

	Sent Seq `json:"sent,omitempty"` // the event that sent the message

	// Piece and Pieces are set if the message is too long for one alert. Piece counts from 1.
	Piece  int `json:"piece,omitempty"`
	Pieces int `json:"pieces,omitempty"`
}

func (d MessageDetail) storeIn(j *AlertJSON) { j.MessageDetail = d }

// ConflictDetail is the detail of a [ConflictAlert] or a [Broken] alert.
type ConflictDetail struct {
	Parts     []ConflictPart `json:"stakes,omitempty"`
	Held      bool           `json:"held,omitempty"`      // the conflicts are in an edit that has not been made
	Generated bool           `json:"generated,omitempty"` // they are in generated files
	Easy      bool           `json:"easy,omitempty"`      // they are easy, and in one statement each
	Reformats bool           `json:"reformats,omitempty"` // the agent's part in them only changes the format
	Edit      string         `json:"edit,omitempty"`      // in a hold, as in [Attempt]
}

// OnlyInforms reports whether the conflicts are of a kind in which nobody yields, and whose end is not told.
func (d ConflictDetail) OnlyInforms() bool { return d.Generated || d.Easy || d.Reformats }

func (d ConflictDetail) storeIn(j *AlertJSON) { j.ConflictDetail = d }

// ClearedDetail is the detail of a [Cleared] alert. Either Ended or Landed is set.
type ClearedDetail struct {
	Ended  []Ended  `json:"ended,omitempty"`
	Landed *Awaited `json:"landed,omitempty"` // the alert's Text is then the trunk's name

	// Fork is where the recipient's checkout left the trunk when the work landed. Another means that it has rebased.
	Fork conflict.Commit `json:"fork,omitempty"`
}

func (d ClearedDetail) storeIn(j *AlertJSON) { j.ClearedDetail = d }

// StaleDetail is the detail of a [StaleAlert].
type StaleDetail struct {
	Change *Change `json:"change,omitempty"`
}

func (d StaleDetail) storeIn(j *AlertJSON) { j.StaleDetail = d }

// DuplicateDetail is the detail of a [Duplicate] alert.
type DuplicateDetail struct {
	Done *Done `json:"done,omitempty"` // set if the other's work is finished; the alert's Text is then its intent
}

func (d DuplicateDetail) storeIn(j *AlertJSON) { j.DuplicateDetail = d }

// RelatedDetail is the detail of a [Related] alert.
type RelatedDetail struct {
	Intents []Seq `json:"intents,omitempty"` // the id of the task of each of the alert's With
}

func (d RelatedDetail) storeIn(j *AlertJSON) { j.RelatedDetail = d }

// TicketDetail is the detail of a [TicketAlert].
type TicketDetail struct {
	// The alert offers the ticket, unless it reports one of these.
	Closing   bool `json:"closing,omitempty"`
	Reopening bool `json:"reopening,omitempty"`
}

func (d TicketDetail) storeIn(j *AlertJSON) { j.TicketDetail = d }

// GuardDetail is the detail of a [Guard] alert.
type GuardDetail struct {
	Risk *Risk `json:"risk,omitempty"` // an owner's alert has only that owner's work
}

func (d GuardDetail) storeIn(j *AlertJSON) { j.GuardDetail = d }

// UnlandedDetail is the detail of an [Unlanded] alert.
type UnlandedDetail struct {
	Refusal *Refusal `json:"refusal,omitempty"`
	Work    Seq      `json:"refused_work,omitempty"` // 0 if the board did not have it
}

func (d UnlandedDetail) storeIn(j *AlertJSON) { j.UnlandedDetail = d }

// A Done is finished work that a [Duplicate] alert tells of.
type Done struct {
	Intent   Seq             `json:"intent"`
	Ended    time.Time       `json:"ended"`
	Changed  []target.Target `json:"changed"` // the latest few
	Total    int             `json:"total"`
	Branch   string          `json:"branch,omitempty"`
	Unmerged bool            `json:"unmerged,omitempty"` // a station has seen that it is; otherwise nobody knows
}

// A ConflictPart says which side of a conflict an alert's recipient is on.
type ConflictPart struct {
	ID    string   `json:"id"`
	Side  int      `json:"side"`
	Lines string   `json:"lines,omitempty"` // in a hold, the digest of what it would write
	Await *Awaited `json:"await,omitempty"` // set if it yields to another checkout

	Regions []conflict.Region `json:"regions,omitempty"` // in a hold, those that it is for

	Theirs string `json:"theirs,omitempty"` // in an easy conflict, a digest of the file and the other side's lines
}

// Ended is a conflict that is over.
type Ended struct {
	ID       string   `json:"id"`
	File     string   `json:"file"`
	Checkout string   `json:"checkout"`        // the recipient's side
	With     string   `json:"with"`            // whose work it was with, ready to print
	Await    *Awaited `json:"await,omitempty"` // set if the recipient gave way unasked
	Trunk    string   `json:"trunk,omitempty"` // set if it conflicts with commits there that it lacks
	Left     bool     `json:"left,omitempty"`  // the other side has left the team, so nothing was compared

	Break      bool   `json:"break,omitempty"`      // as in [conflict.Kind.IsBreak]
	Definition string `json:"definition,omitempty"` // as in [Conflict]
	Moved      bool   `json:"moved,omitempty"`      // the recipient's checkout has just gone to another commit
}

// A Change is a [Stale] as it is kept.
type Change struct {
	Checkout string    `json:"checkout"`
	Deleted  bool      `json:"deleted,omitempty"`
	Excerpts []Excerpt `json:"excerpts,omitempty"`
	Trunk    string    `json:"trunk,omitempty"`
	Author   string    `json:"author,omitempty"`
	Subject  string    `json:"subject,omitempty"`

	// Restack is set if no file has changed, but the branch that the checkout is stacked on. It identifies the change.
	Restack string `json:"restack,omitempty"`
}

// An Excerpt quotes one change to a file, masked and bounded.
type Excerpt struct {
	Lines string `json:"lines"` // such as "line 3" or "lines 10-12"
	Now   string `json:"now,omitempty"`
	Was   string `json:"was,omitempty"`

	Secret bool `json:"secret,omitempty"` // the file looks like one, so Now and Was are empty
}
