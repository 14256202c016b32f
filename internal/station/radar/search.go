package radar

import (
	"context"
	"slices"
	"time"
)

// verifyInterval is how often, at most, a watched checkout is read in case its file
// system reports no events, as network and container mounts may not.
const verifyInterval = time.Minute

// cpuBudgets limit each way of searching. Those that are spent while every checkout is idle add up to
// less than 1% of a core.
type cpuBudgets struct {
	ownFiles       cpuBudget // checking the files that a checkout has changed
	contestedFiles cpuBudget // checking the files that other checkouts have changed
	activeReads    cpuBudget // reading an active checkout whole
	idleReads      cpuBudget // reading any checkout whole
}

func newCPUBudgets() cpuBudgets {
	return cpuBudgets{
		ownFiles:       newCPUBudget(0.0025),
		contestedFiles: newCPUBudget(0.0025),
		activeReads:    newCPUBudget(0.15),
		idleReads:      newCPUBudget(0.0015),
	}
}

// search looks for edits that nothing has reported, for as long as the processor budgets last. The
// worktrees must be ordered with the most recently changed first.
func (m *monitor) search(ctx context.Context, schedules []*schedule) {
	start := time.Now()
	for _, s := range schedules {
		if !s.watched {
			m.probe(ctx, s, &m.ownFiles, s.reader.Dirty)
		}
	}

	slices.SortFunc(schedules, func(a, b *schedule) int { return a.lastFullRead.Compare(b.lastFullRead) })
	for _, s := range schedules {
		if !s.watched && s.active() {
			m.activeReads.spend(func() { m.readAll(ctx, s) })
		}
		unwatchedAndUnread := !s.watched && s.lastFullRead.Before(start)
		if unwatchedAndUnread || time.Since(s.lastFullRead) > verifyInterval {
			m.idleReads.spend(func() { m.readAll(ctx, s) })
		}
	}

	// A conflict needs two sides, so the edits that matter at once are those to
	// files that another checkout has changed.
	slices.SortFunc(schedules, func(a, b *schedule) int { return a.lastProbe.Compare(b.lastProbe) })
	for _, s := range schedules {
		if !s.watched && s.lastFullRead.Before(start) && m.probe(ctx, s, &m.contestedFiles, m.Report().changed) {
			s.lastProbe = start
		}
	}
}

// probe reads those of some paths whose metadata shows an edit. It reports false if the budget did not
// allow the check.
func (m *monitor) probe(ctx context.Context, s *schedule, a *cpuBudget, paths func() []string) bool {
	var edited []string
	s.readMu.Lock()
	looked := a.spend(func() { edited = s.reader.Edited(paths()) })
	s.readMu.Unlock()
	if len(edited) > 0 {
		m.readAndPublish(ctx, s, request{paths: edited})
	}
	return looked
}

// changed returns each checkout's changed paths.
func (r Report) changed() []string {
	var paths []string
	for _, c := range r.Checkouts {
		paths = append(paths, c.Changed...)
	}
	return paths
}
