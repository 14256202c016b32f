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
		Board *board `json:"board"` // nil if the team has no playbook here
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
	return d.boards.get(ctx, r.Team, 1500*time.Millisecond, func(ctx context.Context) (boardReply, error) {
		pb, err := d.opts.Playbook(r.Team)
		if pb == nil {
			return boardReply{}, err
		}
		stored, _ := d.overviews.Load(r.Team)
		previous, _ := stored.(*playbook.Overview)
		overview, err := pb.Overview(ctx, previous)
		if err != nil {
			return boardReply{}, err
		}
		d.overviews.Store(r.Team, overview)
		b := board{overview, []phase{}}
		for _, p := range overview.Phases {
			b.Phases = append(b.Phases, phase{p.Name, slices.ContainsFunc(p.Gates, rules.Gate.ForPerson)})
		}
		return boardReply{&b}, nil
	})
}

// A playbookAction is something that the person does to a playbook.
type playbookAction struct {
	Verb string `json:"verb"`
	ID   string `json:"id"` // of a product, an escalation, a handoff, the terms or a halt's scope
	Text string `json:"text"`

	Version playbook.Version `json:"version"` // of what the person was shown
}

func (d *Dashboard) actOnPlaybook(ctx context.Context, r request[playbookAction]) (confirmation, error) {
	defer d.boards.drop(r.Team)
	defer d.overviews.Delete(r.Team) // a refusal may mean that its digests are out of date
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
		step, err := pb.Advance(ctx, rules.Person, m.ID)
		if err == nil && !step.Moved {
			err = fault.New(fault.Refused, "%s", step)
		}
		return confirmation{step.String()}, err
	case "answer":
		e, err := pb.Answer(ctx, m.ID, rules.Person, m.Text)
		return confirmation{"Answered " + e.ID + "."}, err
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

func decide(ctx context.Context, pb *playbook.Playbook, m playbookAction) (confirmation, error) {
	did := "Rejected"
	if m.Verb == "approve" {
		did = "Approved"
	}
	record, err := pb.Decide(ctx, rules.Person, m.ID, m.Verb == "approve", m.Text)
	return confirmation{fmt.Sprintf("%s %s in %s.", did, record.Product, record.Phase)}, err
}
