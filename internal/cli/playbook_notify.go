package cli

import (
	"context"
	"fmt"

	"huddle/internal/cli/caller"
	"huddle/internal/config"
	"huddle/internal/hub/notify"
	"huddle/internal/playbook"
)

// playbookNotifier returns a [playbook.Options.Notify] that runs notify_command, or nil if that is not set.
func (a *app) playbookNotifier(home config.Home) func(context.Context, string) error {
	cfg, _ := config.Load(home) // the check and the first run report a bad config
	if cfg.NotifyCommand == "" {
		return nil
	}
	return func(ctx context.Context, text string) error {
		teamName, _ := caller.At(".").Team(ctx, home, a.teamFlag) // the notice matters more than its team
		return notify.Notice{Text: text, Team: teamName}.Run(ctx, cfg.NotifyCommand)
	}
}

// notifyAfterChange tells the person of what an agent's command has left for them.
func (p *playbookCLI) notifyAfterChange(ctx context.Context, pb *playbook.Playbook) {
	if err := pb.Notify(ctx); err != nil && ctx.Err() == nil {
		fmt.Fprintln(p.err, "The person has not been told:", escape(err.Error()))
	}
}
