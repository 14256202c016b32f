package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"huddle/internal/cli/caller"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/land"
	"huddle/internal/land/trunk"
	"huddle/internal/rpc"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// withRunningHub calls do if the repository is enrolled and a hub is running. Landing starts no hub, and waits
// only a few seconds for one.
func withRunningHub(ctx context.Context, opts trunk.Options, do func(context.Context, session) error) error {
	const timeout = 5 * time.Second
	list := enrol.List{Home: opts.Home}
	if !list.Enrolled(opts.Checkout) {
		return nil
	}
	teamName, err := list.Team(ctx, opts.Checkout)
	if err != nil {
		return err
	}
	s := session{hub: instance.Client(opts.Home), team: teamName}
	defer s.hub.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := do(ctx, s); !errors.Is(err, instance.ErrNotRunning) {
		return err
	}
	return nil
}

// ownBoard returns the board's rows for this member's work, or nothing if no hub is running.
func ownBoard(ctx context.Context, opts trunk.Options) ([]team.WorkStatus, error) {
	var rows []team.WorkStatus
	err := withRunningHub(ctx, opts, func(ctx context.Context, s session) error {
		status, err := rpc.Status.DoFor(ctx, s.hub, s.team, rpc.None{})
		rows = status.Work
		return err
	})
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"the hub cannot say which agents are still at work, so name the branches to land: %w", err)
	}
	binding, _, _ := enrol.List{Home: opts.Home}.Binding(opts.Checkout.CommonDir) // a damaged one has failed above
	return slices.DeleteFunc(rows, func(row team.WorkStatus) bool { return row.Member != binding.Member }), nil
}

// sendBack tells agents of their work that could not land, and returns notes that say who was told.
func sendBack(ctx context.Context, opts trunk.Options, r land.Report) (notes []string) {
	refusals := team.Refusals{Repository: opts.Checkout.CommonDir, Work: refusalsOf(r)}
	if len(refusals.Work) == 0 || r.DryRun {
		return nil
	}
	var returned []team.Returned
	err := withRunningHub(ctx, opts, func(ctx context.Context, s session) (err error) {
		if refusals.Who, err = caller.At(".").Shell(ctx, s.hub); err != nil {
			return err
		}
		returned, err = rpc.SendBack.DoFor(ctx, s.hub, s.team, refusals)
		return err
	})
	if err != nil {
		return []string{"No agent was told: " + escape(err.Error())}
	}
	for _, work := range returned {
		if len(work.Agents) > 0 {
			notes = append(notes, fmt.Sprintf("%s went back to %s.", quote.Name(work.Branch), nameList(work.Agents)))
		}
	}
	return notes
}

// refusalsOf returns the results that an agent can do something about.
func refusalsOf(r land.Report) []team.Refusal {
	var refusals []team.Refusal
	for _, result := range r.Results {
		if result.Outcome != land.Conflict && result.Outcome != land.Failed {
			continue
		}
		refusal := team.Refusal{
			Branch: result.Name, Commit: result.Commit, Target: r.Target, Reason: team.RefusedForTests,
			With: result.With, Files: result.Files, Output: result.Output,
		}
		if result.Outcome == land.Conflict {
			refusal.Reason = team.RefusedForConflict
		}
		refusals = append(refusals, refusal)
	}
	return refusals
}
