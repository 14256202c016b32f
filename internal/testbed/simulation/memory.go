package simulation

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"testing/fstest"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// A memoryHost carries out the agenda on files in memory. Each run has its own copy of them.
type memoryHost struct {
	*world
	files    fstest.MapFS
	unlanded map[[2]string]fstest.MapFS // what each agent has written on each product, and not landed
}

// newMemoryHost returns the host for a copy of a checkout.
func newMemoryHost(w *world, checkout fs.FS) (host, error) {
	m := &memoryHost{world: w, files: fstest.MapFS{}, unlanded: map[[2]string]fstest.MapFS{}}
	err := walk(checkout, func(file string) error {
		data, err := fs.ReadFile(checkout, file)
		m.files[file] = &fstest.MapFile{Data: data}
		return err
	})
	if w.Plan != "" {
		m.files[rules.PlanFile] = &fstest.MapFile{Data: []byte(w.Plan)}
	}
	if w.Mode == Cron {
		return &cronHost{memoryHost: m, next: w.now()}, err
	}
	return m, err
}

func (m *memoryHost) look(ctx context.Context) (time.Time, error) {
	const mostTasks = 100 // far more than a story has at one moment
	for range mostTasks {
		agenda, err := m.board().Agenda(evidenceOf(m.files))
		if err != nil || len(agenda.Tasks) == 0 {
			m.checkOutlooks(agenda)
			return agenda.Wake, err
		}
		if t := agenda.Tasks[0]; t.Reason == rules.ReasonGates {
			err = m.checkGates(t)
		} else {
			err = m.start(ctx, t)
		}
		if err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, errors.New("the agenda never runs out of tasks")
}

// checkOutlooks checks that no product is left for good with nobody told. Unless it has reached the last
// phase, it must be running, wait for a time or for a run, or need the person.
func (m *memoryHost) checkOutlooks(agenda rules.Agenda) {
	ends := func(w rules.Wait) bool { return w.NeedsPerson() || w.Until.After(m.now()) || w.Kind == rules.WaitQueue }
	for _, o := range agenda.Products {
		if m.reached[o.Product] == 0 && len(o.Running) == 0 && !slices.ContainsFunc(o.Waits, ends) {
			m.violate("%s is stranded: %+v", o.Product, o.Waits)
		}
	}
}

// start records a run, and begins it in a copy of the files. What it writes lands if it succeeds.
func (m *memoryHost) start(ctx context.Context, t rules.Task) error {
	start, err := change(m, func(b *rules.Board) (rules.Start, error) { return b.StartRun(t, evidenceOf(m.files)) })
	if err != nil {
		return err
	}
	key := [2]string{t.Agent, t.Product}
	written := fstest.MapFS{}
	maps.Copy(written, m.unlanded[key])
	m.unlanded[key] = written
	tree := maps.Clone(m.files)
	maps.Copy(tree, written)
	return m.begin(ctx, t.Agent, m.workspace(tree, written), func(reply playbook.Reply, err error) error {
		start.Run.Tokens = reply.Tokens
		start.Run.Outcome = rules.Succeeded
		if err != nil {
			start.Run.Outcome = rules.Errored
			start.Run.Note = err.Error()
		} else {
			maps.Copy(m.files, written)
			delete(m.unlanded, key)
		}
		_, err = change(m, func(b *rules.Board) (rules.Run, error) { return start.Run, b.EndRun(start) })
		return err
	})
}

// workspace returns a workspace that reads a tree, and writes both to it and to written.
func (m *memoryHost) workspace(tree, written fstest.MapFS) workspace {
	return workspace{verbs: memoryVerbs{m, tree}, files: tree, write: func(file, text string) error {
		tree[file] = &fstest.MapFile{Data: []byte(text)}
		written[file] = tree[file]
		return nil
	}}
}

// checkGates advances a product, or records why it stays.
func (m *memoryHost) checkGates(t rules.Task) error {
	check, err := m.board().BeginGateCheck(t, evidenceOf(m.files))
	if err != nil {
		return err
	}
	shut, err := m.advance(t.Product)
	if err != nil || len(shut) == 0 {
		return err
	}
	check.Outcome = rules.Succeeded
	if slices.ContainsFunc(shut, func(g rules.Gate) bool { return g.Command != "" }) {
		check.Outcome = rules.CommandFailed
	} else if !slices.ContainsFunc(shut, rules.Gate.ForPerson) {
		m.violate("the agenda would advance %s, but %v does not hold", t.Product, shut)
	}
	_, err = change(m, func(b *rules.Board) (rules.Run, error) { return check, b.EndGateCheck(check) })
	return err
}

// advance moves a product on, or returns the gates that do not hold.
func (m *memoryHost) advance(product string) (shut []rules.Gate, err error) {
	var from, to string
	shut, err = change(m, func(b *rules.Board) ([]rules.Gate, error) {
		p, next, err := b.MayAdvance(rules.Scheduler, product, evidenceOf(m.files))
		if err != nil {
			return nil, err
		}
		shut := m.shutGates(b, p)
		if len(shut) == 0 {
			from, to = p.Phase, next
			b.Advance(p, next)
		}
		return shut, nil
	})
	if err != nil || len(shut) > 0 {
		return shut, err
	}
	return nil, m.noteAdvance(product, from, to)
}

// shutGates returns the product's gates that do not hold. The only command is the health check.
func (m *memoryHost) shutGates(b *rules.Board, p *rules.Product) []rules.Gate {
	ev := evidenceOf(m.files)
	return slices.DeleteFunc(slices.Clone(p.Gates()), func(g rules.Gate) bool {
		switch {
		case g.Command != "":
			return m.story.isLive(p.Name)
		case g.Approval != "":
			why, err := b.LacksApproval(p, g, ev)
			return why == "" && err == nil
		}
		return ev.Exists(rules.Globs(g.Exists, p.Name))
	})
}

// kill leaves the runs recorded as running, so they count as lost once their time is up.
func (m *memoryHost) kill(context.Context) error { return nil }

func (m *memoryHost) person() workspace { return m.workspace(m.files, m.files) }

func (m *memoryHost) needs(context.Context) ([]playbook.Need, error) {
	b := m.board()
	agenda, err := b.Agenda(evidenceOf(m.files))
	needs := answerNeeds(b)
	for _, o := range agenda.Products {
		if o.WaitsFor(rules.WaitApproval) {
			needs = append(needs, approvalNeed(o.Product))
		}
	}
	for _, stuck := range b.Stuck(agenda) {
		needs = append(needs, playbook.Need{Kind: playbook.NeedStuck, Item: stuck.Item})
	}
	return needs, cmp.Or(err, b.Err())
}

func answerNeeds(b *rules.Board) (needs []playbook.Need) {
	for _, item := range b.ForPerson() {
		needs = append(needs, playbook.Need{Kind: playbook.NeedAnswer, Item: item})
	}
	return needs
}

func approvalNeed(product string) playbook.Need {
	return playbook.Need{
		Kind: playbook.NeedApproval,
		Item: rules.Item{Product: product, Text: product + " needs your go."},
	}
}
