// Package notifier sends an agent the result of a task that it could not wait for, as an alert.
//
// The agent's call registers a pending result as soon as it has a task, and says how long
// it will wait. If the call returns the result itself, it acknowledges it. If the call
// returns without the result, or the hub restarts, the result is sent as an alert, once.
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

// A Pending is the result of a task that the agent named in By has yet to be given.
type Pending struct {
	By   bridge.Caller `json:"by"`
	Task string        `json:"task"`

	// Until is when the notifier takes over. Before then, the agent's own call waits for the result,
	// and answers any permission request.
	Until time.Time `json:"until,omitzero"`
}

// key returns the name of the file that stores the pending result.
func (p Pending) key() string {
	sum := sha256.Sum256([]byte(p.Task + "\x00" + p.By.Team + "\x00" + p.By.Agent))
	return hex.EncodeToString(sum[:12])
}

// A CallFunc makes a call on a team.
type CallFunc func(ctx context.Context, teamName string, c team.Call) (team.Reply, error)

// A Notifier delivers pending results. It is safe for concurrent use.
type Notifier struct {
	tasks bridge.Service
	call  CallFunc
	dir   string
	log   *slog.Logger

	mu      sync.Mutex
	watches map[string]*watch // by key

	lifetime context.Context
	stop     context.CancelFunc
	workers  sync.WaitGroup
}

// A watch follows the task of one pending result until that is delivered.
type watch struct {
	pending Pending       // guarded by the notifier's lock
	changed chan struct{} // signaled when the pending result or its task changes
	stop    context.CancelFunc
}

// New starts a notifier that stores pending results in a folder, and resumes those that are there
// already. The caller closes it before the hub.
func New(tasks bridge.Service, call CallFunc, dir string, log *slog.Logger) *Notifier {
	n := &Notifier{tasks: tasks, call: call, dir: dir, log: log, watches: make(map[string]*watch)}
	n.lifetime, n.stop = context.WithCancel(context.Background())
	n.mu.Lock()
	defer n.mu.Unlock()
	files, _ := os.ReadDir(dir) // the folder is made by the first Register
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			continue
		}
		var p Pending
		if json.Unmarshal(data, &p) == nil && p.key() == file.Name() {
			n.watchLocked(p)
		}
	}
	return n
}

// Close stops the notifier. The results that are still pending stay stored for the next one.
func (n *Notifier) Close() {
	n.mu.Lock()
	n.stop()
	n.mu.Unlock()
	n.workers.Wait()
}

// Register stores a pending result, or changes its [Pending.Until].
func (n *Notifier) Register(_ context.Context, p Pending) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	data, _ := json.Marshal(p) // it always encodes
	err := os.MkdirAll(n.dir, 0o700)
	if err == nil {
		err = atomicfile.Write(filepath.Join(n.dir, p.key()), data, 0o600)
	}
	if err != nil {
		return fault.New(fault.Unavailable,
			"task %s runs, but its result cannot be promised; see it with huddle tasks show: %w", p.Task, err)
	}
	n.watchLocked(p)
	return nil
}

// Acknowledge drops a pending result, because its agent has been given the task as it was after the
// given number of events. If the task has had more since, the result stays pending.
func (n *Notifier) Acknowledge(ctx context.Context, p Pending, events int) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	_, now, err := n.tasks.Task(ctx, p.By, p.Task)
	if err == nil && now == events {
		n.dropLocked(p.key())
	}
	return err
}

// watchLocked starts to watch a pending result, or updates the watch that it has.
func (n *Notifier) watchLocked(p Pending) {
	if w := n.watches[p.key()]; w != nil {
		w.pending = p
		sleep.Wake(w.changed)
		return
	}
	if n.lifetime.Err() != nil {
		return
	}
	ctx, stop := context.WithCancel(n.lifetime)
	w := &watch{pending: p, changed: make(chan struct{}, 1), stop: stop}
	n.watches[p.key()] = w
	n.workers.Go(func() { n.run(ctx, w) })
	n.workers.Go(func() { n.follow(ctx, p, w.changed) })
}

// follow signals each change of the task's state. Following the task also keeps its
// permission request open, while the agent's user is being asked.
func (n *Notifier) follow(ctx context.Context, p Pending, changed chan struct{}) {
	defer sleep.Wake(changed)
	// An error needs no handling here, since deliver meets the same one.
	_ = n.tasks.Events(ctx, p.By, p.Task, 0, true, func(e bridge.Event) error {
		if e.Status != nil {
			sleep.Wake(changed)
		}
		return nil
	})
}

func (n *Notifier) dropLocked(key string) {
	if w := n.watches[key]; w != nil {
		w.stop()
		delete(n.watches, key)
		os.Remove(filepath.Join(n.dir, key))
	}
}

// run waits until a result is the notifier's to deliver, and then tries each time that
// its task changes, until ctx ends.
func (n *Notifier) run(ctx context.Context, w *watch) {
	const retryDelay = 5 * time.Second
	for ctx.Err() == nil {
		n.mu.Lock()
		p := w.pending
		n.mu.Unlock()

		var again <-chan time.Time
		if wait := time.Until(p.Until); wait > 0 {
			again = time.After(wait)
		} else if err := n.deliverAndDrop(ctx, w, p); err != nil && ctx.Err() == nil {
			n.log.Warn("cannot tell an agent of its task", "task", p.Task, "error", err)
			again = time.After(retryDelay)
		}
		select {
		case <-w.changed:
		case <-again:
		case <-ctx.Done():
		}
	}
}

// deliverAndDrop tries to deliver a result. If that is done, or the task or the agent has
// been forgotten, it drops the result, unless that has been registered again meanwhile.
func (n *Notifier) deliverAndDrop(ctx context.Context, w *watch, p Pending) error {
	delivered, err := n.deliver(ctx, p)
	if !delivered && fault.KindOf(err) != fault.NotFound {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() == nil && w.pending.Until.Equal(p.Until) {
		n.dropLocked(p.key())
	}
	return nil
}

// deliver sends the result as an alert, if the task's turn has ended. It denies a permission request,
// since no call is left to answer it, unless the task is another agent's.
func (n *Notifier) deliver(ctx context.Context, p Pending) (delivered bool, err error) {
	t, events, err := n.tasks.Task(ctx, p.By, p.Task)
	if t.Permission != nil && t.Caller.Agent == p.By.Agent {
		_ = n.tasks.Permit(ctx, p.By, p.Task, false) // the peer may have withdrawn it
	}
	if err != nil || !t.TurnEnded() {
		return false, err
	}
	// More is read than is quoted, so that a secret at the cut is still recognised.
	reply, err := bridge.ReadReply(ctx, n.tasks, p.By, p.Task, 0, 2*team.MaxOutcome)
	if err != nil {
		return false, err
	}
	_, err = n.call(ctx, p.By.Team, team.Call{
		ID:  fmt.Sprint(t.ID, ".", events), // the same after a crash, so that the team drops a repeat
		Who: team.Who{Name: team.Name(p.By.Agent)},
		Outcome: &team.Outcome{
			Task: t.ID, Peer: t.Peer, Context: t.Context, State: string(t.State), Text: cmp.Or(t.Cause, reply.Text),
			Partial: reply.Rest > 0 || reply.Files > 0 || t.Cause != "" && reply.Text != "",
		},
	})
	return err == nil, err
}
