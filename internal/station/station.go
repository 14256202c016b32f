// Package station runs beside the agents on one machine. It turns their clients'
// hook events into calls on a hub, follows the enrolled repositories, and tells
// the hub what it sees there. The rules about whom to tell are the hub's.
package station

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/rpc"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

const (
	crashCheckInterval = 2 * time.Second // how often to look for exited clients and moved repositories
	cleanupInterval    = time.Minute     // how often to drop idle conversations, and survey again
)

// A Hub is where a station's teams are kept, in this process or not.
type Hub interface {
	rpc.Conn

	// Reap ends this station's agents for which gone holds.
	Reap(gone func(team.Profile) bool)
}

// A Station handles the hook events of one machine, and follows its enrolled repositories. It is safe
// for concurrent use.
type Station struct {
	// Notice returns what the user has yet to be told about the connection to a team's hub. It may be
	// nil, and must be set before the first hook.
	Notice func(teamName string) string

	hub     Hub
	members func(teamName string) []string
	list    enrol.List
	config  config.Config
	log     *slog.Logger
	watches *checkout.Budget

	testSlot chan struct{} // see [autotest.Options.Slot]

	ctx   context.Context // ends when the station is closed
	stop  context.CancelFunc
	tasks sync.WaitGroup

	offers offers

	openMu sync.Mutex // held while a repository is added or dropped
	warm   sync.Map   // the common folders of the repositories that have had an event

	mu            sync.Mutex
	repositories  map[string]*repository // by common folder
	conversations map[string]*conversation
	aliases       map[string]alias
}

// New starts a station that follows the repositories enrolled in a home. It asks members
// for the members of a team on this machine's hub. The caller closes it before the hub.
func New(
	hub Hub, members func(teamName string) []string, home config.Home, cfg config.Config, log *slog.Logger,
) *Station {
	s := &Station{
		hub: hub, members: members, list: enrol.List{Home: home}, config: cfg, log: log,
		watches:       checkout.SystemBudget(),
		testSlot:      make(chan struct{}, 1),
		repositories:  make(map[string]*repository),
		conversations: make(map[string]*conversation),
		aliases:       make(map[string]alias),
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.tasks.Go(s.maintain)
	s.tasks.Go(s.resumeWaits)
	s.tasks.Go(s.keepSnapshotsPruned)
	return s
}

// Close stops the station and waits for all that it started.
func (s *Station) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.tasks.Wait()
	s.openMu.Lock()
	defer s.openMu.Unlock()
	s.unfollow(func(*repository) bool { return true })
}

// call makes a call on a team's hub.
func (s *Station) call(ctx context.Context, teamName string, c team.Call) (team.Reply, error) {
	return rpc.Call.DoFor(ctx, s.hub, teamName, rpc.CallRequest{Call: c})
}

// start runs a task in the background, unless the station is closed.
func (s *Station) start(task func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.tasks.Go(task)
	}
}

// maintain runs until the station is closed. It notices clients that have crashed and repositories
// that have moved, and drops idle conversations.
func (s *Station) maintain() {
	refresh := func() {
		if err := s.Refresh(s.ctx); err != nil && s.ctx.Err() == nil {
			s.log.Error("cannot follow the enrolled repositories", "error", err)
		}
	}
	refresh()
	crashes, cleaning := time.NewTicker(crashCheckInterval), time.NewTicker(cleanupInterval)
	defer crashes.Stop()
	defer cleaning.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-crashes.C:
			if slices.ContainsFunc(s.following(), (*repository).gone) {
				refresh()
			}
			s.hub.Reap(exited)
			s.endExpiredOffers()
			s.saveGuards()
		case now := <-cleaning.C:
			s.dropExpired(now)
			refresh() // abandoned work ages out with no edit to prompt it
		}
	}
}

// exited reports whether an agent's process is known, and is no longer running.
func exited(p team.Profile) bool { return p.Process != "" && !proc.Running(p.Process) }

// Refresh catches up with the list of enrolled and paused repositories.
func (s *Station) Refresh(ctx context.Context) error {
	entries, err := s.list.Repositories()
	if err != nil {
		return err
	}
	s.hub.Reap(s.unfollowed)
	s.openMu.Lock()
	s.dropGoneLocked(ctx)
	s.openMu.Unlock()
	for _, e := range entries {
		_, followErr := s.follow(e.CommonDir)
		err = errors.Join(err, followErr) // one broken repository must not hold the others up
	}
	for _, r := range s.following() {
		r.checkConsent()
		r.survey(ctx)
	}
	return err
}

// Resurvey catches up with a change to a team's members. When it returns, the hub has no
// code that they may not read.
func (s *Station) Resurvey(ctx context.Context, teamName string) {
	s.openMu.Lock() // a repository that is being opened may have read the earlier members
	all := s.following()
	s.openMu.Unlock()
	for _, r := range all {
		if r.current.Load().team == teamName {
			r.checkConsent()
			r.survey(ctx)
		}
	}
}

// follow returns an enrolled repository, starting to follow it if need be.
func (s *Station) follow(commonDir string) (*repository, error) {
	if r := s.repository(commonDir); r != nil {
		return r, nil
	}
	s.openMu.Lock()
	defer s.openMu.Unlock()
	if r := s.repository(commonDir); r != nil {
		return r, nil
	}
	if s.ctx.Err() != nil {
		return nil, fault.New(fault.Unavailable, "the hub is stopping")
	}
	s.dropGoneLocked(s.ctx) // this may be one of them, at its new path
	r, err := newRepository(s, commonDir)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repositories[commonDir] = r
	return r, nil
}

func (s *Station) repository(commonDir string) *repository {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.repositories[commonDir]
}

func (s *Station) following() (all []*repository) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.repositories {
		all = append(all, r)
	}
	return all
}

// unfollow closes and returns the repositories for which drop reports true.
func (s *Station) unfollow(drop func(*repository) bool) (dropped []*repository) {
	s.mu.Lock()
	for commonDir, r := range s.repositories {
		if drop(r) {
			delete(s.repositories, commonDir)
			s.warm.Delete(commonDir)
			dropped = append(dropped, r)
		}
	}
	s.mu.Unlock()
	for _, r := range dropped {
		r.close()
	}
	return dropped
}
