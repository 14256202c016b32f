package playbook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"huddle/internal/fault"
	"huddle/internal/playbook/fileset"
	"huddle/internal/playbook/rules"
)

// An Advance is an attempt to move a product to its next phase.
type Advance struct {
	Product string    `json:"product"`
	From    string    `json:"from"`
	To      string    `json:"to"`
	Moved   bool      `json:"moved"`
	Missing []Missing `json:"missing"`
	// Unlanded lists the person's changed files that the gates would judge, had they landed.
	Unlanded []string `json:"unlanded,omitempty"`
}

func (a Advance) String() string {
	if a.Moved {
		return fmt.Sprintf("%s moved from %s to %s.", a.Product, a.From, a.To)
	}
	lines := []string{fmt.Sprintf("%s stays in %s until:", a.Product, a.From)}
	for _, m := range a.Missing {
		lines = append(lines, "- "+m.Gate, "  "+strings.ReplaceAll(m.Why, "\n", "\n  "))
	}
	if len(a.Unlanded) > 0 {
		lines = append(lines, "Gates judge what has landed, which lacks your changes to "+FewFiles(a.Unlanded)+".")
	}
	return strings.Join(lines, "\n")
}

// Missing is a gate that does not hold.
type Missing struct {
	Gate string `json:"gate"`
	Why  string `json:"why"`

	gate rules.Gate
}

// evidence gives the rules the file hashes and signatures that they cannot compute themselves.
func (pb *Playbook) evidence(ctx context.Context, b *rules.Board) rules.Evidence {
	permissions := sync.OnceValue(func() Permissions {
		permissions, _ := pb.permissions(b) // if they cannot be read, none is accepted
		return permissions
	})
	files := sync.OnceValues(func() (fileset.Set, error) { return pb.judgedFiles(ctx, b) })
	return rules.Evidence{
		Exists: func(globs []string) bool {
			set, err := files()
			return err == nil && set.Exists(ctx, globs)
		},
		Accepted: func(permission string) bool { return permissions().Accepted(permission) },
		Digest: func(covers func(string) bool) (string, error) {
			set, err := files()
			if err != nil {
				return "", err
			}
			return set.Digest(ctx, covers)
		},
		InTheWay: func(r rules.Run) []string { return pb.inTheWay(ctx, r) },
		Sign:     pb.trust.Sign,
		Signed: func(seal, signature string) bool {
			signers := slices.DeleteFunc(slices.Clone(b.Plan.Signers), func(key string) bool {
				return !permissions().Accepted(rules.SignerPermission(key))
			})
			return pb.trust.Signed(seal, signature, signers)
		},
	}
}

// Decide records an approval or a rejection of the files that the approver was given; see [Playbook.givenFiles].
func (pb *Playbook) Decide(
	ctx context.Context,
	by, product string,
	approved bool,
	note string,
) (rules.Approval, error) {
	return change(ctx, pb, by, func(b *rules.Board) (rules.Approval, string, error) {
		caller, known := b.Identify(pb.opts.Names...)
		approver, _ := b.Agent(by)
		if known && !rules.IsPerson(by) && approver.Name != caller.Name {
			return rules.Approval{}, "", fault.New(fault.Refused, "you are %s, and cannot decide for %s",
				caller.Name, by)
		}
		record, err := pb.decide(ctx, b, by, product, approved, note)
		if err == nil && pb.shown != nil && record.Seal != pb.shown.Seal {
			err = fault.New(fault.Refused,
				"the files of %s have changed since they were shown: look at them again", product)
		}
		action := "rejects"
		if approved {
			action = "approves"
		}
		return record, fmt.Sprintf("%s %s in %s: %s", action, record.Product, record.Phase, note), err
	})
}

// decide adds a decision to the board. It refuses the person's approval while they have edits to the product
// that it would leave out.
func (pb *Playbook) decide(
	ctx context.Context, b *rules.Board, by, product string, approved bool, note string,
) (rules.Approval, error) {
	given, err := pb.givenFiles(ctx, b, by)
	if err != nil {
		return rules.Approval{}, err
	}
	var covered fileset.Filter
	ev := pb.evidence(ctx, b)
	ev.Digest = func(covers func(string) bool) (string, error) {
		covered = covers
		return given.Digest(ctx, covers)
	}
	record, err := b.Decide(by, product, approved, note, ev)
	if err != nil || !approved || !rules.IsPerson(by) {
		return record, err
	}
	record.Without, err = pb.unlanded(ctx, b, covered)
	for _, file := range record.Without {
		if rules.InProduct(record.Product, file) {
			return record, fault.New(fault.Refused,
				"an approval is of the files that have landed, and your changes to %s have not; %s them first",
				file, pb.howToLand())
		}
	}
	return record, err
}

// Advance moves a product to its next phase if its gates hold, and otherwise
// lists what is missing, which is not an error.
//
// Commands and verdicts are slow, so they are tried outside the lock, and count
// under it only if the files that they cover are still the same.
func (pb *Playbook) Advance(ctx context.Context, by, product string) (Advance, error) {
	if err := pb.mayActAs(by); err != nil {
		return Advance{}, err
	}
	b, err := pb.load(ctx)
	if err != nil {
		return Advance{}, err
	}
	if err := pb.checkShown(ctx, b); err != nil { // before any command is run
		return Advance{}, err
	}
	p, next, err := b.MayAdvance(by, product, pb.evidence(ctx, b))
	if err = cmp.Or(pb.checkHalt(b, by), err); err != nil {
		return Advance{}, err
	}
	site := &gateSite{pb: pb, board: b}
	defer site.close()
	passed := map[string]string{} // the digest of the files that passed each slow gate, by its permission
	missing, err := pb.missingGates(ctx, b, p, func(g rules.Gate, othersFailed bool) (why string, err error) {
		why, passed[g.Permission()], err = site.runGate(ctx, p, g, othersFailed)
		return why, err
	})
	if err != nil {
		return Advance{}, err
	}
	if len(missing) == 0 {
		return pb.commitAdvance(ctx, by, product, p.Phase, passed)
	}
	stay := Advance{Product: p.Name, From: p.Phase, To: next, Missing: missing}
	stay.Unlanded, err = pb.unlanded(ctx, b, p.Judges)
	return stay, err
}

// commitAdvance checks the gates again under the lock, and moves the product if they still hold.
// A slow gate is not run again: it holds if its files still have the digest in passed.
func (pb *Playbook) commitAdvance(
	ctx context.Context, by, product, from string, passed map[string]string,
) (Advance, error) {
	return change(ctx, pb, by, func(b *rules.Board) (Advance, string, error) {
		p, next, err := b.MayAdvance(by, product, pb.evidence(ctx, b))
		if err != nil {
			return Advance{}, "", err
		}
		if p.Phase != from {
			return Advance{}, "", fault.New(fault.Refused, "%s has just moved to %s", p.Name, p.Phase)
		}
		missing, err := pb.missingGates(ctx, b, p, func(g rules.Gate, _ bool) (string, error) {
			digest, err := pb.evidence(ctx, b).Digest(g.Covers(p.Name))
			if digest != passed[g.Permission()] {
				return "the files have changed since it passed; advance again", err
			}
			return "", err
		})
		moved := err == nil && len(missing) == 0
		if moved {
			b.Advance(p, next)
		}
		result := Advance{Product: p.Name, From: from, To: next, Moved: moved, Missing: missing}
		return result, fmt.Sprintf("advances %s from %s to %s", p.Name, from, next), err
	})
}

// A slowCheck checks a command or verdict gate, and returns why it fails, or "" if it holds.
// othersFailed says whether an earlier gate has failed already.
type slowCheck func(g rules.Gate, othersFailed bool) (why string, err error)

// missingGates returns the product's gates that do not hold. Verdicts are checked last, because they
// cost tokens.
func (pb *Playbook) missingGates(
	ctx context.Context, b *rules.Board, p *rules.Product, slow slowCheck,
) ([]Missing, error) {
	order := func(g rules.Gate) int {
		if g.Verdict != "" {
			return 1
		}
		return 0
	}
	gates := slices.Clone(p.Gates())
	slices.SortStableFunc(gates, func(g, h rules.Gate) int { return order(g) - order(h) })
	ev := pb.evidence(ctx, b)
	missing := []Missing{}
	for _, g := range gates {
		var (
			why string
			err error
		)
		switch {
		case g.Permission() != "":
			why, err = slow(g, len(missing) > 0)
		case g.Approval != "":
			why, err = b.LacksApproval(p, g, ev)
		case !ev.Exists(rules.Globs(g.Exists, p.Name)):
			why = "there is no such file, or it is empty"
		}
		if err != nil {
			return nil, err
		}
		if why != "" {
			missing = append(missing, Missing{strings.ReplaceAll(g.String(), "{product}", p.Name), why, g})
		}
	}
	return missing, nil
}
