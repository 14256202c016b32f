package cli

import (
	"bufio"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/cli/caller"
	"huddle/internal/cli/setup"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
)

// A consentPrompt asks the person whether repositories may share their code with the
// members of a team on this machine's hub. It writes to standard error.
type consentPrompt struct {
	*app
	list     enrol.List
	config   config.Config
	audience setup.Audience
	yes      bool // --yes was given
	input    *bufio.Reader
}

func (a *app) newConsentPrompt(home config.Home, audience setup.Audience, yes bool) (consentPrompt, error) {
	cfg, err := config.Load(home)
	return consentPrompt{
		app:      a,
		list:     enrol.List{Home: home},
		config:   cfg,
		audience: audience,
		yes:      yes,
		input:    bufio.NewReader(a.in),
	}, err
}

func (p consentPrompt) pathsOnly() bool { return p.config.Share == config.SharePaths }

// canAsk reports whether the person can answer, on a terminal or with --yes.
func (p consentPrompt) canAsk() bool { return !caller.InAgentShell() && (p.yes || p.interactive()) }

// explain says what the members can read of a repository that is in their team.
func (p consentPrompt) explain(commonDir string) {
	fmt.Fprintf(p.err, "With %s in team %s, its members (%s) can read:\n",
		repositoryName(commonDir), p.audience.Team, strings.Join(p.audience.Members, ", "))
	fmt.Fprintln(p.err, "  - its agents' intents, notes, messages and tickets, and the names of its branches and files")
	if p.config.SharePrompts {
		fmt.Fprintln(p.err, "  - your prompts, since config.toml has share_prompts = true")
	}
	if !p.pathsOnly() {
		fmt.Fprintln(p.err,
			"  - if you agree, its code: the contents of changed files that git tracks, committed or not")
	}
}

// ask explains, and reports whether the person agrees to share a repository's code.
func (p consentPrompt) ask(commonDir string) bool {
	p.explain(commonDir)
	if p.pathsOnly() || !p.canAsk() {
		return false
	}
	const question = "Share its code with them, and with those whom you give a token for this team later?"
	if p.yes {
		fmt.Fprintln(p.err, question, "Yes, by --yes.")
		return true
	}
	return p.askYesNo(question, p.input)
}

// reportWithheld says that a repository shares no code. It is silent if config.toml shares only paths
// anyway.
func (p consentPrompt) reportWithheld(commonDir string) {
	if !p.pathsOnly() {
		fmt.Fprintln(p.err, withheldText(commonDir, p.audience.Team))
	}
}

func withheldText(commonDir, teamName string) string {
	step := "To share it, run huddle init there, with --yes in a script."
	if caller.InAgentShell() {
		step = "Only your user can change that, by running huddle init there."
	}
	return fmt.Sprintf(
		"%s shares no code with the members of team %s, so conflicts with their work are not checked. %s",
		repositoryName(commonDir),
		teamName,
		step,
	)
}

func repositoryName(commonDir string) string {
	return escape(strings.TrimSuffix(commonDir, string(filepath.Separator)+".git"))
}

// consentForInit returns the consent that huddle init is to record, or nil to record no
// new one. Without consent, it refuses to bring a repository into a team that has members.
func (a *app) consentForInit(ctx context.Context, s setup.Setup, teamName string, yes bool) (*enrol.Consent, error) {
	audience, err := s.Audience(ctx, teamName)
	commonDir := s.Checkout.CommonDir
	if err != nil || audience.MayRead(enrol.List{Home: s.Home}.Consent(commonDir)) {
		return nil, err
	}
	p, err := a.newConsentPrompt(s.Home, audience, yes)
	switch {
	case err != nil:
		return nil, err
	case s.DryRun || p.pathsOnly():
		p.explain(commonDir)
		return nil, nil
	case p.ask(commonDir):
		consent := audience.Consent()
		return &consent, nil
	case s.InTeam(ctx, audience.Team):
		p.reportWithheld(commonDir)
		return nil, nil
	}
	const otherwise = "to keep this repository apart, name another team with --team"
	if marker := caller.AgentMarker(); marker != "" {
		return nil, personOnly("agree to share code", marker)
	}
	if !p.canAsk() {
		return nil, fault.New(fault.Invalid,
			"nothing was changed, since there is no terminal on which to ask: to share that, add --yes; %s", otherwise)
	}
	return nil, fault.New(fault.Refused, "nothing was changed, and nothing shared: %s", otherwise)
}

// consentForMember settles, for each repository in a team, whether it shares its code
// once a member is added. It must run before the member's token works.
func (a *app) consentForMember(
	ctx context.Context, home config.Home, before setup.Audience, member string, yes bool,
) error {
	if slices.Contains(before.Members, member) { // the hub refuses a second token
		return nil
	}
	after := setup.Audience{Team: before.Team, Members: append(slices.Clone(before.Members), member)}
	p, err := a.newConsentPrompt(home, after, yes)
	if err != nil {
		return err
	}
	for _, r := range p.list.InTeam(ctx, after.Team) {
		consent := after.Consent()
		// The person's earlier answer was also for those whom they would give a token later.
		sharing := len(before.Members) > 0 && before.MayRead(r.Consent) && !p.pathsOnly()
		if sharing {
			fmt.Fprintf(a.err, "%s shares its code with team %s, and so with %s too.\n",
				repositoryName(r.CommonDir), after.Team, member)
		} else if !p.ask(r.CommonDir) {
			consent = enrol.Consent{}
			p.reportWithheld(r.CommonDir)
		}
		if err := p.list.SetConsent(r.CommonDir, consent); err != nil {
			return err
		}
	}
	return nil
}

// withheldNotices returns a line for each repository of a team that shares no code with
// the team's members for want of consent.
func (a *app) withheldNotices(ctx context.Context, s session) []string {
	home, err := a.home()
	if err != nil {
		return nil
	}
	cfg, err := config.Load(home)
	if err != nil || cfg.Share == config.SharePaths {
		return nil
	}
	audience, err := setup.AudienceOf(ctx, s.hub, s.team)
	if err != nil || len(audience.Members) == 0 {
		return nil
	}
	var lines []string
	for _, r := range (enrol.List{Home: home}).InTeam(ctx, s.team) {
		if !audience.MayRead(r.Consent) {
			lines = append(lines, withheldText(r.CommonDir, s.team))
		}
	}
	return lines
}

// restoreWithConsent runs restore, which returns the teams that it has restored, and then
// asks about their members. If it writes to a database directly, there is no hub to name
// those, and huddle init asks later.
func (a *app) restoreWithConsent(ctx context.Context, direct, yes bool, restore func() ([]string, error)) error {
	home, err := a.home()
	if err != nil {
		return err
	}
	if direct { // the next hub must not take the restored members for ones who had the code before
		if err := (enrol.List{Home: home}).AssumeConsent(ctx, func(string) []string { return nil }); err != nil {
			return err
		}
	}
	teams, err := restore()
	if err != nil || direct {
		return err
	}
	return a.consentAfterRestore(ctx, home, teams, yes)
}

// consentAfterRestore asks about each repository whose team a backup has given members.
// The station has shared no code with those meanwhile.
func (a *app) consentAfterRestore(ctx context.Context, home config.Home, teams []string, yes bool) error {
	hub := instance.Client(home)
	defer hub.Close()
	p, err := a.newConsentPrompt(home, setup.Audience{}, yes)
	if err != nil {
		return err
	}
	enrolled, _ := p.list.Repositories() // one that cannot be read is not followed
	for _, r := range enrolled {
		name, err := p.list.Team(ctx, repo.Checkout{Root: r.CommonDir, CommonDir: r.CommonDir})
		if err != nil || !slices.Contains(teams, name) {
			continue
		}
		if p.audience, err = setup.AudienceOf(ctx, hub, name); err != nil {
			return err
		}
		if p.audience.MayRead(r.Consent) {
			continue
		}
		if !p.ask(r.CommonDir) {
			p.reportWithheld(r.CommonDir)
		} else if err := p.list.SetConsent(r.CommonDir, p.audience.Consent()); err != nil {
			return err
		}
	}
	_, _ = api.Refresh.Do(ctx, hub, rpc.None{}) // a station that cannot be told catches up within a minute
	return nil
}
