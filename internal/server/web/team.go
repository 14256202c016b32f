package web

import (
	"cmp"
	"context"
	"fmt"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/team"
	"huddle/internal/team/notes"
)

type (
	agentRequest struct {
		Name team.Name `json:"name"`
	}
	idRequest struct {
		ID string `json:"id"`
	}
	notesRequest struct {
		Search string `json:"search"`
		Limit  int    `json:"limit"`
	}
	notesReply struct {
		Notes []team.NoteView `json:"notes"`
		Found int             `json:"found"`
		Terms []string        `json:"terms"` // what the search was taken to mean
	}
	historyRequest struct {
		Before team.Seq `json:"before"`
	}
	historyReply struct {
		Marks   []team.Mark `json:"marks"`
		Earlier team.Seq    `json:"earlier"` // what to ask before next
	}
	seqRequest struct {
		Seq team.Seq `json:"seq"`
	}
)

func (d *Dashboard) agent(ctx context.Context, r request[agentRequest]) (team.AgentDetail, error) {
	return d.opts.Hub.AgentDetail(ctx, r.Team, r.in.Name)
}

func (d *Dashboard) notes(ctx context.Context, r request[notesRequest]) (reply notesReply, err error) {
	const most = 500
	if len(r.in.Search) > team.MaxQuestion {
		return reply, fault.New(fault.Limit, "the search is over the limit of %d bytes: use a few words",
			team.MaxQuestion)
	}
	list, err := d.opts.Hub.Notes(ctx, r.Team)
	if err != nil {
		return reply, err
	}
	reply.Terms = notes.SearchTerms(r.in.Search)
	reply.Notes, reply.Found = list.Search(reply.Terms, min(r.in.Limit, most))
	return hub.Visible(ctx, d.opts.Hub, r.Team, reply)
}

func (d *Dashboard) history(ctx context.Context, r request[historyRequest]) (historyReply, error) {
	const span = 10_000
	timeline, start, err := d.opts.Hub.Timeline(ctx, r.Team, r.in.Before, span)
	if err != nil {
		return historyReply{}, err
	}
	reply := historyReply{[]team.Mark{}, start}
	for _, m := range timeline.Moments() {
		reply.Marks = append(reply.Marks, m.Mark())
	}
	return reply, nil
}

func (d *Dashboard) event(ctx context.Context, r request[seqRequest]) (team.Mark, error) {
	return d.opts.Hub.Event(ctx, r.Team, r.in.Seq)
}

func (d *Dashboard) why(ctx context.Context, r request[seqRequest]) (team.Explanation, error) {
	return d.opts.Hub.Explain(ctx, r.Team, r.in.Seq)
}

// The page repeats a request with the same Call, which makes it take effect once.
type (
	sendRequest struct {
		team.Message
		Call string `json:"call"`
	}
	ticketRequest struct {
		team.TicketRequest
		Call string `json:"call"`
	}
)

// call makes a call as the person whose page it is.
func (d *Dashboard) call(ctx context.Context, id member.Identity, c team.Call) (team.Reply, error) {
	c.Who = id.Stamp(team.Who{Person: true})
	return d.opts.Hub.Call(ctx, id.Team, c)
}

func (d *Dashboard) send(ctx context.Context, r request[sendRequest]) (confirmation, error) {
	// The page may have folded the agent's messages away, so only a reply to one of them clears it.
	r.in.Answers = cmp.Or(r.in.Answers, team.AnswersNone)
	reply, err := d.call(ctx, r.Identity, team.Call{ID: r.in.Call, Message: &r.in.Message})
	if reply.Answer != "" { // a receiver has stalled
		return confirmation{"Sent. " + reply.Answer}, err
	}
	switch len(reply.To) {
	case 0: // the team has recognised a repeat
		return confirmation{"That had been sent already."}, err
	case 1:
		return confirmation{fmt.Sprintf("Sent to %s.", reply.To[0])}, err
	}
	return confirmation{fmt.Sprintf("Sent to %d agents.", len(reply.To))}, err
}

func (d *Dashboard) ticket(ctx context.Context, r request[ticketRequest]) (confirmation, error) {
	said := map[team.TicketAction]string{
		team.TakeTicket:   "Took " + r.in.ID + ".",
		team.CloseTicket:  "Closed " + r.in.ID + ". You can reopen it under Settled lately.",
		team.ReopenTicket: "Reopened " + r.in.ID + ".",
	}[r.in.Action]
	if said == "" {
		return confirmation{}, fault.New(fault.Invalid,
			"a ticket can be taken, closed or reopened here: open one with huddle tickets open")
	}
	_, err := d.call(ctx, r.Identity, team.Call{ID: r.in.Call, Ticket: &r.in.TicketRequest})
	return confirmation{said}, err
}

func (d *Dashboard) dismiss(ctx context.Context, r request[seqRequest]) (confirmation, error) {
	return confirmation{"Dismissed."}, d.opts.Hub.Dismiss(ctx, r.Team, team.PersonOf(r.Name), r.in.Seq)
}
