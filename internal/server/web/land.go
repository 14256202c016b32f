package web

import (
	"context"
	"slices"
	"time"

	"huddle/internal/land/job"
	"huddle/internal/mask"
)

type (
	landReply struct {
		landSetup
		Latest *job.Status `json:"latest"`
	}

	// A landSetup says what the Land button would do.
	landSetup struct {
		Available bool     `json:"available"` // the team has a repository on this machine
		Untested  bool     `json:"untested"`  // one of those has no test command
		Commands  []string `json:"commands"`
	}

	landRequest struct {
		Started time.Time `json:"started"` // of the latest landing that the person was shown, if any
	}
)

func (d *Dashboard) landing(ctx context.Context, r request[none]) (landReply, error) {
	const setupLife = 5 * time.Second // it takes a git command for each repository
	setup, err := d.landSetups.get(ctx, r.Team, setupLife, func(ctx context.Context) (s landSetup, _ error) {
		for _, repository := range d.opts.Landings.Repositories(ctx, r.Team) {
			line := repository.Test.Line
			s.Available = true
			s.Untested = s.Untested || line == ""
			if line != "" && !slices.Contains(s.Commands, line) {
				s.Commands = append(s.Commands, mask.Secrets(line))
			}
		}
		return s, nil
	})
	return landReply{setup, d.opts.Landings.Latest(r.Team)}, err
}

func (d *Dashboard) startLanding(ctx context.Context, r request[landRequest]) (confirmation, error) {
	return confirmation{"Landing."}, d.opts.Landings.Start(ctx, r.Team, r.in.Started)
}

func (d *Dashboard) stopLanding(_ context.Context, r request[landRequest]) (confirmation, error) {
	d.opts.Landings.Stop(r.Team, r.in.Started)
	return confirmation{"Stopping."}, nil
}
