package station

import (
	"context"
	"slices"
	"sync"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/station/radar"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/quote"
)

// catchUpTimeout is how long [Station.CatchUp] waits for git.
const catchUpTimeout = 3 * time.Second

// CatchUp tells the hub of all that has happened in a team's repositories and to its agents' processes, so
// that its board is right even if it has only just started. What git cannot read in time is told later.
func (s *Station) CatchUp(ctx context.Context, teamName string) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	entries, _ := s.list.Repositories() // Refresh logs the errors of this and of follow
	for _, e := range entries {
		r, err := s.follow(e.CommonDir)
		if err != nil || r.current.Load().team != teamName {
			continue
		}
		_ = r.radar().CatchUpAll(ctx) // the radar logs what it cannot read
		_ = r.report(ctx, false)      // report logs its own errors
	}
	s.hub.Reap(exited)
}

// beforeBriefing has the hub's survey say whether an earlier agent's work in the checkout has landed.
func (h *hookCall) beforeBriefing(ctx context.Context) {
	report := h.repository.radar().Report()
	if c, known := report.Checkout(h.Checkout.Root); !known || len(c.Changed) > 0 {
		h.catchUp(ctx, h.repository.readTimes.wait(h.Checkout.Root, h.GitTimeout))
	}
	_ = h.repository.report(ctx, false) // report logs its own errors
}

// A workHistory gives surveys the commits of each piece of work, and tells which work has landed. It is safe
// for concurrent use.
type workHistory struct {
	mu      sync.Mutex
	commits map[commitRange]commitList
	landed  []string // as in [team.Survey.LandedWork], oldest first
}

type commitRange struct{ fork, head conflict.Commit }

type commitList struct {
	total  int
	latest []team.Commit
}

// commitsOf returns how many commits a checkout's unlanded work has, and the latest few.
func (w *workHistory) commitsOf(ctx context.Context, rd *radar.Radar, c radar.Checkout) (int, []team.Commit) {
	const maxCached = 1024
	if len(c.Changed) == 0 || c.Head == c.Fork {
		return 0, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	key := commitRange{fork: c.Fork, head: c.Head}
	list, known := w.commits[key]
	if known {
		return list.total, list.latest
	}
	total, latest, _ := rd.Commits(ctx, c, team.MaxWorkCommits) // the work is shown without what git cannot read
	list.total = total
	for _, commit := range latest {
		subject := quote.Clip(mask.Secrets(commit.Subject), quote.Short)
		list.latest = append(list.latest, team.Commit{ID: string(commit.ID), Subject: subject, At: commit.Time.UTC()})
	}
	if w.commits == nil || len(w.commits) >= maxCached {
		w.commits = make(map[commitRange]commitList)
	}
	w.commits[key] = list
	return list.total, list.latest
}

// landedSince notes the work that has landed between two reports, and returns the names of all that has
// landed lately. A name stays in the list until it has work again, because a survey may be skipped on its way.
func (w *workHistory) landedSince(ctx context.Context, rd *radar.Radar, before, now radar.Report) []string {
	const maxLanded = 100
	w.mu.Lock()
	defer w.mu.Unlock()
	hasWork := func(name string) bool {
		return slices.ContainsFunc(now.Checkouts, func(c radar.Checkout) bool {
			return c.Name == name && len(c.Changed) > 0
		})
	}
	landed := slices.DeleteFunc(slices.Clone(w.landed), hasWork)
	if before.Trunk.Commit != now.Trunk.Commit {
		for _, c := range before.Checkouts {
			if len(c.Changed) > 0 && !hasWork(c.Name) && rd.TrunkChanged(ctx, before, now, c.Changed) {
				landed = append(landed, c.Name)
			}
		}
	}
	for _, c := range now.Checkouts {
		// After a restart there is no earlier read, but a squashed branch still has its commits.
		earlier, _ := before.Checkout(c.Root)
		firstRead := before.Version == 0 || earlier.Unread
		if firstRead && len(c.Changed) == 0 && c.Head != c.Fork && !c.Unsettled {
			landed = append(landed, c.Name)
		}
	}
	w.landed = bounded.Last(landed, maxLanded)
	return w.landed
}
