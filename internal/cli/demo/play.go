package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/cli/demo/stage"
	"huddle/internal/sleep"
)

// A play is one telling of the story. After its first failure, each step does nothing,
// so that the scenes read as a script.
type play struct {
	*narrator
	ctx   context.Context
	stage *stage.Stage
	err   error

	alice, bob, carol, dave *actor
}

// tell plays every scene, and fails at the first thing that Huddle should have said
// and did not.
func tell(ctx context.Context, s *stage.Stage, n *narrator) error {
	p := &play{narrator: n, ctx: ctx, stage: s}
	all := scenes()
	for i, scene := range all {
		if p.pause(ctx); ctx.Err() != nil {
			break
		}
		p.heading(fmt.Sprintf("%d/%d  %s", i+1, len(all), scene.title))
		p.prose(scene.setting)
		p.line("")
		if scene.play(p); p.err != nil {
			return fmt.Errorf("scene %d (%s): %w", i+1, scene.title, p.err)
		}
	}
	p.pause(ctx)
	return ctx.Err()
}

// An actor is an agent whose steps are narrated.
type actor struct {
	*play
	agent *stage.Agent
	last  stage.Reply // to its latest step
	heard []string    // the alerts that no expectation has claimed
}

// cast returns an actor in a new worktree or, with no branch, in the main checkout.
func (p *play) cast(part stage.Part, branch string) *actor {
	if part.Dir = p.stage.Repo; branch != "" && p.err == nil {
		part.Dir, p.err = p.stage.Worktree(p.ctx, branch)
	}
	return &actor{play: p, agent: p.stage.Cast(part)}
}

// step says what the actor does, unless that is "", does it, and shows every alert.
func (a *actor) step(what string, do func(context.Context) (stage.Reply, error)) *actor {
	if a.err != nil {
		return a
	}
	if what != "" {
		a.pause(a.ctx)
		a.row(a.agent.Name, gutter, what)
	}
	a.last, a.err = do(a.ctx)
	for _, alert := range a.last.Alerts {
		a.quote(stage.Kind(alert), alert)
	}
	a.heard = append(a.heard, a.last.Alerts...)
	return a
}

func (a *actor) isAsked(prompt string) {
	a.step(fmt.Sprintf("is asked: %q", prompt), func(ctx context.Context) (stage.Reply, error) { return a.agent.Begin(ctx, prompt) })
}

func (a *actor) reads(path string) *actor {
	return a.step("reads "+path, func(ctx context.Context) (stage.Reply, error) { return a.agent.Read(ctx, path) })
}

func (a *actor) edits(path, old, line string) *actor {
	what := fmt.Sprintf("edits %s: %s", path, strings.TrimSpace(line))
	return a.step(what, func(ctx context.Context) (stage.Reply, error) { return a.agent.Edit(ctx, path, old, line) })
}

func (a *actor) calls(tool string, args stage.Arguments, gist string) *actor {
	return a.step("calls "+tool+": "+gist, func(ctx context.Context) (stage.Reply, error) { return a.agent.Call(ctx, stage.Use(tool, args)) })
}

func (a *actor) shares(note string, about ...string) *actor {
	return a.calls("share_context", stage.Arguments{Content: note, About: about}, fmt.Sprintf("%q", note))
}

func (a *actor) runsGit(what string, args ...string) {
	a.step(what, func(ctx context.Context) (stage.Reply, error) { return a.agent.Git(ctx, args...) })
}

// answered shows the answer to the latest step, in the tone of a kind.
func (a *actor) answered(kind string) *actor {
	if a.err == nil {
		a.quote(kind, a.last.Answer)
	}
	return a
}

// beaten reports whether the actor has been refused a ticket. In a story that is slow
// enough to watch, the visitor can get there first; in any other, it is a failure.
func (a *actor) beaten() bool {
	if a.err != nil || a.last.Error == "" {
		return false
	}
	a.quote("ticket", a.last.Error)
	a.require(a.Paced, "%s was refused a [ticket]: %s", a.agent.Name, a.last.Error).remark("You got there first, on the dashboard. The story goes on.")
	return true
}

func (a *actor) remark(text string) {
	if a.err == nil {
		a.aside(text)
	}
}

func (a *actor) require(ok bool, format string, args ...any) *actor {
	if !ok && a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
	return a
}

// find returns the index of an unclaimed alert of a kind that mentions something, or -1.
func (a *actor) find(kind, mention string) int {
	return slices.IndexFunc(a.heard, func(alert string) bool { return stage.Kind(alert) == kind && strings.Contains(alert, mention) })
}

// hears requires that the actor has been given such an alert by now.
func (a *actor) hears(kind, mention string) *actor {
	i := a.find(kind, mention)
	if i >= 0 {
		a.heard = slices.Delete(a.heard, i, i+1)
	}
	return a.require(i >= 0, "%s should have had a [%s] alert that mentions %s, and did not", a.agent.Name, kind, mention)
}

// readsUntil is [actor.hears] for what the hub learns from git in its own time.
func (a *actor) readsUntil(path, kind, mention string) *actor {
	a.reads(path)
	for deadline := time.Now().Add(stage.Patience); a.err == nil && a.find(kind, mention) < 0 && time.Now().Before(deadline); {
		sleep.For(a.ctx, 50*time.Millisecond)
		a.step("", func(ctx context.Context) (stage.Reply, error) { return a.agent.Read(ctx, path) })
	}
	return a.hears(kind, mention)
}

// verifies has the reviewer judge a file, and requires a verdict.
func (a *actor) verifies(path, criterion, want string) {
	args := []string{"verify", "--criteria", criterion, path}
	a.step("runs "+stage.CommandLine("huddle", args...), func(ctx context.Context) (stage.Reply, error) { return a.agent.Huddle(ctx, args...) })
	first, _, _ := strings.Cut(a.last.Answer, "\n")
	verdict := strings.TrimPrefix(first, "Verdict: ")
	a.answered(verdict).require(verdict == want, "the verdict should have been %s, and was %q", want, verdict)
}
