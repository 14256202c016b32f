package link

import (
	"sync"

	"huddle/internal/config"
	"huddle/internal/station/checkout"
)

// settings follow config.toml, so that a user who decides to share less is obeyed at once.
type settings struct {
	home config.Home

	mu     sync.Mutex
	stamps checkout.FileStats
	last   config.Config
}

func newSettings(home config.Home, cfg config.Config) *settings {
	return &settings{home: home, stamps: checkout.FileStats{}, last: cfg}
}

func (s *settings) current() config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := len(s.stamps) == 0; !s.stamps.Check(s.home.Settings()) || first {
		if cfg, err := config.Load(s.home); err == nil { // the station logs one that is half typed
			s.last = cfg
		}
	}
	return s.last
}
