// Package notifier tells an agent, in an alert, how a task turned out that it could
// not wait for.
//
// The agent's call runs up a debt as soon as it has a task, and says how long it
// will wait. If it hands the outcome over itself, it settles the debt. Whatever
// else becomes of the call, or of the hub, the courier pays, once.
package notifier

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// A Pending is the outcome of a task, owed to the agent that By names.
type Pending struct {
	By   bridge.Caller `json:"by"`
	Task string        `json:"task"`

	// Until then the agent waits by itself, and answers for any permission.
	Until time.Time `json:"until,omitzero"`
}

// key names the debt's file.
func (d Pending) key() string {
	sum := sha256.Sum256([]byte(d.Task + "\x00" + d.By.Team + "\x00" + d.By.Agent))
	return hex.EncodeToString(sum[:12])
}

// A CallFunc makes a call on a team.
type CallFunc func(ctx context.Context, teamName string, c team.Call) (team.Reply, error)

// A Notifier is safe for concurrent use.
type Notifier struct {
	tasks bridge.Service
	tell  CallFunc
	dir   string
	log   *slog.Logger

	mu     sync.Mutex
	rounds map[string]*round // by key

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// A round is the seeing through of one debt.
type round struct {
	debt    Pending       // the courier's lock guards it
	changed chan struct{} // the debt has, or its task
	stop    context.CancelFunc
}

// New starts a courier that keeps its debts in a folder, and takes up those that
// are there. The caller closes it before the hub.
func New(tasks bridge.Service, tell CallFunc, dir string, log *slog.Logger) *Notifier {
	c := &Notifier{tasks: tasks, tell: tell, dir: dir, log: log, rounds: make(map[string]*round)}
	c.life, c.stop = context.WithCancel(context.Background())
	c.mu.Lock()
	defer c.mu.Unlock()
	files, _ := os.ReadDir(dir) // there may never have been a debt
	for _, file := range files {
		var d Pending
		if data, err := os.ReadFile(filepath.Join(dir, file.Name())); err == nil && json.Unmarshal(data, &d) == nil && d.key() == file.Name() {
			c.takeLocked(d)
		}
	}
	return c
}

// Close leaves what is still owed to the next courier.
func (c *Notifier) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.workers.Wait()
}

// Register records a debt, or moves its [Pending.Until].
func (c *Notifier) Register(_ context.Context, d Pending) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, _ := json.Marshal(d) // a debt always encodes
	err := os.MkdirAll(c.dir, 0o700)
	if err == nil {
		err = atomicfile.Write(filepath.Join(c.dir, d.key()), data, 0o600)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "task %s runs, but its result cannot be promised; see it with huddle tasks show: %w", d.Task, err)
	}
	c.takeLocked(d)
	return nil
}

// Acknowledge cancels a debt whose agent has been given the task as it was after so
// many events. If the task has gone on since, what comes of that is still owed.
func (c *Notifier) Acknowledge(ctx context.Context, d Pending, events int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, now, err := c.tasks.Task(ctx, d.By, d.Task)
	if err == nil && now == events {
		c.dropLocked(d.key())
	}
	return err
}

func (c *Notifier) takeLocked(d Pending) {
	if r := c.rounds[d.key()]; r != nil {
		r.debt = d
		sleep.Wake(r.changed)
		return
	}
	if c.life.Err() != nil {
		return
	}
	ctx, stop := context.WithCancel(c.life)
	r := &round{debt: d, changed: make(chan struct{}, 1), stop: stop}
	c.rounds[d.key()] = r
	c.workers.Go(func() { c.see(ctx, r) })
	c.workers.Go(func() { // as a follower, it also keeps a permission request standing
		defer sleep.Wake(r.changed)
		_ = c.tasks.Events(ctx, d.By, d.Task, 0, true, func(e bridge.Event) error { // see meets the same error
			if e.Status != nil {
				sleep.Wake(r.changed)
			}
			return nil
		})
	})
}

func (c *Notifier) dropLocked(key string) {
	if r := c.rounds[key]; r != nil {
		r.stop()
		delete(c.rounds, key)
		os.Remove(filepath.Join(c.dir, key))
	}
}

func (c *Notifier) see(ctx context.Context, r *round) {
	const retry = 5 * time.Second
	for ctx.Err() == nil {
		c.mu.Lock()
		d := r.debt
		c.mu.Unlock()
		var again <-chan time.Time
		if wait := time.Until(d.Until); wait > 0 {
			again = time.After(wait)
		} else if paid, err := c.pay(ctx, d); paid || fault.KindOf(err) == fault.NotFound { // the task or the agent has been forgotten
			c.mu.Lock()
			if ctx.Err() == nil && r.debt.Until.Equal(d.Until) {
				c.dropLocked(d.key())
			}
			c.mu.Unlock()
		} else if err != nil && ctx.Err() == nil {
			c.log.Warn("cannot tell an agent of its task", "task", d.Task, "error", err)
			again = time.After(retry)
		}
		select {
		case <-r.changed:
		case <-again:
		case <-ctx.Done():
		}
	}
}

// pay tells of the task if its turn is over. Nobody is left to ask for a permission,
// unless the task is someone else's.
func (c *Notifier) pay(ctx context.Context, d Pending) (paid bool, err error) {
	t, events, err := c.tasks.Task(ctx, d.By, d.Task)
	if t.Permission != nil && t.Caller.Agent == d.By.Agent {
		_ = c.tasks.Permit(ctx, d.By, d.Task, false) // the peer may have withdrawn it
	}
	if err != nil || !t.TurnEnded() {
		return false, err
	}
	// More is read than is quoted, so that a secret at the cut is still recognised.
	reply, err := bridge.ReadReply(ctx, c.tasks, d.By, d.Task, 0, 2*team.MaxOutcome)
	if err != nil {
		return false, err
	}
	_, err = c.tell(ctx, d.By.Team, team.Call{
		ID:  fmt.Sprint(t.ID, ".", events), // the same after a crash
		Who: team.Who{Name: team.Name(d.By.Agent)},
		Outcome: &team.Outcome{
			Task: t.ID, Peer: t.Peer, Context: t.Context, State: string(t.State), Text: cmp.Or(t.Cause, reply.Text),
			Partial: reply.Rest > 0 || reply.Files > 0 || t.Cause != "" && reply.Text != "",
		},
	})
	return err == nil, err
}
