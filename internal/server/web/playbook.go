package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

type (
	boardReply struct {
		Board   *board         `json:"board"` // nil if the team has no playbook here
		Advance *advanceStatus `json:"advance,omitempty"`
	}
	board struct {
		*playbook.Overview
		Phases []phase `json:"phases"`
	}
	phase struct {
		Name  string `json:"name"`
		Yours bool   `json:"yours,omitempty"` // the person's approval is one of its gates
	}
)

func (d *Dashboard) board(ctx context.Context, r request[none]) (boardReply, error) {
	advance := d.opts.Advances.status(r.Team)
	b, err := d.readBoard(ctx, r.Team)
	return boardReply{b, advance}, err
}

// readBoard returns nil if the team has no playbook here.
func (d *Dashboard) readBoard(ctx context.Context, teamName string) (*board, error) {
	return d.boards.get(ctx, teamName, 1500*time.Millisecond, func(ctx context.Context) (*board, error) {
		pb, err := d.opts.Playbook(teamName)
		if pb == nil {
			return nil, err
		}
		stored, _ := d.overviews.Load(teamName)
		previous, _ := stored.(*playbook.Overview)
		overview, err := pb.Overview(ctx, previous)
		if err != nil {
			return nil, err
		}
		d.overviews.Store(teamName, overview)
		b := board{overview, []phase{}}
		for _, p := range overview.Phases {
			b.Phases = append(b.Phases, phase{p.Name, slices.ContainsFunc(p.Gates, rules.Gate.ForPerson)})
		}
		return &b, nil
	})
}

// A playbookAction is something that the person does to a playbook.
type playbookAction struct {
	Verb string `json:"verb"`
	ID   string `json:"id"` // of a product, an escalation, a handoff, the terms or a halt's scope
	Text string `json:"text"`

	Version playbook.Version `json:"version"` // of what the person was shown
	Started time.Time        `json:"started"` // of the latest attempt to advance that they were shown, if any
}

// forgetBoard has the next request read a team's playbook afresh.
func (d *Dashboard) forgetBoard(teamName string) {
	d.overviews.Delete(teamName) // a refusal may mean that its digests are out of date
	d.boards.drop(teamName)
}

func (d *Dashboard) actOnPlaybook(ctx context.Context, r request[playbookAction]) (confirmation, error) {
	defer d.forgetBoard(r.Team)
	pb, err := d.opts.Playbook(r.Team)
	if pb == nil {
		return confirmation{}, cmp.Or(err,
			fault.New(fault.NotFound, "the team has no playbook here: run huddle ui in its folder"))
	}
	pb = pb.IfUnchanged(r.in.Version)
	switch m := r.in; m.Verb {
	case "approve", "reject":
		return decide(ctx, pb, m)
	case "advance":
		ended := func() { d.forgetBoard(r.Team) }
		return confirmation{"Checking its gates."}, d.opts.Advances.start(r.Team, pb, m.ID, m.Started, ended)
	case "stop-advance":
		d.opts.Advances.stop(r.Team, m.Started)
		return confirmation{"Stopping."}, nil
	case "answer":
		e, err := pb.Answer(ctx, m.ID, rules.Person, m.Text)
		return confirmation{"Answered " + e.From + "." + canTakeBack}, err
	case "withdraw-answer":
		e, err := pb.WithdrawAnswer(ctx, m.ID)
		return confirmation{"The question of " + e.From + " waits for another answer."}, err
	case "withdraw-rejection":
		return withdrawRejection(ctx, pb, m.ID)
	case "accept":
		return confirmation{"Accepted."}, pb.Accept(ctx, m.ID)
	case "resume":
		_, err := pb.Resume(ctx, m.ID)
		return confirmation{"Resumed."}, err
	case string(rules.Finish), string(rules.Fail), string(rules.Verify), string(rules.Reopen), string(rules.Cancel):
		h, err := pb.MoveHandoff(ctx, m.ID, rules.Step(m.Verb), rules.Person, m.Text)
		return confirmation{fmt.Sprintf("%s is now %s.", h.ID, h.Status)}, err
	}
	return confirmation{}, fault.New(fault.Invalid, "%q cannot be done here: use huddle playbook", r.in.Verb)
}

// canTakeBack ends the confirmation of what the person can undo.
const canTakeBack = " You can take that back under Settled lately."

func decide(ctx context.Context, pb *playbook.Playbook, m playbookAction) (confirmation, error) {
	record, err := pb.Decide(ctx, rules.Person, m.ID, m.Verb == "approve", m.Text)
	what := record.Product + " in " + record.Phase
	switch {
	case !record.Approved:
		return confirmation{"Rejected " + what + "." + canTakeBack}, err
	case len(record.Without) > 0:
		const format = "Approved %s, without your changes to %s, which have not landed."
		return confirmation{fmt.Sprintf(format, what, playbook.FewFiles(record.Without))}, err
	}
	return confirmation{"Approved " + what + "."}, err
}

func withdrawRejection(ctx context.Context, pb *playbook.Playbook, product string) (confirmation, error) {
	r, err := pb.WithdrawRejection(ctx, product)
	if r.SentTo == "" {
		return confirmation{fmt.Sprintf("%s is at your gate in %s again.", r.Product, r.Phase)}, err
	}
	const format = "The rejection no longer counts. %s has been worked on since, so it comes back through its gates."
	return confirmation{fmt.Sprintf(format, r.Product)}, err
}
