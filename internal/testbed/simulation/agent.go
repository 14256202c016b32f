package simulation

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"huddle/internal/playbook/rules"
)

// work has an agent do what its brief says. It knows of a rejection or a request only from the brief.
func (s *story) work(ctx context.Context, r *run) error {
	p := s.products[r.brief.Product]
	if !r.brief.Act || p == nil {
		return nil
	}
	if err := s.emptyInbox(ctx, r); err != nil {
		return err
	}
	switch r.brief.Reason {
	case rules.ReasonPriority:
		return s.fixBugs(ctx, r, p)
	case rules.ReasonPhase, rules.ReasonTurn:
		return s.workInPhase(ctx, r, p)
	default:
		return nil
	}
}

// add adds a line to a file, unless it is there.
func (r *run) add(file, line string) error {
	if hasLine(r.files, file, line) {
		return nil
	}
	r.acted = true
	data, _ := fs.ReadFile(r.files, file) // it may be a new file
	return r.write(file, string(data)+line+"\n")
}

// build adds a line to a product's code.
func (r *run) build(p *product, line string) error {
	err := r.add(p.code(), line)
	if err == nil && p.sharedLib {
		err = r.add(p.library(), line)
	}
	return err
}

// emptyInbox does the handoffs that the brief shows, and reads the answers.
func (s *story) emptyInbox(ctx context.Context, r *run) error {
	for _, item := range r.brief.Inbox {
		p := s.products[item.Product]
		step := rules.Verify
		if strings.Contains(item.Command, "handoff done") {
			step = rules.Finish
			if err := r.build(p, item.ID); err != nil {
				return err
			}
		}
		err := r.use(func() (err error) {
			if strings.Contains(item.Command, "escalation close") {
				_, err = r.CloseEscalation(ctx, item.ID, r.agent)
			} else {
				_, err = r.MoveHandoff(ctx, item.ID, step, r.agent, "")
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *story) fixBugs(ctx context.Context, r *run, p *product) error {
	for _, bug := range s.board().OpenBugs() {
		if bug.Product != p.name || r.agent != "builder" {
			continue
		}
		if err := r.build(p, bug.ID); err != nil {
			return err
		}
		err := r.use(func() error {
			_, err := r.ClearBug(ctx, bug.ID, r.agent, "")
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *story) workInPhase(ctx context.Context, r *run, p *product) error {
	phase := r.brief.Phase
	isApprover := func(g rules.Gate) bool { return g.Approval == r.agent }
	if slices.ContainsFunc(phaseOf(s.board(), phase).Gates, isApprover) {
		return r.use(func() error { return s.review(ctx, r.workspace, r.agent, p, phase) })
	}
	switch r.agent + " in " + phase {
	case "researcher in RESEARCH":
		return r.add(p.research(), "The problem")
	case "builder in REFINE":
		return cmp.Or(r.add(p.plan(), "The plan"), s.mend(r, p))
	case "builder in DEVELOP":
		return s.develop(ctx, r, p)
	case "builder in DEPLOY":
		return s.deploy(r, p)
	case "qa in EVOLVE":
		return s.reportFault(ctx, r, p)
	case "researcher in EVOLVE":
		return s.propose(ctx, r, p)
	}
	return nil
}

// review approves a product, or rejects it for the first demand that it does not meet.
func (s *story) review(ctx context.Context, ws workspace, by string, p *product, phase string) error {
	unmet, rejects := p.firstUnmet(by, phase, ws.files)
	note := ""
	if rejects {
		note = unmet.String()
	}
	s.logf("%s decides on %s: %s", by, p.name, cmp.Or(note, "approved"))
	record, err := ws.Decide(ctx, by, p.name, !rejects, note)
	if err != nil || rejects {
		return err
	}
	return s.noteApproval(record, ws.files)
}

// mend meets the demands that the brief quotes.
func (s *story) mend(r *run, p *product) error {
	var quoted []demand
	for _, demands := range p.demands {
		quoted = append(quoted, demands...)
	}
	quoted = slices.DeleteFunc(quoted, func(d demand) bool { return !strings.Contains(r.brief.String(), d.String()) })
	slices.SortFunc(quoted, func(d, e demand) int { return cmp.Compare(d.String(), e.String()) })
	for _, d := range quoted {
		if err := r.add(d.file, d.line); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) develop(ctx context.Context, r *run, p *product) error {
	check := "test -f " + rules.Quote(s.liveFile(p.name))
	if err := cmp.Or(r.build(p, "The code"), r.add(p.health(), check), s.mend(r, p)); err != nil || !p.asks {
		return err
	}
	return r.use(func() error {
		p.asks = false
		question := rules.NewEscalation{From: r.agent, Product: p.name, Question: "Cards?", Tier: rules.TierPerson}
		_, err := r.Escalate(ctx, question)
		return err
	})
}

// deploy deploys the product. That changes no file, and the first try may leave it unhealthy.
func (s *story) deploy(r *run, p *product) error {
	r.acted = true
	if p.deploys--; p.deploys > 0 {
		return nil
	}
	return os.WriteFile(s.liveFile(p.name), nil, 0o600)
}

func (s *story) reportFault(ctx context.Context, r *run, p *product) error {
	if !r.usesVerbs() || !s.notice(&p.faults) {
		return nil
	}
	return r.use(func() error { return s.fileBug(ctx, r.workspace, r.agent, p) })
}

func (s *story) fileBug(ctx context.Context, ws workspace, by string, p *product) error {
	s.logf("%s files a P0 in %s", by, p.name)
	_, err := ws.AddBug(ctx, by, rules.NewBug{Product: p.name, Priority: "P0", Text: "Down at " + s.now().String()})
	return err
}

func (s *story) propose(ctx context.Context, r *run, p *product) error {
	if !r.usesVerbs() || !s.notice(&p.news) {
		return nil
	}
	return r.use(func() error {
		proposal := rules.NewHandoff{
			From:    r.agent,
			To:      rules.Person,
			Product: p.name,
			Action:  "See " + s.now().String(),
		}
		_, err := r.AddHandoff(ctx, proposal)
		return err
	})
}
