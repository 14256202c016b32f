package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/quote"
	"huddle/internal/team/rules"
)

// Tickets returns a team's tickets that are not closed, or all of them.
func (h *Hub) Tickets(ctx context.Context, teamName string, all bool) ([]team.Ticket, error) {
	return visibleIn(ctx, h, teamName, func(t *rules.Team) []team.Ticket { return t.Tickets(all) })
}

// Identify is [rules.Team.Identify].
func (h *Hub) Identify(ctx context.Context, teamName string, who team.Who) (known team.Who, err error) {
	var refusal error
	err = h.view(ctx, teamName, func(t *rules.Team) { known, refusal = t.Identify(who) })
	return known, cmp.Or(err, refusal)
}

// A LogQuery selects from a team's log.
type LogQuery struct {
	All    bool     // start at the beginning, rather than with the last [RecentEvents]
	After  team.Seq // with All, start after this event
	Follow bool     // go on with events as they are stored

	// Of, if set, keeps only the events that concern an agent or a branch.
	Of team.Selector `json:",omitempty"`
}

// RecentEvents is how much of the log is shown by default.
const RecentEvents = 50

// logPage is how many events [Hub.Log] reads at once.
const logPage = 500

// Log passes the events that are worth a person's reading to send, in order and
// a page at a time. It reads from the store, so a slow reader holds nobody up.
func (h *Hub) Log(ctx context.Context, teamName string, q LogQuery, send func([]team.Event) error) error {
	if q.Of != "" {
		return h.filteredLog(ctx, teamName, q, send)
	}
	return h.readLog(ctx, teamName, q, func(page []team.Event, _ bool) error {
		page = eventlog.Entries(page)
		if !q.All {
			page = bounded.Last(page, RecentEvents)
			q.All = true // the pages that follow are new
		}
		return send(page)
	})
}

// filteredLog is [Hub.Log] for one agent or branch. It reads the log from its start, as the filter needs.
func (h *Hub) filteredLog(ctx context.Context, teamName string, q LogQuery, send func([]team.Event) error) error {
	filter := eventlog.NewFilter(q.Of)
	var recent []team.Event // held back until it is known which are the last
	holding := !q.All
	err := h.readLog(ctx, teamName, LogQuery{All: true, Follow: q.Follow}, func(page []team.Event, more bool) error {
		page = slices.DeleteFunc(filter.Entries(page), func(e team.Event) bool { return e.Seq <= q.After })
		if !holding {
			return send(page)
		}
		recent = bounded.Last(append(recent, page...), RecentEvents)
		if more {
			return nil
		}
		holding = false
		return send(recent)
	})
	if err == nil && !filter.Matched {
		return fault.New(fault.NotFound, "the log has no agent or branch called %s: huddle status lists them",
			quote.Name(q.Of))
	}
	return err
}

// readLog passes pages of stored events to send, and says whether more are stored already.
func (h *Hub) readLog(
	ctx context.Context, teamName string, q LogQuery, send func(page []team.Event, more bool) error,
) error {
	ts, err := h.stateOf(teamName)
	if err != nil {
		return err
	}
	var (
		seq       = q.After
		_, erased = ts.watch()
	)
	for recent := !q.All; ; recent = false {
		changed, nowErased := ts.watch()
		if nowErased != erased {
			seq = 0
			erased = nowErased
		}
		page, err := h.page(ctx, teamName, seq, recent)
		if err != nil {
			return err
		}
		more := !recent && len(page) == logPage
		if more {
			page = eventlog.WholeEntries(page)
		}
		if len(page) > 0 {
			seq = page[len(page)-1].Seq
		}
		if err := send(page, more); err != nil || !more && !q.Follow {
			return err
		}
		if more {
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// page reads the events after one, or else the most recent, as they may be shown.
func (h *Hub) page(ctx context.Context, teamName string, after team.Seq, recent bool) (page []team.Event, err error) {
	if recent {
		page, err = h.store.Latest(ctx, teamName, logPage)
	} else {
		page, err = h.store.After(ctx, teamName, after, logPage)
	}
	if err != nil {
		return nil, err
	}
	return h.redactEvents(ctx, teamName, page)
}

// AwaitWake blocks while an agent is idle with nothing worth waking it for. It
// reports whether there now is something; false means that it is no longer idle.
func (h *Hub) AwaitWake(ctx context.Context, teamName string, who team.Who) (bool, error) {
	ts, err := h.stateOf(teamName)
	if err != nil {
		return false, err
	}
	for {
		changed, _ := ts.watch()
		var idle, due bool
		err := h.view(ctx, teamName, func(t *rules.Team) { idle, due = t.Wakeable(who, time.Now()) })
		if err != nil || due || !idle {
			return due, err
		}
		select {
		case <-changed:
		case <-time.After(team.LeaseTime): // leases and limits on waking run out with no event
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
