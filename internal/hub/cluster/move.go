package cluster

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"huddle/internal/hub/store"
	"huddle/internal/server"
)

// A teamUse counts the requests that are being served here on behalf of a team. They
// keep it from being moved merely for balance, and are ended if it has to move.
type teamUse struct {
	requests int
	leaving  bool
	alive    context.Context
	end      context.CancelFunc
}

func (c *Cluster) useLocked(teamName string) *teamUse {
	u := c.uses[teamName]
	if u == nil {
		u = new(teamUse)
		u.alive, u.end = context.WithCancel(context.Background())
		c.uses[teamName] = u
	}
	return u
}

// serve answers a request for a team that is led here, or fails with [store.ErrMoved].
// A stream ends when the team leaves, so that its client comes back to the next leader.
func (c *Cluster) serve(w http.ResponseWriter, r *http.Request, route server.Route, teamName string) error {
	_, session := c.replica.Session()
	c.mu.Lock()
	if !c.hub.Leads(teamName) || c.useLocked(teamName).leaving {
		c.mu.Unlock()
		return store.ErrMoved
	}
	u := c.useLocked(teamName)
	u.requests++
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		u.requests--
	}()
	if !route.RunsTasks { // a task does not move with its team
		ctx, release := within(r.Context(), u.alive)
		defer release()
		ctx, release = within(ctx, session)
		defer release()
		r = r.WithContext(ctx)
	}
	route.Handler.ServeHTTP(w, r)
	return nil
}

// handOver gives a team to another replica. Unless forced, it leaves one that is in
// use. It reports whether it has tried.
func (c *Cluster) handOver(ctx context.Context, teamName string, to store.Epoch, force bool) (bool, error) {
	c.mu.Lock()
	u := c.useLocked(teamName)
	if u.leaving || u.requests > 0 && !force {
		c.mu.Unlock()
		return false, nil
	}
	u.leaving = true
	c.mu.Unlock()
	defer c.endUse(teamName)
	return true, c.hub.HandOver(ctx, teamName, to)
}

// endUse ends the streams of a team, so that their clients come back to its next leader.
func (c *Cluster) endUse(teamName string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.useLocked(teamName).end()
	delete(c.uses, teamName)
}

// A replica that leads a tenth more teams than its share, and then some, gives a few
// at a time to the one that leads the fewest.
const (
	rebalanceInterval = time.Second
	rebalanceStep     = 25
)

// surplus returns how many teams a replica should give away, and to which.
func surplus(live []store.ReplicaEntry, self int64) (int, store.ReplicaEntry) {
	var own, total int
	for _, e := range live {
		total += e.Teams
		if e.ID == self {
			own = e.Teams
		}
	}
	if own == 0 {
		return 0, store.ReplicaEntry{}
	}
	share := (total + len(live) - 1) / len(live)
	emptiest := slices.MinFunc(live, func(a, b store.ReplicaEntry) int { return cmp.Compare(a.Teams, b.Teams) })
	if own <= share+share/10 {
		return 0, emptiest
	}
	return min(own-share, share-emptiest.Teams, rebalanceStep), emptiest
}

func (c *Cluster) rebalance(ctx context.Context) {
	n, to := surplus(c.live(), c.replica.ID())
	if n == 0 || !c.moving.TryLock() {
		return
	}
	defer c.moving.Unlock()
	ctx, cancel := context.WithTimeout(ctx, rebalanceInterval)
	defer cancel()
	teams, err := c.replica.Led(ctx)
	if err != nil || c.remoteOf(to).refresh(ctx) != nil { // it must be there to be given anything
		return
	}
	rand.Shuffle(len(teams), func(i, j int) { teams[i], teams[j] = teams[j], teams[i] })
	for i := 0; i < len(teams) && n > 0 && ctx.Err() == nil; i++ {
		if tried, _ := c.handOver(ctx, teams[i], to.Epoch, false); tried { // what fails is left for the next round
			n--
		}
	}
	_ = c.replica.Refresh(ctx) // or else the next heartbeat does
}

// leave shares this replica's teams out among the others, so that they need not wait for
// its last requests to finish. Any that are left go to whoever asks once it has closed.
func (c *Cluster) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var (
		mu         sync.Mutex
		successors []store.Epoch
	)
	_ = c.eachRemote(ctx, func(ctx context.Context, e store.ReplicaEntry, r *remote) error {
		err := r.refresh(ctx)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			successors = append(successors, e.Epoch)
		}
		return err
	})
	if len(successors) == 0 {
		return
	}
	teams, _ := c.replica.Led(ctx)
	for i := 0; i < len(teams) && ctx.Err() == nil; i++ {
		_, _ = c.handOver(ctx, teams[i], successors[i%len(successors)], true)
	}
}

// Gather brings teams here, wherever they are led, and runs f. If that fails with
// [store.ErrMoved], it does both again. Once it has succeeded, the teams' streams end.
func (c *Cluster) Gather(ctx context.Context, teams []string, f func() error) error {
	c.moving.Lock()
	defer c.moving.Unlock()
	err := c.route(ctx, routedCall{
		find: func(ctx context.Context, _ bool) (*remote, error) {
			for _, name := range teams {
				if err := c.fetch(ctx, name); err != nil {
					return nil, err
				}
			}
			return nil, nil
		},
		do:    func(context.Context, *remote) error { return f() },
		final: func(err error) bool { return !nothingDone(err) },
	})
	if err != nil {
		return err
	}
	for _, name := range teams {
		c.endUse(name)
	}
	c.RefreshOthers(ctx)
	return nil
}

// fetch has a team's leader hand it to this replica.
func (c *Cluster) fetch(ctx context.Context, teamName string) error {
	from, err := c.leaderOf(teamName)(ctx, true)
	if from == nil {
		return err
	}
	epoch, _ := c.replica.Session()
	return attempt(ctx, from, func(ctx context.Context, r *remote) error {
		_, err := opHandOver.Do(ctx, r.client, handOverRequest{Team: teamName, To: epoch})
		return err
	})
}
