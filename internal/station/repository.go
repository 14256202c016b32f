package station

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"sync/atomic"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/autosave"
	"huddle/internal/station/autotest"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/station/guard"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// A repository is an enrolled one that the station follows. Its locks are taken
// in the order in which they are declared.
type repository struct {
	station   *Station
	commonDir string
	entry     enrol.Repository
	fileID    string // of commonDir, when the station began to follow it
	readTimes readTimes
	saver     *autosave.Saver
	guard     *guard.Guard
	tests     *autotest.Runner
	current   atomic.Pointer[settings] // never nil once the repository is made

	configMu sync.Mutex
	sources  checkout.FileStats // of the files that the settings come from; nil once closed

	surveyMu sync.Mutex   // keeps an older survey from overtaking a newer one
	last     radar.Report // the last report that the hub was sent
	work     workHistory
	surveyed *settings // the settings under which it was sent
}

func newRepository(s *Station, commonDir string) (*repository, error) {
	entry, enrolled := s.list.Lookup(commonDir)
	if !enrolled {
		return nil, fault.New(fault.Invalid, "%s is not an enrolled repository", commonDir)
	}
	r := &repository{
		station: s, commonDir: commonDir, entry: entry, fileID: repo.FileID(commonDir), sources: checkout.FileStats{},
	}
	r.saver = r.newSaver()
	r.guard = r.loadGuard()
	r.tests = r.newTestRunner()
	r.surveyMu.Lock() // the first report may come before there are settings
	defer r.surveyMu.Unlock()
	return r, r.configure(s.ctx)
}

func (r *repository) close() {
	r.configMu.Lock()
	defer r.configMu.Unlock()
	r.sources = nil
	r.tests.Close()
	r.station.logGuardSave(r.guard.Save())
	r.current.Load().close()
	r.saver.Close()
}

func (r *repository) radar() *radar.Radar { return r.current.Load().radar }

func (r *repository) paused(c radar.Checkout) bool {
	return r.station.list.PausedAt(r.commonDir, c.ID, c.Root)
}

// pausedAt is [repository.paused] for the checkout at root.
func (r *repository) pausedAt(root string) bool {
	c, _ := r.radar().Report().Checkout(root)
	return r.paused(c)
}

// checkoutID returns the id by which a team knows a checkout wherever it is moved to.
// It gives away no name.
func (r *repository) checkoutID(c radar.Checkout) string {
	id := c.ID
	if c.NoWorktree {
		id = "refs/heads/" + c.Branch
	}
	sum := sha256.Sum256([]byte(r.entry.Key() + "\x00" + id))
	return hex.EncodeToString(sum[:8])
}

func checkoutOf(p team.Profile) repo.Checkout {
	return repo.Checkout{Root: p.Checkout, CommonDir: p.Repository}
}
