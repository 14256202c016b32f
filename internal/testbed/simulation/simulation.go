// Package simulation plays a seeded story on an injected clock, to test and to measure the playbook's
// scheduler. Products start from the starter playbook. Their agents crash, loop, hit rate limits and forget
// their verbs, the person answers twice a day, and the scheduler is killed now and then.
package simulation

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// A Mode says what starts the agents, and where the files are.
type Mode string

// The modes.
const (
	// Git is the real [playbook.Scheduler], with a real repository, worktrees and landing.
	Git Mode = "git"
	// Memory is the real [rules.Board.Agenda], with the files in memory. It is quick enough for many seeds.
	Memory Mode = "memory"
	// Cron starts each agent at fixed times, whether it has work or not, with the files in memory.
	Cron Mode = "cron"
)

// Options choose a story.
type Options struct {
	Mode     Mode
	Seed     uint64
	Days     int
	Products []string
	Dir      string    // an empty folder for the repository and the state folder
	Plan     string    // replaces the starter's plan, in memory only, unless it is ""
	Log      io.Writer // gets a line for each thing that happens; it may be nil
}

// A Result sums up a story.
type Result struct {
	Runs   int // how often an agent was started
	Idle   int // the runs that ended well, but changed no file, used no verb and deployed nothing
	Failed int // the runs that crashed, looped, were refused or were lost to a kill
	Kills  int
	// Approvals is how many approvals were compared with the files that their product moved on with.
	Approvals int
	Products  []Product
	// Violations lists each promise of the scheduler's that was broken.
	Violations []string
}

// MaxIdleShare is the greatest share of runs that may do nothing.
const MaxIdleShare = 0.05

// IdleShare returns the share of runs that did nothing.
func (r *Result) IdleShare() float64 { return float64(r.Idle) / float64(r.Runs) }

// Add adds the result of another story.
func (r *Result) Add(other Result) {
	r.Runs += other.Runs
	r.Idle += other.Idle
	r.Failed += other.Failed
	r.Kills += other.Kills
	r.Approvals += other.Approvals
	r.Products = append(r.Products, other.Products...)
	r.Violations = append(r.Violations, other.Violations...)
}

// A Product is what became of one product.
type Product struct {
	Name  string
	Phase string
	// Took is how long it needed to reach the last phase, or 0 if it did not.
	Took time.Duration
	// Waits is what the person is told that it needs from them at the end, or "".
	Waits string
}

// A host starts the agents, and holds the files.
type host interface {
	// look starts all that is due, through [world.begin], and returns when it next has to look, or zero.
	look(ctx context.Context) (time.Time, error)
	// kill ends the scheduler, and leaves its runs unrecorded. The next look starts another.
	kill(ctx context.Context) error
	// person returns the person's checkout.
	person() workspace
	// needs returns what the person is told that they must do.
	needs(ctx context.Context) ([]playbook.Need, error)
}

// A world is one story as it is played.
type world struct {
	Options
	story   *story
	host    host
	randoms map[string]*rand.Rand // see [world.randomOf]
	began   time.Time
	clock   atomic.Int64 // in Unix seconds; the scheduler's goroutines read it too
	result  Result

	runs      []*run
	nextVisit time.Time
	downUntil time.Time                // when a killed scheduler is started again
	approved  map[approvalKey]string   // a hash of the files that each approver last saw and approved
	reached   map[string]time.Duration // how long each product took to reach the last phase
}

// visitInterval is how often the person looks at the playbook.
const visitInterval = 12 * time.Hour

// Play plays a story. The error is for a failure of the simulation itself, or of a command that should work.
func Play(ctx context.Context, opts Options) (Result, error) {
	w := &world{
		Options:  opts,
		randoms:  map[string]*rand.Rand{},
		began:    time.Date(2030, 3, 4, 8, 0, 0, 0, time.UTC),
		approved: map[approvalKey]string{},
		reached:  map[string]time.Duration{},
	}
	w.clock.Store(w.began.Unix())
	w.nextVisit = w.began.Add(visitInterval)
	w.story = newStory(w)
	if err := w.setUp(ctx); err != nil {
		return Result{}, err
	}
	err := w.play(ctx, w.began.AddDate(0, 0, opts.Days))
	if err == nil {
		err = w.conclude(ctx)
	}
	return w.result, cmp.Or(err, w.host.kill(ctx))
}

func (w *world) now() time.Time { return time.Unix(w.clock.Load(), 0).UTC() }

func (w *world) logf(format string, args ...any) {
	if w.Log != nil {
		fmt.Fprintln(w.Log, w.now().Format("Jan 2 15:04:05"), fmt.Sprintf(format, args...))
	}
}

func (w *world) violate(format string, args ...any) {
	text := w.now().Format("Jan 2 15:04: ") + fmt.Sprintf(format, args...)
	w.result.Violations = append(w.result.Violations, text)
}

// play moves the clock from one event to the next, until end.
func (w *world) play(ctx context.Context, end time.Time) error {
	for {
		wake := w.downUntil
		if !w.now().Before(w.downUntil) {
			var err error
			if wake, err = w.host.look(ctx); err != nil {
				return err
			}
		}
		times := []time.Time{end, w.nextVisit, cmp.Or(wake, end)}
		for _, r := range w.runs {
			times = append(times, r.ends)
		}
		w.clock.Store(slices.MinFunc(times, time.Time.Compare).Unix())
		if !w.now().Before(end) {
			return nil
		}
		if err := w.handleEvent(ctx); err != nil {
			return err
		}
	}
}

// handleEvent ends one run whose time has come, or else lets the person visit if theirs has.
func (w *world) handleEvent(ctx context.Context) error {
	if i := slices.IndexFunc(w.runs, func(r *run) bool { return !r.ends.After(w.now()) }); i >= 0 {
		r := w.runs[i]
		w.runs = slices.Delete(w.runs, i, i+1)
		return w.end(ctx, r)
	}
	if w.now().Before(w.nextVisit) {
		return nil
	}
	w.nextVisit = w.nextVisit.Add(visitInterval)
	return w.story.visit(ctx)
}

// conclude checks that every product has reached the last phase, or is shown as waiting for the person.
func (w *world) conclude(ctx context.Context) error {
	needs, err := w.host.needs(ctx)
	if err != nil {
		return err
	}
	for _, p := range w.board().Products {
		end := Product{Name: p.Name, Phase: p.Phase, Took: w.reached[p.Name]}
		if i := slices.IndexFunc(needs, func(n playbook.Need) bool { return n.Product == p.Name }); i >= 0 {
			end.Waits = needs[i].Text
		}
		if end.Took == 0 && end.Waits == "" {
			w.violate("%s is still in %s, and the person is not told why", p.Name, p.Phase)
		}
		w.result.Products = append(w.result.Products, end)
	}
	return nil
}

// board returns the playbook as the person's checkout has it.
func (w *world) board() *rules.Board { return rules.Read(w.host.person().files, w.now()) }
