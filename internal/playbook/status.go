package playbook

import (
	"context"
	"fmt"
	"slices"

	"huddle/internal/playbook/rules"
)

// A Status is a summary of the whole playbook.
type Status struct {
	Dir         string             `json:"dir"`
	Halts       []rules.Halt       `json:"halts"`
	Products    []ProductStatus    `json:"products"`
	General     rules.Outlook      `json:"general"`     // for the handoffs and questions that name no product
	Handoffs    []rules.Handoff    `json:"handoffs"`    // the open ones
	Escalations []rules.Escalation `json:"escalations"` // those open, or whose answer is unread
	Needs       []Need             `json:"needs"`
	Runs        []rules.Run        `json:"runs"` // each agent's latest
	Spent       int64              `json:"tokens_today"`
	Budget      int64              `json:"daily_tokens"`
	Notes       []string           `json:"notes,omitempty"` // see [Playbook.Notes]
}

// A ProductStatus is a product, and who is or may be at work on it.
type ProductStatus struct {
	*rules.Product
	Holder string   `json:"holder,omitempty"`
	Next   []string `json:"next,omitempty"` // who may take its next turn
	// Outlook says who the scheduler is running on it, who is next, and why it waits.
	Outlook rules.Outlook `json:"outlook"`
}

// A NeedKind says what the person is needed for.
type NeedKind string

// The kinds of need.
const (
	NeedRepair     NeedKind = "repair"     // a file is ambiguous
	NeedApproval   NeedKind = "approval"   // a product is at the person's gate, or has skipped it
	NeedAdvance    NeedKind = "advance"    // it is approved, and neither an agent nor a scheduler will move it
	NeedAnswer     NeedKind = "answer"     // a blocker or a handoff
	NeedAcceptance NeedKind = "acceptance" // there are permissions that the person has not accepted
	NeedStuck      NeedKind = "stuck"      // the scheduler cannot get some work done
)

// A Need is something that only the person can do.
type Need struct {
	Kind NeedKind `json:"kind"`
	rules.Item
	Run *rules.Run `json:"run,omitempty"` // for [NeedStuck], the run that failed or left the work undone

	occasion string // for [NeedStuck], see [rules.StuckWork.Occasion]
}

// Status returns the playbook's status. An ambiguous file is one of its needs, not an error.
func (pb *Playbook) Status(ctx context.Context) (Status, error) {
	b, err := pb.load(ctx)
	if err != nil {
		return Status{}, err
	}
	s, err := pb.status(ctx, b)
	s.Notes = append(pb.notes(ctx, pb.judgesLanded(b)), pb.orphanNotes(b)...)
	return s, err
}

func (pb *Playbook) status(ctx context.Context, b *rules.Board) (Status, error) {
	runs := b.Runs()
	s := Status{
		Dir:         pb.dir,
		Halts:       append([]rules.Halt{}, b.Halts...),
		Products:    []ProductStatus{},
		Escalations: b.ListEscalations(false),
		Runs:        []rules.Run{},
		Spent:       b.Spent(runs),
		Budget:      b.Plan.DailyTokens,
	}
	agenda, err := b.Agenda(pb.evidence(ctx, b))
	if err != nil {
		return Status{}, err
	}
	s.General = agenda.General
	for i, p := range b.Products {
		s.Products = append(s.Products,
			ProductStatus{Product: p, Holder: b.Holder(p), Next: b.Next(p), Outlook: agenda.Products[i]})
	}
	for _, r := range slices.Backward(runs) {
		if !slices.ContainsFunc(s.Runs, func(later rules.Run) bool { return later.Agent == r.Agent }) {
			s.Runs = append(s.Runs, r)
		}
	}
	if s.Handoffs, err = b.ListHandoffs("", false); err != nil {
		return Status{}, err
	}
	s.Needs, err = pb.needsOf(ctx, b, agenda)
	return s, err
}

// Needs returns what waits for the person.
func (pb *Playbook) Needs(ctx context.Context) ([]Need, error) {
	b, err := pb.load(ctx)
	if err != nil {
		return nil, err
	}
	return pb.needs(ctx, b)
}

func (pb *Playbook) needs(ctx context.Context, b *rules.Board) ([]Need, error) {
	agenda, err := b.Agenda(pb.evidence(ctx, b))
	if err != nil {
		return nil, err
	}
	return pb.needsOf(ctx, b, agenda)
}

func (pb *Playbook) needsOf(ctx context.Context, b *rules.Board, agenda rules.Agenda) ([]Need, error) {
	needs := []Need{}
	for _, p := range b.Problems {
		if p.Level == rules.Error {
			needs = append(needs, Need{Kind: NeedRepair, Item: rules.Item{
				ID:      p.Place.String(),
				Place:   p.Place,
				Text:    p.String(),
				Command: "huddle playbook check",
			}})
		}
	}
	for _, item := range b.ForPerson() {
		needs = append(needs, Need{Kind: NeedAnswer, Item: item})
	}
	gates, err := gateNeeds(b, agenda, pb.evidence(ctx, b))
	if err != nil {
		return nil, err
	}
	needs = slices.Concat(needs, gates, pb.branchNeeds())
	for _, stuck := range b.Stuck(agenda) {
		needs = append(needs, Need{Kind: NeedStuck, Item: stuck.Item, Run: stuck.Run, occasion: stuck.Occasion})
	}
	permissions, err := pb.permissions(b)
	// Someone who has accepted nothing, and has no command or verdict gate, may never want the scheduler.
	acceptedSome := len(permissions.Pending) < len(permissions.All)
	hasSlowGate := slices.ContainsFunc(b.Plan.Phases, func(ph rules.Phase) bool {
		return slices.ContainsFunc(ph.Gates, func(g rules.Gate) bool { return g.Permission() != "" })
	})
	if (acceptedSome || hasSlowGate) && len(permissions.Pending) > 0 {
		needs = append(needs, Need{Kind: NeedAcceptance, Item: rules.Item{
			ID:    permissions.Digest,
			Place: rules.Place{File: rules.PlanFile, Line: 1},
			Text: fmt.Sprintf("The playbook has terms that you have not accepted, such as: %s",
				permissions.Pending[0]),
			Command: "huddle playbook accept",
		}})
	}
	return needs, err
}

// gateNeeds returns what the products' gates need from the person. Where the scheduler runs the agents,
// the person is asked only when the agenda waits for them, and need not advance a product.
func gateNeeds(b *rules.Board, agenda rules.Agenda, ev rules.Evidence) (needs []Need, _ error) {
	scheduled := len(b.Runs()) > 0
	skips := b.Skips(b.Runs(), ev)
	for n, p := range b.Products {
		if i := slices.IndexFunc(skips, func(s rules.Skip) bool { return s.Product == p }); i >= 0 {
			needs = append(needs, Need{Kind: NeedApproval, Item: skips[i].Item()})
			continue
		}
		outlook := agenda.Products[n]
		awaitsRework := outlook.WaitsFor(rules.WaitChange)
		if !outlook.WaitsFor(rules.WaitApproval) && (scheduled || awaitsRework) {
			continue
		}
		item, approved, err := b.AtPersonsGate(p, ev)
		switch {
		case err != nil:
			return nil, err
		case item.ID != "" && approved:
			needs = append(needs, Need{Kind: NeedAdvance, Item: item})
		case item.ID != "":
			needs = append(needs, Need{Kind: NeedApproval, Item: item})
		}
	}
	return needs, nil
}
