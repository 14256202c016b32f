package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"huddle/internal/hub"
	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// The large team.
const (
	agents       = 1_000
	filesEach    = 100
	notesEach    = 20
	touchesAFile = 10 // which makes a million events
)

// fill builds the large team through a hub in this process.
func fill(ctx context.Context, path string) error {
	db, err := store.Open(ctx, path)
	if err != nil {
		return err
	}
	h := hub.New(db, hub.Options{})
	text := newProse(1)
	var g errgroup.Group
	for i := range agents {
		g.Go(func() error {
			for _, c := range workOf(i, text) {
				c.Who.Name = team.Name(fmt.Sprint("worker-", i))
				reply, err := h.Call(ctx, team.Default, c)
				if err := errors.Join(err, h.Settle(ctx, team.Default, reply.Receipt, true)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err = g.Wait()
	h.Close()
	return errors.Join(err, db.Close())
}

func fileOf(agent, n int) target.Target {
	return target.Target(fmt.Sprintf("services/team%d/package%d/handler_%d.go", agent/20, agent, n))
}

func workOf(agent int, text *prose) []team.Call {
	calls := []team.Call{{Intent: &team.Intent{Text: text.sentence(8)}}}
	for n := range notesEach {
		note := team.Note{Text: text.sentence(30)}
		if n%2 == 0 {
			note.About = []target.Target{fileOf(agent, n)}
		}
		calls = append(calls, team.Call{Note: &note})
	}
	touches := make([]team.Touch, filesEach)
	for n := range touches {
		touches[n] = team.Touch{Action: "edit", Target: fileOf(agent, n)}
	}
	for range touchesAFile {
		calls = append(calls, team.Call{Touches: touches})
	}
	return calls
}

// prose makes up text whose words follow Zipf's law, as real words do.
type prose struct {
	mu   sync.Mutex
	zipf *rand.Zipf
}

func newProse(seed uint64) *prose {
	const vocabulary = 20_000
	return &prose{zipf: rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.05, 10, vocabulary)}
}

func (p *prose) sentence(words int) string {
	const consonants, vowels = "bcdfghklmnprstvz", "aiou"
	p.mu.Lock()
	defer p.mu.Unlock()
	var b strings.Builder
	for range words {
		for n := p.zipf.Uint64() + 64; n > 0; n /= 64 {
			b.Write([]byte{consonants[n%16], vowels[n/16%4]})
		}
		b.WriteByte(' ')
	}
	return strings.TrimSpace(b.String())
}

// question returns the arguments of a query, of each sort in turn.
func (p *prose) question(n int) string {
	return fmt.Sprintf(`{"question":%q}`, []string{
		"who is doing what?",
		fmt.Sprintf("what has worker-%d done today?", n%agents),
		fmt.Sprintf("is anyone in services/team%d?", n%(agents/20)),
		"what do we know about " + p.sentence(4) + "?",
	}[n%4])
}
