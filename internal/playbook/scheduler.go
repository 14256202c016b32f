package playbook

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
	"huddle/internal/sleep"
)

const (
	// pollInterval is how soon a scheduler notices a change on this machine.
	pollInterval = time.Second
	// recheckInterval is how often it looks regardless: to pull, to try again what failed, and to notice
	// what [Playbook.version] does not cover, such as an acceptance.
	recheckInterval = 20 * time.Second
	// failureNoticeDelay is how long the scheduler's own failures go on before the person is told.
	failureNoticeDelay = 5 * time.Minute
)

// An Event reports one thing that the scheduler did, or why it did nothing.
type Event struct {
	Time    time.Time      `json:"time"`
	Agent   string         `json:"agent,omitempty"`
	Product string         `json:"product,omitempty"`
	Trigger rules.Trigger  `json:"trigger,omitempty"`
	Run     *rules.Run     `json:"run,omitempty"`     // once as it starts, and once as it has ended
	Advance *Advance       `json:"advance,omitempty"` // a product has moved, or its gates were found shut
	Handoff *rules.Handoff `json:"handoff,omitempty"` // to a remote peer, as it has ended
	Skipped string         `json:"skipped,omitempty"`
	Wait    *rules.Wait    `json:"wait,omitempty"` // with Skipped, if the reason is the agenda's
}

var errAnotherScheduler = fault.New(fault.Refused, "Another scheduler is at work on this playbook.")

// Run carries out the playbook's [rules.Agenda] until ctx ends, and looks again whenever something changes.
// An error in the first look is returned. A later one is reported as a skip. While another scheduler is at
// work on this folder, Run waits to take its place. report is called from one goroutine.
func (pb *Playbook) Run(ctx context.Context, report func(Event)) error {
	s, err := pb.waitForScheduler(ctx, report)
	if s == nil {
		return err
	}
	if err := s.Look(ctx); err != nil && s.Jobs() == 0 && ctx.Err() == nil {
		return errors.Join(err, s.Close())
	}
	for s.Wait(ctx); ctx.Err() == nil; s.Wait(ctx) {
		if err := s.Look(ctx); err != nil && ctx.Err() == nil {
			s.skip(Event{Skipped: err.Error()})
		}
	}
	return s.finish()
}

// waitForScheduler returns a scheduler once no other is at work, or nil if ctx ends first.
func (pb *Playbook) waitForScheduler(ctx context.Context, report func(Event)) (*Scheduler, error) {
	s, err := pb.NewScheduler(ctx, report)
	if errors.Is(err, errAnotherScheduler) {
		report(Event{Time: pb.opts.Now(), Skipped: err.Error()})
	}
	for errors.Is(err, errAnotherScheduler) {
		if !sleep.For(ctx, recheckInterval) {
			return nil, nil
		}
		s, err = pb.NewScheduler(ctx, report)
	}
	return s, err
}

// RunOnce is [Playbook.Run] until nothing is running and nothing can start. It gives no agent the same
// work twice, and does nothing while another scheduler is at work on this folder.
func (pb *Playbook) RunOnce(ctx context.Context, report func(Event)) error {
	s, err := pb.NewScheduler(ctx, report)
	if errors.Is(err, errAnotherScheduler) {
		report(Event{Time: pb.opts.Now(), Skipped: err.Error()})
		return nil
	}
	if err != nil {
		return err
	}
	s.given = map[rules.Task]bool{}
	for ctx.Err() == nil {
		if err = s.Look(ctx); s.running() == 0 {
			break
		}
		s.Wait(ctx)
	}
	return cmp.Or(s.finish(), ctx.Err(), err)
}

// A Scheduler carries out a playbook's agenda. One goroutine calls [Scheduler.Look] and [Scheduler.Wait]
// in turn. Other schedulers on this folder are kept off by a lock, and those of other clones by the record
// of runs.
type Scheduler struct {
	pb     *Playbook
	report func(Event)
	lock   *flock.Flock

	jobs     map[string]bool // by name, from when each starts until its result is stored
	finished chan finishedJob
	ended    []finishedJob       // the jobs whose results are still to be stored
	given    map[rules.Task]bool // by [taskKey], the tasks that are not to be started again; nil if any may be

	version string    // of the playbook, at the last look
	wake    time.Time // when the agenda of the last look changes; zero if it does not
	// The skips of the last look and of this one. A skip that repeats is reported once.
	lastSkips, skips map[skipKey]bool

	failingSince time.Time // when the looks began to fail; zero if the last one did not
	toldFailing  bool      // the person has been told of that
}

type skipKey struct{ product, text string }

// A finishedJob is a job that has ended, and whose result is still to be stored.
type finishedJob struct {
	name   string
	record recordFunc
}

// A recordFunc stores how a job ended, and returns the event to report. It is called again after any
// error but a refusal.
type recordFunc func() (Event, error)

// NewScheduler takes the folder's lock, and ends the runs that a killed scheduler left. Most callers want
// [Playbook.Run]; this is for one that keeps the time itself.
func (pb *Playbook) NewScheduler(ctx context.Context, report func(Event)) (*Scheduler, error) {
	if pb.opts.RunAgent == nil {
		return nil, errNoAgents
	}
	path, err := pb.trust.Path(schedulerLock)
	if err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if ok, err := lock.TryLock(); !ok {
		return nil, cmp.Or(err, errAnotherScheduler)
	}
	if err := pb.recoverRuns(ctx); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Scheduler{
		pb:       pb,
		report:   report,
		lock:     lock,
		jobs:     map[string]bool{},
		finished: make(chan finishedJob),
	}, nil
}

// Close gives up the lock. It does not wait for the jobs, so to call it while they run is like a kill.
func (s *Scheduler) Close() error { return s.lock.Close() }

// finish waits for the jobs, stores their results, and closes the scheduler.
func (s *Scheduler) finish() error {
	defer s.Close()
	for s.running() > 0 {
		s.ended = append(s.ended, <-s.finished)
	}
	return s.recordEnded()
}

// Jobs returns how many runs, checks of gates and remote handoffs are under way.
func (s *Scheduler) Jobs() int { return len(s.jobs) }

// running returns how many of the jobs have yet to end.
func (s *Scheduler) running() int { return len(s.jobs) - len(s.ended) }

// Wake returns when time alone calls for the next look, or zero if it never does.
func (s *Scheduler) Wake() time.Time { return s.wake }

// Wait returns when there is reason to look again, or when ctx ends.
func (s *Scheduler) Wait(ctx context.Context) {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	recheck := time.After(recheckInterval)
	for {
		select {
		case job := <-s.finished:
			s.ended = append(s.ended, job)
			return
		case <-poll.C:
			// The clock is read, not slept on, because timers stand still while a laptop sleeps.
			isTime := !s.wake.IsZero() && !s.pb.opts.Now().Before(s.wake)
			if isTime || s.pb.version() != s.version {
				return
			}
		case <-recheck:
			return
		case <-ctx.Done():
			return
		}
	}
}

// Look stores the results of the jobs that have ended, starts all that the agenda has for now, and tells
// the person what is new for them.
func (s *Scheduler) Look(ctx context.Context) error {
	s.lastSkips = s.skips
	s.skips = map[skipKey]bool{}
	s.wake = time.Time{}
	recordErr := s.recordEnded()
	b, agenda, startErr := s.startDue(ctx)
	var waitErr error
	if startErr == nil {
		waitErr = s.afterStarts(ctx, b, agenda)
	}
	// An ambiguous file or a missing acceptance, which waitErr reports, is told of as a need.
	notifyErr := cmp.Or(s.pb.notify(ctx), s.notifyIfFailing(ctx, cmp.Or(startErr, recordErr)))
	if notifyErr != nil && ctx.Err() == nil {
		s.skip(Event{Skipped: "The person has not been told: " + notifyErr.Error()})
	}
	return cmp.Or(startErr, waitErr, recordErr)
}

// notifyIfFailing tells the person, once, when the scheduler has long been unable to read or store the playbook, as
// when git cannot sign or push. Nothing in the files would show that. failure is nil if this look had none.
func (s *Scheduler) notifyIfFailing(ctx context.Context, failure error) error {
	now := s.pb.opts.Now()
	switch {
	case failure == nil:
		s.failingSince = time.Time{}
		s.toldFailing = false
	case s.failingSince.IsZero():
		s.failingSince = now
	case !s.toldFailing && now.Sub(s.failingSince) >= failureNoticeDelay && s.pb.opts.Notify != nil:
		s.toldFailing = true
		item := rules.Item{Text: "The scheduler cannot go on: " + failure.Error(), Command: "git status"}
		return s.pb.opts.Notify(ctx, s.pb.noticeText(Need{Item: item}))
	}
	return nil
}

// recordEnded stores and reports the results of the jobs that have ended. Those that cannot be stored now
// are kept for the next look.
func (s *Scheduler) recordEnded() (firstErr error) {
	s.ended = slices.DeleteFunc(s.ended, func(job finishedJob) bool {
		event, err := job.record()
		firstErr = cmp.Or(firstErr, err)
		if err != nil && fault.KindOf(err) != fault.Refused {
			return false
		}
		delete(s.jobs, job.name)
		s.emit(event)
		return true
	})
	return firstErr
}

// startDue starts the agenda's tasks one at a time, since each changes the agenda. It returns the board and the
// agenda that are left.
func (s *Scheduler) startDue(ctx context.Context) (*rules.Board, rules.Agenda, error) {
	for {
		s.version = s.pb.version() // before the board is read, so that no change is missed
		b, agenda, err := s.pb.agenda(ctx)
		if err != nil {
			return b, agenda, err
		}
		i := slices.IndexFunc(agenda.Tasks, s.mayStart)
		if i < 0 {
			s.wake = agenda.Wake
			return b, agenda, nil
		}
		if err := s.start(ctx, b, agenda.Tasks[i]); err != nil && !errors.Is(err, errStale) {
			return b, agenda, err
		}
	}
}

// afterStarts reports what waits, and sends the handoffs that are for remote peers.
func (s *Scheduler) afterStarts(ctx context.Context, b *rules.Board, agenda rules.Agenda) error {
	if h, halted := b.Halted(rules.Agent{}, ""); halted {
		s.skip(Event{Skipped: "Stop: " + h.String()})
		return nil
	}
	if err := b.Err(); err != nil {
		return err
	}
	permissions, err := s.pb.permissions(b)
	if err != nil {
		return err
	}
	if len(permissions.Pending) > 0 {
		return notAcceptedError(permissions.Pending[0])
	}
	for _, o := range agenda.Outlooks() {
		for _, w := range o.Waits {
			if w.Kind != rules.WaitQueue {
				s.skip(Event{Agent: w.Agent, Product: o.Product, Skipped: w.Text, Wait: &w})
			}
		}
	}
	return s.sendHandoffs(ctx, b)
}

// spawn runs a job in a goroutine. Its result is stored by the scheduler's own goroutine, so the scheduler
// never acts on a result that it has not reported yet.
func (s *Scheduler) spawn(name string, run func() recordFunc) {
	s.jobs[name] = true
	go func() { s.finished <- finishedJob{name, run()} }()
}

func (s *Scheduler) emit(e Event) {
	e.Time = s.pb.opts.Now()
	s.report(e)
}

// skip reports why something does not start, unless the last look said the same.
func (s *Scheduler) skip(e Event) {
	key := skipKey{e.Product, e.Skipped}
	if !s.lastSkips[key] && !s.skips[key] {
		s.emit(e)
	}
	s.skips[key] = true
}

// agenda returns the latest board and its agenda.
func (pb *Playbook) agenda(ctx context.Context) (*rules.Board, rules.Agenda, error) {
	b, err := pb.load(ctx)
	if err != nil {
		return nil, rules.Agenda{}, err
	}
	agenda, err := b.Agenda(pb.evidence(ctx, b))
	return b, agenda, cmp.Or(ctx.Err(), err)
}
