package playbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
)

// An Advance is an attempt to move a product to its next phase.
type Advance struct {
	Product string    `json:"product"`
	From    string    `json:"from"`
	To      string    `json:"to"`
	Moved   bool      `json:"moved"`
	Missing []Missing `json:"missing"`
}

func (a Advance) String() string {
	if a.Moved {
		return fmt.Sprintf("%s moved from %s to %s.", a.Product, a.From, a.To)
	}
	lines := []string{fmt.Sprintf("%s stays in %s until:", a.Product, a.From)}
	for _, m := range a.Missing {
		lines = append(lines, "- "+m.Gate, "  "+strings.ReplaceAll(m.Why, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}

// Missing is a gate that does not hold.
type Missing struct {
	Gate string `json:"gate"`
	Why  string `json:"why"`
}

func (pb *Playbook) evidence(ctx context.Context, b *rules.Board) rules.Evidence {
	return rules.Evidence{
		Digest: func(covers func(string) bool) (string, error) {
			l, err := pb.ledger()
			if err != nil {
				return "", err
			}
			return l.Digest(ctx, covers)
		},
		Sign: pb.trust.Sign,
		Signed: func(seal, signature string) bool {
			permissions, _ := pb.permissions(b) // if they cannot be read, none is accepted
			signers := slices.DeleteFunc(slices.Clone(b.Plan.Signers), func(key string) bool { return !permissions.Accepted(rules.SignerPermission(key)) })
			return pb.trust.Signed(seal, signature, signers)
		},
	}
}

// Decide records an approval or a rejection of a product's files as they are now.
func (pb *Playbook) Decide(ctx context.Context, by, product string, approved bool, note string) (rules.Approval, error) {
	return change(ctx, pb, by, func(b *rules.Board) (rules.Approval, string, error) {
		caller, known := b.Identify(pb.opts.Names...)
		if approver, _ := b.Agent(by); known && !rules.IsPerson(by) && approver.Name != caller.Name {
			return rules.Approval{}, "", fault.New(fault.Refused, "you are %s, and cannot decide for %s", caller.Name, by)
		}
		record, err := b.Decide(by, product, approved, note, pb.evidence(ctx, b))
		if err == nil && pb.shown != nil && record.Seal != pb.shown.Seal {
			err = fault.New(fault.Refused,
				"the files of %s have changed since they were shown: look at them again", product)
		}
		does := "rejects"
		if approved {
			does = "approves"
		}
		return record, fmt.Sprintf("%s %s in %s: %s", does, record.Product, record.Phase, note), err
	})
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
	b, err := pb.look(ctx)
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
	passed := map[string]string{} // by a slow gate's term, the digest of the files that passed it
	missing, err := pb.missing(ctx, b, p, func(g rules.Gate, hopeless bool) (string, error) {
		digest := func() (err error) {
			passed[g.Permission()], err = pb.evidence(ctx, b).Digest(g.Covers(p.Name))
			return err
		}
		if g.Verdict != "" { // it is about the files as the peer is given them
			if err := digest(); err != nil {
				return "", err
			}
			return pb.try(ctx, b, p, g, hopeless)
		}
		why, err := pb.try(ctx, b, p, g, hopeless)
		if why != "" || err != nil {
			return why, err
		}
		return "", digest() // a command may leave files of its own
	})
	if err != nil || len(missing) > 0 {
		return Advance{Product: p.Name, From: p.Phase, To: next, Missing: missing}, err
	}
	from := p.Phase
	return change(ctx, pb, by, func(b *rules.Board) (Advance, string, error) {
		p, next, err := b.MayAdvance(by, product, pb.evidence(ctx, b))
		if err != nil {
			return Advance{}, "", err
		}
		if p.Phase != from {
			return Advance{}, "", fault.New(fault.Refused, "%s has just moved to %s", p.Name, p.Phase)
		}
		missing, err := pb.missing(ctx, b, p, func(g rules.Gate, _ bool) (string, error) {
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
		return Advance{p.Name, from, next, moved, missing}, fmt.Sprintf("advances %s from %s to %s", p.Name, from, next), err
	})
}

// missing returns the product's gates that do not hold. slow judges commands and
// verdicts; verdicts come last, and slow is told if another gate has failed.
func (pb *Playbook) missing(ctx context.Context, b *rules.Board, p *rules.Product, slow func(g rules.Gate, hopeless bool) (string, error)) ([]Missing, error) {
	gates := slices.Clone(p.Gates())
	slices.SortStableFunc(gates, func(g, h rules.Gate) int { return min(len(g.Verdict), 1) - min(len(h.Verdict), 1) })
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
			why, err = b.LacksApproval(p, g, pb.evidence(ctx, b))
		case !pb.exists(rules.Globs(g.Exists, p.Name)):
			why = "there is no such file, or it is empty"
		}
		if err != nil {
			return nil, err
		}
		if why != "" {
			missing = append(missing, Missing{strings.ReplaceAll(g.String(), "{product}", p.Name), why})
		}
	}
	return missing, nil
}

// exists reports whether a glob matches a file that has something in it.
func (pb *Playbook) exists(globs []string) bool {
	files, found := os.DirFS(pb.dir), errors.New("found")
	return slices.ContainsFunc(globs, func(glob string) bool {
		return errors.Is(doublestar.GlobWalk(files, glob, func(path string, _ fs.DirEntry) error {
			if info, err := fs.Stat(files, path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				return found
			}
			return nil
		}, doublestar.WithNoFollow()), found)
	})
}
