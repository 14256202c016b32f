// Package setup enrols repositories, wires clients to Huddle, and checks the result.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/land/scratch"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/server/mcp"
	"huddle/internal/station/autotest"
	"huddle/internal/station/checkout"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/enrol"
	"huddle/internal/station/install"
	"huddle/internal/version"
)

// hubTimeout is how long a command waits for a hub that is slow. The client gives up
// sooner on one that has frozen, and says so.
const hubTimeout = 9 * time.Second

// startTimeout is how long a command waits if the hub may first have to start, and reach another.
const startTimeout = 3 * hubTimeout

// A Setup works on one checkout's repository, and on the user's clients.
type Setup struct {
	Home     config.Home
	Checkout repo.Checkout
	DryRun   bool // work out the changes, and make none
}

// At returns the Setup for the checkout that holds dir.
func At(home config.Home, dir string) (Setup, error) {
	c, ok := repo.Find(dir)
	if err := checkNotJJ(dir); err != nil && !ok {
		return Setup{Home: home}, fmt.Errorf("%w. %s", err, jjAdvice)
	}
	if !ok {
		return Setup{Home: home}, fault.New(fault.NotFound,
			"this folder is not in a git checkout: go to one, or to any worktree of a bare repository")
	}
	return Setup{Home: home, Checkout: c}, nil
}

// A Result says what [Setup.Init] or [Setup.Uninit] did.
type Result struct {
	Checkout string   `json:"checkout"`
	Team     string   `json:"team,omitempty"`
	Changed  bool     `json:"changed"` // the repository came onto or off the list
	Paused   bool     `json:"paused,omitempty"`
	Test     string   `json:"test,omitempty"`     // the repository's test command
	Others   int      `json:"other_repositories"` // how many other repositories are enrolled
	Clients  []Client `json:"clients"`
	DryRun   bool     `json:"dry_run,omitempty"`

	// OtherOrigins are the common folders of the team's repositories that are clones of something else.
	OtherOrigins []string `json:"other_origins,omitempty"`

	Link *api.LinkStatus `json:"link,omitempty"` // if the repository has joined a hub
}

// A Client is the part of a [Result] about one client.
type Client struct {
	install.Plan
	Error string `json:"error,omitempty"` // why its files were left alone
}

// Failed reports whether any client was left alone, or has a file that the user must edit.
func (r Result) Failed() bool {
	return slices.ContainsFunc(r.Clients, func(c Client) bool { return c.Error != "" || len(c.Manual) > 0 })
}

func (s Setup) list() enrol.List { return enrol.List{Home: s.Home} }

func (s Setup) installer(binary string) install.Installer {
	return install.Installer{Binary: binary, StateDir: string(s.Home), Tools: mcp.ToolNames(), Getenv: os.Getenv}
}

// InitOptions are the choices for [Setup.Init]. All are optional.
type InitOptions struct {
	Team    string          // "" means the repository's own
	Clients []client.Client // to wire; none means all that are found
	Consent *enrol.Consent  // to share code; nil leaves what the person has agreed to before
	Test    *string         // the test command, or "" for none; nil leaves it as it is
}

// chooseTeam returns the named team, or else the repository's own.
func (s Setup) chooseTeam(ctx context.Context, teamName string) (string, error) {
	b, joined, err := s.Binding()
	switch {
	case err != nil:
		return "", err
	case teamName == "":
		return s.list().OwnTeam(ctx, s.Checkout)
	case joined:
		return "", fault.New(fault.Refused,
			"this repository has joined team %s at %s: run huddle leave to put it in another", b.Team, b.URL)
	}
	return teamName, nil
}

// Init enrols the repository, and wires clients.
func (s Setup) Init(ctx context.Context, opts InitOptions) (Result, error) {
	if err := checkout.Check(ctx, s.Checkout); err != nil {
		return Result{}, err
	}
	if opts.Test != nil {
		if err := scratch.CheckCommand(ctx, s.Checkout.CommonDir, *opts.Test); err != nil {
			return Result{}, err
		}
	}
	result, entry, err := s.newResult()
	if err != nil {
		return result, err
	}
	if result.Team, err = s.chooseTeam(ctx, opts.Team); err != nil {
		return result, err
	}
	recorded, err := s.Checkout.RecordedTeam(ctx)
	if err != nil {
		return result, err
	}
	if recorded == "" || recorded == entry.Recorded {
		entry.Recorded = result.Team
	}
	entry.Consent = cmp.Or(opts.Consent, entry.Consent)
	if entry.Consent == nil && !s.InTeam(ctx, result.Team) {
		entry.Consent = new(enrol.Consent) // an entry with none is taken to be sharing already
	}
	entry.Test = testCommand(entry.Test, opts.Test)
	result.Test = entry.Test.Line
	result.OtherOrigins = s.otherOrigins(ctx, result.Team)
	result.Changed = !s.list().Enrolled(s.Checkout)
	binary := BinaryPath(s.Home)
	if !s.DryRun {
		if binary, err = Binary(s.Home); err != nil {
			return result, err
		}
		if err := errors.Join(s.Checkout.RecordTeam(ctx, result.Team), s.list().Add(entry)); err != nil {
			return result, err
		}
		if err := (program{binary, version.String()}).write(s.Home); err != nil {
			return result, err
		}
	}
	in := s.installer(binary)
	chosen := opts.Clients
	if len(chosen) == 0 {
		chosen = clientsWhere(in.Found)
	}
	result.Clients = s.apply(in, chosen, in.Plan)
	result.Paused = s.list().Paused(s.Checkout)
	s.refresh(ctx)
	result.Link = s.link(ctx)
	if result.Link != nil {
		result.Team = result.Link.Handle
	}
	return result, nil
}

// testCommand returns the test command to store, given the stored one and what the person has asked for.
func testCommand(stored enrol.TestCommand, line *string) enrol.TestCommand {
	switch {
	case line == nil:
		return stored
	case strings.TrimSpace(*line) == "":
		return enrol.TestCommand{}
	}
	return enrol.TestCommand{Line: *line, Path: os.Getenv("PATH")}
}

// otherOrigins finds the repositories that share a team which Huddle has named with this
// one, though their origins now differ. The person may want them apart.
func (s Setup) otherOrigins(ctx context.Context, teamName string) (dirs []string) {
	if !strings.HasPrefix(teamName, repo.TeamPrefix) {
		return nil
	}
	origin := s.Checkout.Origin(ctx)
	for _, r := range s.list().InTeam(ctx, teamName) {
		if (repo.Checkout{Root: r.CommonDir, CommonDir: r.CommonDir}).Origin(ctx) != origin {
			dirs = append(dirs, r.CommonDir)
		}
	}
	return dirs
}

// Uninit takes the repository off the list and, if it was the last, Huddle out of
// every client. What the team has stored stays.
func (s Setup) Uninit(ctx context.Context) (Result, error) {
	result, entry, err := s.newResult()
	if err != nil {
		return result, err
	}
	result.Changed = s.list().Enrolled(s.Checkout)
	if result.Changed && !s.DryRun {
		if _, _, err := s.Leave(ctx, false); err != nil {
			return result, err
		}
		if recorded, _ := s.Checkout.RecordedTeam(ctx); recorded != "" && recorded == entry.Recorded {
			err = s.Checkout.RecordTeam(ctx, "")
		}
		err = errors.Join(err, s.list().Remove(entry.CommonDir), s.list().ReleaseTeam(entry.CommonDir))
		if err := errors.Join(err, s.list().Resume(s.Checkout.Root)); err != nil {
			return result, err
		}
	}
	if result.Others == 0 {
		in := s.installer(BinaryPath(s.Home))
		result.Clients = s.apply(in, clientsWhere(in.Wired), in.PlanRemoval)
	}
	s.refresh(ctx)
	if result.Changed && !s.DryRun { // the station has now stopped its tests
		return result, autotest.Forget(s.Home, entry.CommonDir)
	}
	return result, nil
}

// newResult begins a result, and returns the repository's entry as it is or would be.
func (s Setup) newResult() (Result, enrol.Repository, error) {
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

// clientsWhere returns the supported clients that pass a test.
func clientsWhere(test func(install.Client) bool) []client.Client {
	return slices.DeleteFunc(clients.All(), func(c client.Client) bool { return !test(c) })
}

// A planner works out the changes to one client's files.
type planner func(install.Client) (install.Plan, error)

// apply plans the changes for each client and, unless this is a dry run, makes them.
func (s Setup) apply(in install.Installer, chosen []client.Client, plan planner) []Client {
	done := []Client{}
	for _, c := range chosen {
		p, err := plan(c)
		if err == nil && !s.DryRun {
			err = in.Apply(p)
		}
		if err != nil {
			done = append(done, Client{Plan: install.Plan{Client: c.Name()}, Error: err.Error()})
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
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	hub := instance.Client(s.Home)
	defer hub.Close()
	_, _ = api.Refresh.Do(ctx, hub, rpc.None{})
}
