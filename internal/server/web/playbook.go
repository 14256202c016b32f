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
		playbook.Status
		Phases []phase        `json:"phases"`
		Terms  playbook.Terms `json:"terms"`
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
		b := board{Phases: []phase{}}
		if b.Status, err = pb.Status(ctx); err != nil {
			return boardReply{}, err
		}
		// Ambiguous files are an error to these two, and are already among the needs.
		b.Terms, _ = pb.Terms(ctx)
		if files, _ := pb.Board(ctx); files != nil {
			for _, p := range files.Plan.Phases {
				b.Phases = append(b.Phases, phase{p.Name, slices.ContainsFunc(p.Gates, rules.Gate.ForPerson)})
			}
		}
		return boardReply{&b}, nil
	})
}

// A move is something that the person does to a playbook.
type move struct {
	Verb  string `json:"verb"`
	ID    string `json:"id"` // of a product, an escalation, a handoff, the terms or a halt's scope
	Text  string `json:"text"`
	Phase string `json:"phase"` // in which the person saw the product
}

func (d *Dashboard) play(ctx context.Context, r request[move]) (said, error) {
	defer d.boards.drop(r.Team)
	pb, err := d.opts.Playbook(r.Team)
	if pb == nil {
		return said{}, cmp.Or(err, fault.New(fault.NotFound, "the team has no playbook here: run huddle ui in its folder"))
	}
	switch m := r.in; m.Verb {
	case "approve", "reject":
		return decide(ctx, pb, m)
	case "advance":
		step, err := pb.Advance(ctx, rules.Person, m.ID)
		if err == nil && !step.Moved {
			err = fault.New(fault.Refused, "%s", step)
		}
		return said{step.String()}, err
	case "answer":
		e, err := pb.Answer(ctx, m.ID, rules.Person, m.Text)
		return said{"Answered " + e.ID + "."}, err
	case "accept":
		return said{"Accepted."}, pb.Accept(ctx, m.ID)
	case "resume":
		_, err := pb.Resume(ctx, m.ID)
		return said{"Resumed."}, err
	case string(rules.Finish), string(rules.Fail), string(rules.Verify), string(rules.Reopen), string(rules.Cancel):
		h, err := pb.MoveHandoff(ctx, m.ID, rules.Step(m.Verb), rules.Person, m.Text)
		return said{fmt.Sprintf("%s is now %s.", h.ID, h.Status)}, err
	}
	return said{}, fault.New(fault.Invalid, "%q cannot be done here: use huddle playbook", r.in.Verb)
}

// decide refuses to sign for another gate than the one that the person was shown.
func decide(ctx context.Context, pb *playbook.Playbook, m move) (said, error) {
	b, err := pb.Board(ctx)
	if err != nil {
		return said{}, err
	}
	if slices.ContainsFunc(b.Products, func(p *rules.Product) bool { return p.Name == m.ID && p.Phase != m.Phase }) {
		return said{}, fault.New(fault.Refused, "%s is no longer in %s: look at it again", m.ID, m.Phase)
	}
	did := "Rejected"
	if m.Verb == "approve" {
		did = "Approved"
	}
	record, err := pb.Decide(ctx, rules.Person, m.ID, m.Verb == "approve", m.Text)
	return said{fmt.Sprintf("%s %s in %s.", did, record.Product, record.Phase)}, err
}
