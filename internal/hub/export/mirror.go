package export

import (
	"context"
	"log/slog"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"huddle/internal/rpc"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// A Mirror exports every team of a hub as it changes, off the path of its calls.
type Mirror struct {
	dir     string
	prompts bool
	log     *slog.Logger

	mu      sync.Mutex
	last    map[string]team.Seq
	changed map[string]bool // by team; true if its history has jumped, as when it is forgotten or restored
	wake    chan struct{}
}

// NewMirror returns a Mirror that writes the default team to dir, and each other
// to dir/teams/NAME. If dir is "", it does nothing.
func NewMirror(dir string, prompts bool, log *slog.Logger) *Mirror {
	return &Mirror{
		dir:     dir,
		prompts: prompts,
		log:     log,
		last:    make(map[string]team.Seq),
		changed: make(map[string]bool),
		wake:    make(chan struct{}, 1),
	}
}

// Observe is told of each commit. It never blocks.
func (m *Mirror) Observe(teamName string, events []team.Event) {
	if m.dir == "" || len(events) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.noteLocked(teamName, events[0].Seq != m.last[teamName]+1)
	m.last[teamName] = events[len(events)-1].Seq
}

func (m *Mirror) retry(teamName string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.noteLocked(teamName, false)
}

func (m *Mirror) noteLocked(teamName string, restart bool) {
	m.changed[teamName] = m.changed[teamName] || restart
	sleep.Wake(m.wake)
}

// Run exports until ctx ends, and then what is left.
func (m *Mirror) Run(ctx context.Context, h rpc.Conn) {
	const pause, pauseAfterFailure = 500 * time.Millisecond, time.Minute
	exporters := make(map[string]*Exporter)
	failed := make(map[string]time.Time)
	for stopping := false; !stopping; {
		select {
		case <-m.wake:
		case <-ctx.Done():
		}
		sleep.For(ctx, pause)       // more changes gather
		stopping = ctx.Err() != nil // what changes during this round needs one more
		for name, restart := range m.takeChanged() {
			if restart || exporters[name] == nil {
				exporters[name] = New(h, Options{Team: name, Dir: m.dirOf(name), Prompts: m.prompts})
			}
			if time.Since(failed[name]) < pauseAfterFailure {
				m.retry(name)
			} else if _, err := exporters[name].Run(context.WithoutCancel(ctx)); err != nil {
				m.log.Error("cannot export", "team", name, "error", err)
				failed[name] = time.Now()
				m.retry(name)
			}
		}
	}
}

func (m *Mirror) takeChanged() map[string]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	changed := m.changed
	m.changed = make(map[string]bool)
	return changed
}

func (m *Mirror) dirOf(teamName string) string {
	switch teamName {
	case team.Default:
		return m.dir
	case ".", "..":
		teamName += "+"
	}
	return filepath.Join(m.dir, "teams", url.PathEscape(teamName))
}
