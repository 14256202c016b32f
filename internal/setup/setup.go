// Package setup enrols repositories, wires clients to Huddle, and checks the result.
package setup

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/instance"
	"huddle/internal/repo"
	"huddle/internal/server/api"
	"huddle/internal/server/mcp"
	"huddle/internal/station/enrol"
	"huddle/internal/station/hook"
	"huddle/internal/station/install"
)

// hubPatience is how long a command waits for a hub that may be hung.
const hubPatience = 5 * time.Second

// A Setup works on one checkout's repository, and on the user's clients.
type Setup struct {
	Home     config.Home
	Checkout repo.Checkout
	DryRun   bool // work out the changes, and make none
}

// At returns the Setup for the checkout that holds dir.
func At(home config.Home, dir string) (Setup, error) {
	c, ok := repo.Find(dir)
	if !ok {
		return Setup{Home: home}, fault.New(fault.NotFound, "this folder is not in a git checkout: go to one, or to any worktree of a bare repository")
	}
	return Setup{Home: home, Checkout: c}, nil
}

// A Result says what [Setup.Init] or [Setup.Uninit] did.
type Result struct {
	Checkout string   `json:"checkout"`
	Team     string   `json:"team,omitempty"`
	Changed  bool     `json:"changed"` // the repository came onto or off the list
	Paused   bool     `json:"paused,omitempty"`
	Others   int      `json:"other_repositories"` // that are enrolled
	Clients  []Client `json:"clients"`
	DryRun   bool     `json:"dry_run,omitempty"`

	Link *api.LinkStatus `json:"link,omitempty"` // if the repository has joined a hub
}

// A Client is the part of a [Result] about one client.
type Client struct {
	install.Plan
	Error string `json:"error,omitempty"` // why its files were left alone
}

// Failed reports whether any client was left alone.
func (r Result) Failed() bool {
	return slices.ContainsFunc(r.Clients, func(c Client) bool { return c.Error != "" })
}

func (s Setup) list() enrol.List { return enrol.List{Home: s.Home} }

func (s Setup) installer(binary string) install.Installer {
	return install.Installer{Binary: binary, StateDir: string(s.Home), Tools: mcp.ToolNames(), Getenv: os.Getenv}
}

// Init enrols the repository, in the named team or else its own, and wires the
// given clients or else all that are found.
func (s Setup) Init(ctx context.Context, teamName string, clients []hook.Client) (Result, error) {
	result, entry, err := s.survey()
	if err != nil {
		return result, err
	}
	if b, joined, err := s.Binding(); err != nil {
		return result, err
	} else if joined && teamName != "" {
		return result, fault.New(fault.Refused, "this repository has joined team %s at %s: run huddle leave to put it in another", b.Team, b.URL)
	}
	recorded, err := s.Checkout.RecordedTeam(ctx)
	if err != nil {
		return result, err
	}
	if result.Team = teamName; teamName == "" {
		if result.Team, err = s.Checkout.Team(ctx); err != nil {
			return result, err
		}
	}
	if recorded == "" || recorded == entry.Recorded {
		entry.Recorded = result.Team
	}
	result.Changed = !s.list().Enrolled(s.Checkout)
	binary := BinaryPath(s.Home)
	if !s.DryRun {
		if binary, err = Binary(s.Home); err != nil {
			return result, err
		}
		if err := errors.Join(s.Checkout.RecordTeam(ctx, result.Team), s.list().Add(entry)); err != nil {
			return result, err
		}
	}
	in := s.installer(binary)
	if len(clients) == 0 {
		clients = in.Found()
	}
	result.Clients = s.carryOut(in, clients, in.Plan)
	result.Paused = s.list().Paused(s.Checkout)
	s.refresh(ctx)
	if result.Link = s.link(ctx); result.Link != nil {
		result.Team = result.Link.Handle
	}
	return result, nil
}

// Uninit takes the repository off the list and, if it was the last, Huddle out of
// every client. What the team has stored stays.
func (s Setup) Uninit(ctx context.Context) (Result, error) {
	result, entry, err := s.survey()
	if err != nil {
		return result, err
	}
	if result.Changed = s.list().Enrolled(s.Checkout); result.Changed && !s.DryRun {
		if _, _, err := s.Leave(ctx, false); err != nil {
			return result, err
		}
		if recorded, _ := s.Checkout.RecordedTeam(ctx); recorded != "" && recorded == entry.Recorded {
			err = s.Checkout.RecordTeam(ctx, "")
		}
		if err := errors.Join(err, s.list().Remove(entry.CommonDir), s.list().Resume(s.Checkout.Root)); err != nil {
			return result, err
		}
	}
	if result.Others == 0 {
		in := s.installer(BinaryPath(s.Home))
		result.Clients = s.carryOut(in, in.Wired(), in.PlanRemoval)
	}
	s.refresh(ctx)
	return result, nil
}

// survey begins a result, and returns the repository's entry as it is or would be.
func (s Setup) survey() (Result, enrol.Repository, error) {
	result := Result{Checkout: s.Checkout.Root, Clients: []Client{}, DryRun: s.DryRun}
	entry := enrol.Repository{CommonDir: s.Checkout.CommonDir}
	entries, err := s.list().Repositories()
	for _, e := range entries {
		if e.CommonDir == entry.CommonDir {
			entry = e
		} else {
			result.Others++
		}
	}
	return result, entry, err
}

func (s Setup) carryOut(in install.Installer, clients []hook.Client, plan func(hook.Client) (install.Plan, error)) []Client {
	done := []Client{}
	for _, client := range clients {
		p, err := plan(client)
		if err == nil && !s.DryRun {
			err = in.Apply(p)
		}
		if err != nil {
			done = append(done, Client{Plan: install.Plan{Client: client}, Error: err.Error()})
		} else {
			done = append(done, Client{Plan: p})
		}
	}
	return done
}

// refresh tells the station of a change to the list, if one is running. The hooks
// read the list themselves, and a station that cannot be told does within a minute.
func (s Setup) refresh(ctx context.Context) {
	if s.DryRun {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, hubPatience)
	defer cancel()
	hub := instance.Client(s.Home)
	defer hub.Close()
	_ = hub.Refresh(ctx)
}
