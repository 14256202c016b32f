package simulation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"huddle/internal/config"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
	"huddle/internal/repo"
)

// setUp starts a playbook as a user would, and chooses the host.
func (w *world) setUp(ctx context.Context) error {
	dir := filepath.Join(w.Dir, "company")
	opts := playbook.Options{Home: config.Home(filepath.Join(w.Dir, "state")), Person: true, Now: w.now}
	if _, err := repo.Git(ctx, w.Dir, "init", "-q", "-b", "main", dir); err != nil {
		return err
	}
	if _, err := playbook.Init(ctx, dir, rules.Person, opts); err != nil {
		return err
	}
	g := &gitHost{world: w, arrivals: make(chan arrival, rules.DefaultAtOnce)}
	opts.RunAgent = g.runAgent
	pb, err := playbook.Open(dir, opts)
	if err != nil {
		return err
	}
	g.pb = pb
	g.opts = opts
	for _, name := range w.Products {
		if _, err := pb.AddProduct(ctx, rules.Person, name, "Sell "+name); err != nil {
			return err
		}
	}
	if w.Mode != Git {
		w.host, err = newMemoryHost(w, os.DirFS(dir))
		return err
	}
	w.host = g
	permissions, err := pb.Permissions(ctx)
	if err != nil {
		return err
	}
	return pb.Accept(ctx, permissions.Digest)
}

// A gitHost is the real scheduler on a real repository. Only its clock and its peer are the story's.
type gitHost struct {
	*world
	opts playbook.Options
	pb   *playbook.Playbook

	scheduler *playbook.Scheduler // nil while it is down
	arrivals  chan arrival
	waiting   map[chan<- answer]bool // of the runs whose agents have yet to answer
	reportErr error
}

// An arrival is a run that has reached its agent.
type arrival struct {
	job    playbook.Job
	answer chan<- answer
}

// An answer is how the story ends a run.
type answer struct {
	reply playbook.Reply
	err   error
}

// runAgent is [playbook.Options.RunAgent]. It waits for the story to end the run.
func (g *gitHost) runAgent(ctx context.Context, job playbook.Job) (playbook.Reply, error) {
	answers := make(chan answer)
	g.arrivals <- arrival{job, answers}
	a, alive := <-answers
	if !alive {
		runtime.Goexit() // as after a kill, the run is neither landed nor recorded
	}
	if errors.Is(a.err, errTimeLimit) {
		<-ctx.Done() // the scheduler has to stop it
	}
	return a.reply, a.err
}

func (g *gitHost) look(ctx context.Context) (_ time.Time, err error) {
	if g.scheduler == nil {
		g.waiting = map[chan<- answer]bool{}
		if g.scheduler, err = g.pb.NewScheduler(ctx, g.report); err != nil {
			return time.Time{}, err
		}
	}
	// The clock may move only when every job is an agent that waits for it.
	for {
		if err := errors.Join(g.scheduler.Look(ctx), g.reportErr); err != nil {
			return time.Time{}, err
		}
		if err := g.awaitJobs(ctx); err != nil || g.scheduler.Jobs() == len(g.waiting) {
			return g.scheduler.Wake(), err
		}
	}
}

// awaitJobs returns once every job has reached its agent, or the scheduler has reason to look again.
func (g *gitHost) awaitJobs(ctx context.Context) error {
	waitCtx, stop := context.WithCancel(ctx)
	jobs := g.scheduler.Jobs()
	woken := make(chan struct{})
	go func() {
		g.scheduler.Wait(waitCtx)
		close(woken)
	}()
	defer func() {
		stop()
		<-woken
	}()
	for len(g.waiting) < jobs {
		select {
		case a := <-g.arrivals:
			if err := g.admit(ctx, a); err != nil {
				return err
			}
		case <-woken:
			return ctx.Err()
		}
	}
	return nil
}

// admit has the story begin a run, whose agent uses the playbook from the folder that it was given.
func (g *gitHost) admit(ctx context.Context, a arrival) error {
	g.waiting[a.answer] = true
	name := a.job.Agent.Name
	pb, err := playbook.Open(a.job.Dir, playbook.Options{Home: g.opts.Home, Now: g.now, Names: []string{name}})
	if err != nil {
		return err
	}
	return g.begin(ctx, name, folder(pb, a.job.Dir), func(reply playbook.Reply, err error) error {
		delete(g.waiting, a.answer)
		a.answer <- answer{reply, err}
		return nil
	})
}

func (g *gitHost) report(e playbook.Event) {
	switch {
	case e.Advance != nil && e.Advance.Moved:
		g.reportErr = errors.Join(g.reportErr, g.noteAdvance(e.Product, e.Advance.From, e.Advance.To))
	case e.Run != nil && e.Run.Outcome != rules.Running:
		g.logf("%s is recorded as %s: %s", e.Agent, e.Run.Outcome, e.Run.Note)
	case e.Skipped != "":
		g.logf("%s waits: %s", e.Product, e.Skipped)
	}
}

func (g *gitHost) kill(context.Context) error {
	if g.scheduler == nil {
		return nil
	}
	for answers := range g.waiting {
		close(answers)
	}
	err := g.scheduler.Close()
	g.scheduler = nil
	return err
}

func (g *gitHost) person() workspace { return folder(g.pb, g.pb.Dir()) }

func (g *gitHost) needs(ctx context.Context) ([]playbook.Need, error) { return g.pb.Needs(ctx) }

// folder returns the workspace of a folder on disk.
func folder(pb *playbook.Playbook, dir string) workspace {
	return workspace{verbs: pb, files: os.DirFS(dir), write: func(file, text string) error {
		path := filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return fmt.Errorf("write %s: %w", file, err)
		}
		return os.WriteFile(path, []byte(text), 0o600)
	}}
}
