package hub

import (
	"context"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub/worksync"
	"huddle/internal/team/rules"
)

// Publish is [worksync.Store.Publish].
func (h *Hub) Publish(ctx context.Context, teamName string, u worksync.Update) ([]conflict.ID, error) {
	if err := h.view(ctx, teamName, func(*rules.Team) {}); err != nil {
		return nil, err
	}
	return h.work.Publish(teamName, u)
}

// Follow sends a station the others' work as it changes, until ctx ends or send
// fails. It also fails once the team has been unloaded or read back, since its
// surveys are then lost and its work may be elsewhere: a station that follows anew
// sends both again.
func (h *Hub) Follow(
	ctx context.Context, teamName string, s worksync.Subscription, send func(worksync.News) error,
) error {
	const checkEvery = 2 * time.Second
	ts, err := h.lockTeam(ctx, teamName)
	if err != nil {
		return err
	}
	followed := ts.team
	ts.mu.Unlock()
	filter, err := h.filterFor(ctx, teamName, s.Member)
	if err != nil {
		return err
	}
	feed, err := h.work.Subscribe(teamName, s)
	if err != nil {
		return err
	}
	defer feed.Close()
	check := time.NewTicker(checkEvery)
	defer check.Stop()
	for {
		round, more := feed.Round()
		for _, news := range round {
			if err := send(filter.News(news)); err != nil {
				return err
			}
		}
		for sent := time.Now(); more != nil && time.Since(sent) < worksync.HeartbeatInterval-checkEvery; {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-h.stopped:
				return fault.New(fault.Unavailable, "the hub has stopped")
			case <-more:
				more = nil
			case <-check.C:
				if !ts.holds(followed) {
					return fault.New(fault.Unavailable, "team %s has been reloaded", teamName)
				}
				if feed.Superseded() {
					return fault.New(fault.Unavailable, "the station has connected again")
				}
			}
		}
	}
}

func (ts *teamState) holds(t *rules.Team) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.team == t
}
