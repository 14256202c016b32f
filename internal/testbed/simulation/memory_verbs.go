package simulation

import (
	"context"
	"io/fs"
	"slices"
	"testing/fstest"

	"huddle/internal/playbook/rules"
)

// memoryVerbs are the playbook's commands on a board in memory.
type memoryVerbs struct {
	host *memoryHost
	seen fs.FS // the files that the caller has before it
}

// change applies an edit to the host's board, and stores what it changed.
func change[T any](m *memoryHost, edit func(*rules.Board) (T, error)) (T, error) {
	b := m.board()
	result, err := edit(b)
	if err != nil {
		return result, err
	}
	for _, e := range b.Edits() {
		m.files[e.File] = &fstest.MapFile{Data: []byte(e.After)}
	}
	return result, nil
}

// evidenceOf returns the evidence of a checkout whose person has accepted everything.
func evidenceOf(files fs.FS) rules.Evidence {
	return rules.Evidence{
		Digest:   func(covers func(string) bool) (string, error) { return digest(files, covers) },
		Sign:     func(seal string) (string, error) { return "signed-" + seal, nil },
		Signed:   func(seal, signature string) bool { return signature == "signed-"+seal },
		Accepted: func(string) bool { return true },
		Exists: func(globs []string) bool {
			return slices.ContainsFunc(globs, func(glob string) bool {
				matches, _ := fs.Glob(files, glob) // the plan's patterns are valid
				return len(matches) > 0
			})
		},
	}
}

func (v memoryVerbs) Brief(_ context.Context, agent, product string) (rules.Brief, error) {
	return v.host.board().Brief(agent, product)
}

func (v memoryVerbs) Decide(_ context.Context, by, product string, approved bool, note string) (rules.Approval, error) {
	return change(v.host, func(b *rules.Board) (rules.Approval, error) {
		return b.Decide(by, product, approved, note, evidenceOf(v.seen))
	})
}

func (v memoryVerbs) AddHandoff(_ context.Context, n rules.NewHandoff) (rules.Handoff, error) {
	return change(v.host, func(b *rules.Board) (rules.Handoff, error) { return b.AddHandoff(n) })
}

func (v memoryVerbs) MoveHandoff(
	_ context.Context,
	id string,
	step rules.Step,
	by, note string,
) (rules.Handoff, error) {
	return change(v.host, func(b *rules.Board) (rules.Handoff, error) { return b.MoveHandoff(id, step, by, note) })
}

func (v memoryVerbs) Escalate(_ context.Context, n rules.NewEscalation) (rules.Escalation, error) {
	return change(v.host, func(b *rules.Board) (rules.Escalation, error) { return b.Escalate(n) })
}

func (v memoryVerbs) Answer(_ context.Context, id, by, answer string) (rules.Escalation, error) {
	return change(v.host, func(b *rules.Board) (rules.Escalation, error) { return b.Answer(id, by, answer) })
}

func (v memoryVerbs) CloseEscalation(_ context.Context, id, by string) (rules.Escalation, error) {
	return change(v.host, func(b *rules.Board) (rules.Escalation, error) { return b.CloseEscalation(id, by) })
}

func (v memoryVerbs) AddBug(_ context.Context, by string, n rules.NewBug) (rules.Bug, error) {
	return change(v.host, func(b *rules.Board) (rules.Bug, error) { return b.AddBug(by, n) })
}

func (v memoryVerbs) ClearBug(_ context.Context, id, by, note string) (rules.Bug, error) {
	return change(v.host, func(b *rules.Board) (rules.Bug, error) { return b.ClearBug(id, by, note) })
}
