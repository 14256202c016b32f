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
	"sync"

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

	gate rules.Gate
}

// evidence gives the rules the file hashes and signatures that they cannot compute themselves.
func (pb *Playbook) evidence(ctx context.Context, b *rules.Board) rules.Evidence {
	permissions := sync.OnceValue(func() Permissions {
		permissions, _ := pb.permissions(b) // if they cannot be read, none is accepted
		return permissions
	})
	return rules.Evidence{
		Exists:   pb.exists,
		Accepted: func(permission string) bool { return permissions().Accepted(permission) },
		Digest:   func(covers func(string) bool) (string, error) { return pb.digest(ctx, covers) },
		Sign:     pb.trust.Sign,
		Signed: func(seal, signature string) bool {
			signers := slices.DeleteFunc(slices.Clone(b.Plan.Signers), func(key string) bool {
				return !permissions().Accepted(rules.SignerPermission(key))
			})
			return pb.trust.Signed(seal, signature, signers)
		},
	}
}

// digest returns a hash of the files for which covers is true.
func (pb *Playbook) digest(ctx context.Context, covers func(file string) bool) (string, error) {
	l, err := pb.ledger()
	if err != nil {
		return "", err
	}
	return l.Digest(ctx, covers)
}

// Decide records an approval or a rejection of a product's files as they are now.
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
		record, err := b.Decide(by, product, approved, note, pb.evidence(ctx, b))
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
	passed := map[string]string{} // the digest of the files that passed each slow gate, by its permission
	missing, err := pb.missingGates(ctx, b, p, func(g rules.Gate, othersFailed bool) (why string, err error) {
		why, passed[g.Permission()], err = pb.runAndDigest(ctx, b, p, g, othersFailed)
		return why, err
	})
	if err != nil || len(missing) > 0 {
		return Advance{Product: p.Name, From: p.Phase, To: next, Missing: missing}, err
	}
	return pb.commitAdvance(ctx, by, product, p.Phase, passed)
}

// runAndDigest runs a command or verdict gate. It returns why the gate failed, if it did, and the
// digest of the files that the result applies to.
func (pb *Playbook) runAndDigest(
	ctx context.Context, b *rules.Board, p *rules.Product, g rules.Gate, othersFailed bool,
) (why, digest string, err error) {
	if g.Verdict != "" { // a verdict applies to the files as the peer is given them
		if digest, err = pb.digest(ctx, g.Covers(p.Name)); err != nil {
			return "", "", err
		}
		why, err = pb.runGate(ctx, b, p, g, othersFailed)
		return why, digest, err
	}
	why, err = pb.runGate(ctx, b, p, g, othersFailed)
	if why != "" || err != nil {
		return why, "", err
	}
	digest, err = pb.digest(ctx, g.Covers(p.Name)) // after the command, which may write files of its own
	return "", digest, err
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
			digest, err := pb.digest(ctx, g.Covers(p.Name))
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
			missing = append(missing, Missing{strings.ReplaceAll(g.String(), "{product}", p.Name), why, g})
		}
	}
	return missing, nil
}

// exists reports whether a glob matches a file that has something in it.
func (pb *Playbook) exists(globs []string) bool {
	files := os.DirFS(pb.dir)
	found := errors.New("found")
	return slices.ContainsFunc(globs, func(glob string) bool {
		err := doublestar.GlobWalk(files, glob, func(path string, _ fs.DirEntry) error {
			if info, err := fs.Stat(files, path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				return found
			}
			return nil
		}, doublestar.WithNoFollow())
		return errors.Is(err, found)
	})
}
