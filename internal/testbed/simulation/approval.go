package simulation

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"

	"huddle/internal/playbook/rules"
)

// An approvalKey names one approver's gate for one product.
type approvalKey struct{ product, phase, approver string }

// phaseOf returns the plan's phase of this name.
func phaseOf(b *rules.Board, name string) rules.Phase {
	return b.Plan.Phases[slices.IndexFunc(b.Plan.Phases, func(ph rules.Phase) bool { return ph.Name == name })]
}

// noteApproval remembers the files that an approver had before it, apart from the scheduler's own seal.
func (w *world) noteApproval(record rules.Approval, seen fs.FS) error {
	for _, g := range phaseOf(w.board(), record.Phase).Gates {
		if g.Approval != record.By {
			continue
		}
		hash, err := digest(seen, g.Covers(record.Product))
		if err != nil {
			return err
		}
		w.approved[approvalKey{record.Product, record.Phase, record.By}] = hash
	}
	return nil
}

// noteAdvance checks that a product which has just moved on has the very files that were approved.
func (w *world) noteAdvance(product, from, to string) error {
	w.logf("%s moves from %s to %s", product, from, to)
	b := w.board()
	if to == b.Plan.Phases[len(b.Plan.Phases)-1].Name {
		w.reached[product] = w.now().Sub(w.began)
	}
	for _, g := range phaseOf(b, from).Gates {
		if g.Approval == "" {
			continue
		}
		landed, err := digest(w.host.person().files, g.Covers(product))
		if err != nil {
			return err
		}
		w.result.Approvals++
		if landed != w.approved[approvalKey{product, from, g.Approval}] {
			w.violate("%s left %s with other files than %s approved", product, from, g.Approval)
		}
	}
	return nil
}

// digest returns a hash of the names and contents of the files for which covers is true.
func digest(files fs.FS, covers func(file string) bool) (string, error) {
	sum := sha256.New()
	err := walk(files, func(file string) error {
		if !covers(file) {
			return nil
		}
		data, err := fs.ReadFile(files, file)
		fmt.Fprintf(sum, "%q %q\n", file, data)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// walk calls visit for each file of a checkout, in order.
func walk(files fs.FS, visit func(file string) error) error {
	return fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file == ".git" && entry.IsDir():
			return fs.SkipDir
		case file == ".git" || entry.IsDir():
			return nil
		}
		return visit(file)
	})
}
