// Package job runs huddle land for the dashboard, and keeps what it prints for the pages to read.
//
// It starts the command itself, so that the Land button does exactly what the command does. A landing goes on
// if its page is closed, and is interrupted if the hub stops.
package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/station/autotest"
	"huddle/internal/station/enrol"
)

const (
	// stopGrace is how long an interrupted landing has to stop its tests, or to finish moving the trunk.
	stopGrace = 10 * time.Second
	// exitNo is the command's exit code when some work did not land.
	exitNo = 3
)

// A State says how far a landing has got.
type State string

// The states of a landing.
const (
	Running State = "running"
	Done    State = "done"    // all that was ready has landed
	Refused State = "refused" // some of it has not
	Failed  State = "failed"
	Stopped State = "stopped"
)

// A Status describes a team's latest landing.
type Status struct {
	Started time.Time `json:"started"` // it identifies the landing
	State   State     `json:"state"`
	Output  string    `json:"output"` // masked
}

// A Runner runs at most one landing at a time for each team. It is safe for concurrent use.
type Runner struct {
	home  config.Home
	ctx   context.Context
	tasks sync.WaitGroup

	mu     sync.Mutex
	latest map[string]*landing // by team
}

// New returns a Runner whose landings are interrupted when ctx ends. The caller then calls [Runner.Wait].
func New(ctx context.Context, home config.Home) *Runner {
	return &Runner{home: home, ctx: ctx, latest: make(map[string]*landing)}
}

// Wait waits for the landings to end.
func (r *Runner) Wait() {
	r.mu.Lock() // a landing that is being started has then been counted
	defer r.mu.Unlock()
	r.tasks.Wait()
}

// Repositories returns those of a team that are on this machine.
func (r *Runner) Repositories(ctx context.Context, teamName string) []enrol.Repository {
	return enrol.List{Home: r.home}.InTeam(ctx, teamName)
}

// Start begins to land all that is ready in a team's repositories on this machine. After is the start of the
// latest landing that the caller knows of, or zero, so that a repeated request starts no second one.
func (r *Runner) Start(ctx context.Context, teamName string, after time.Time) error {
	repositories := r.Repositories(ctx, teamName)
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.latest[teamName]
	switch {
	case r.ctx.Err() != nil:
		return fault.New(fault.Unavailable, "the hub is stopping")
	case len(repositories) == 0:
		return fault.New(fault.NotFound, "the team has no repository on this machine: run huddle land where it is")
	case last != nil && (last.status().State == Running || !last.started.Equal(after)):
		return fault.New(fault.Refused, "a landing has been started already")
	}
	l := &landing{started: time.Now(), state: Running}
	runCtx, cancel := context.WithCancel(r.ctx)
	l.stop = cancel
	r.latest[teamName] = l
	r.tasks.Go(func() {
		defer cancel()
		l.run(runCtx, r.home, repositories)
	})
	return nil
}

// Stop interrupts the landing that started at a time, if it is still running.
func (r *Runner) Stop(teamName string, started time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.latest[teamName]; l != nil && l.started.Equal(started) {
		l.stop()
	}
}

// Latest returns a team's latest landing, or nil if there has been none since the hub started.
func (r *Runner) Latest(teamName string) *Status {
	r.mu.Lock()
	l := r.latest[teamName]
	r.mu.Unlock()
	if l == nil {
		return nil
	}
	return new(l.status())
}

// A landing is one press of the button.
type landing struct {
	started time.Time
	stop    context.CancelFunc

	output Output

	mu    sync.Mutex
	state State
}

func (l *landing) status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Status{Started: l.started, State: l.state, Output: l.output.String()}
}

func (l *landing) run(ctx context.Context, home config.Home, repositories []enrol.Repository) {
	state := Done
	for _, r := range repositories {
		if len(repositories) > 1 {
			fmt.Fprintf(&l.output, "In %s:\n", folderOf(r))
		}
		err := l.runCommand(ctx, home, r)
		exit, exited := errors.AsType[*exec.ExitError](err)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			state = Stopped
		case !exited:
			fmt.Fprintln(&l.output, "cannot run huddle land:", err)
			state = Failed
		case exit.ExitCode() != exitNo:
			state = Failed
		case state == Done:
			state = Refused
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state = state
}

func (l *landing) runCommand(ctx context.Context, home config.Home, r enrol.Repository) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "land", "--verbose", "--home", string(home))
	cmd.Dir = folderOf(r)
	cmd.Env = autotest.Environ(r.Test)
	for _, name := range []string{"SSH_AUTH_SOCK", "GNUPGHOME"} { // for signing commits
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Stdout = &l.output
	cmd.Stderr = &l.output
	return proc.Run(cmd, stopGrace, nil)
}

// folderOf returns a repository's main checkout, or the repository itself if it is bare.
func folderOf(r enrol.Repository) string {
	if filepath.Base(r.CommonDir) == ".git" {
		return filepath.Dir(r.CommonDir)
	}
	return r.CommonDir
}
