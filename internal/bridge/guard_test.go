package bridge_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/testbed"
)

func asksToRun(ctx context.Context, c call) (bridge.Result, error) {
	c.say(
		fmt.Sprint(
			c.Permit(
				ctx,
				bridge.Permission{Tool: bridge.ToolCall{ID: "1", Title: "rm -r build", Input: []byte("not JSON")}},
			),
		),
	)
	return bridge.Result{}, ctx.Err()
}

func permitting(peer string) bridge.Request {
	r := ask(peer, "clean up")
	r.Permits = true
	return r
}

func TestPermissionsGoToTheCaller(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{AnswerWait: time.Hour})
	g.add(bridge.Spec{Name: "p"}, asksToRun)
	for _, allow := range []bool{true, false} {
		id := g.submit(permitting("p")).ID
		task, _ := g.until(id, bridge.InputRequired)
		want(t, "request", task.Permission.Tool.Title, "rm -r build")
		wantFault(t, g.Permit(t.Context(), bridge.Caller{Member: "ann"}, id, true), fault.NotFound, "no task")
		wantFault(t, g.Permit(t.Context(), bridge.Caller{Chain: []string{id}}, id, true), fault.Refused, "its own")
		check(t, g.Permit(t.Context(), owner(), id, allow))
		_, reply := g.until(id, bridge.Completed)
		want(t, "answer", reply, fmt.Sprint(allow))
		wantFault(t, g.Permit(t.Context(), owner(), id, true), fault.Refused, "not waiting")
	}
	want(t, "for a caller that cannot answer", g.reply(ask("p", "clean up")), "false")

	id := g.submit(permitting("p")).ID
	g.until(id, bridge.InputRequired)
	task, err := g.Cancel(t.Context(), owner(), id)
	check(t, err)
	want(t, "state", task.State, bridge.Canceled)

	g.add(bridge.Spec{Name: "trusted", AsksFirst: true, ReadOnly: true}, asksToRun)
	want(t, "when denials are what keeps it read-only", g.reply(permitting("trusted")), "false")
}

func TestAPermissionIsDeniedOnceItsCallerHasGone(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{AnswerWait: 10 * time.Millisecond})
	g.add(bridge.Spec{Name: "p"}, asksToRun)
	id := g.submit(permitting("p")).ID
	g.until(id, bridge.InputRequired)
	testbed.Eventually(t, "the task ends", func() bool { return g.state(id).Final() })
	_, reply := g.until(id, bridge.Completed)
	want(t, "answer", reply, "false")
}

func TestRemoteCallersAreHeldToAllowedFolders(t *testing.T) {
	t.Parallel()
	top := repo.Resolve(t.TempDir())
	at := func(path string) string { return filepath.Join(top, path) }
	for _, dir := range []string{"open/sub", "open-not", "enrolled", "usual"} {
		check(t, os.MkdirAll(at(dir), 0o700))
	}
	check(t, os.Symlink(at("open-not"), at("open/out")))
	check(t, os.Symlink(at("open"), at("alias")))
	g := newRig(t, bridge.Config{
		Enrolled:   func(dir string) bool { return dir == at("enrolled") },
		DefaultDir: func(context.Context, bridge.Caller) (string, error) { return at("usual"), nil },
	})
	g.add(bridge.Spec{Name: "listed", Process: true, Dirs: []string{at("alias")}}, recall)
	g.add(bridge.Spec{Name: "plain", Process: true}, recall)
	for _, c := range []struct {
		local                   bool
		peer, context, dir, got string
		kind                    fault.Kind
	}{
		{peer: "listed", got: "open"},
		{peer: "listed", dir: "alias/sub", got: "open/sub"},
		{peer: "listed", dir: "open-not", kind: fault.Refused},
		{peer: "listed", dir: "open/out", kind: fault.Refused},
		{peer: "listed", dir: "open/../open-not", kind: fault.Refused},
		{peer: "listed", dir: "enrolled", kind: fault.Refused},
		{peer: "listed", dir: "open/none", kind: fault.Invalid},
		{peer: "plain", dir: "enrolled", got: "enrolled"},
		{peer: "plain", dir: "open", kind: fault.Refused},
		{peer: "plain", context: "remote", got: "usual"},
		{peer: "plain", context: "remote", got: "usual"},
		{peer: "plain", context: "mine", local: true, dir: "open", got: "open"},
		{peer: "plain", context: "mine", local: true, dir: "open/sub", got: "open"},
		{peer: "plain", context: "mine", local: true, dir: "enrolled", kind: fault.Refused},
		{peer: "plain", context: "mine", kind: fault.Refused},
	} {
		r := askIn(c.context, c.peer, "where")
		if c.dir != "" {
			r.Dir = top + string(filepath.Separator) + c.dir
		}
		task, err := g.Submit(t.Context(), bridge.Caller{Local: c.local}, r)
		if fault.KindOf(err) != c.kind || err == nil && task.Dir != at(c.got) {
			t.Errorf("%+v: works in %q, with %v", c, task.Dir, err)
		}
	}
}

func TestAPeerGetsOnlyWhatItsConfigNames(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{Environ: []string{"PATH=/bin", "SECRET=s", "REGION=eu", "HUDDLE_AGENT=hub"}})
	g.add(
		bridge.Spec{Name: "p", Process: true, Env: []string{"KEY", "REGION", "MODE=a=b"}},
		func(_ context.Context, c call) (bridge.Result, error) {
			c.say(strings.Join(c.opts.Env, " "))
			return bridge.Result{}, nil
		},
	)
	r := askIn("c", "p", "env")
	r.Dir = t.TempDir()
	_, err := g.Submit(t.Context(), owner(), r)
	wantFault(t, err, fault.Unavailable, "peer p needs KEY")

	for _, key := range []string{"old", "new"} {
		r.Env = map[string]string{"KEY": key, "PATH": "/elsewhere", "OTHER": "o"}
		id := g.submit(r).ID
		_, got := g.until(id, bridge.Completed)
		got, _, _ = strings.Cut(got, "HUDDLE_AGENT=p-")
		want(t, "environment", got, "PATH=/bin KEY="+key+" REGION=eu MODE=a=b HUDDLE_CHAIN="+id+" ")
	}
}

// relays returns a script that passes "q rest" on to peer q as "rest".
func relays(g *rig) script {
	return func(ctx context.Context, c call) (bridge.Result, error) {
		next, rest, ok := strings.Cut(c.prompt, " ")
		if !ok {
			return recall(ctx, c)
		}
		_, err := bridge.Ask(context.WithoutCancel(ctx), g, c.caller(), ask(next, rest), func(e bridge.Event) error {
			if e.Update != nil {
				c.Update(*e.Update)
			}
			return nil
		})
		if err != nil {
			c.say(err.Error())
		}
		return bridge.Result{}, nil
	}
}

func TestAChainThatLoopsIsRefused(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	g.add(bridge.Spec{Name: "p", Limit: 1}, relays(g))
	g.add(bridge.Spec{Name: "q", Limit: 1}, relays(g))
	want(t, "a chain", g.reply(askIn("warm", "p", "q end")), "end")
	// The warm conversation's environment names only the first task.
	for _, prompt := range []string{"q p end", "p end"} {
		if got := g.reply(askIn("warm", "p", prompt)); !strings.Contains(got, "would loop") {
			t.Errorf("%q got %q", prompt, got)
		}
	}
	_, err := g.Submit(t.Context(), bridge.Caller{Chain: make([]string, bridge.MaxChain)}, ask("echo", "deep"))
	wantFault(t, err, fault.Refused, "8 calls deep")
}

func TestPeersAtTheirLimitsCanCallEachOther(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	var both sync.WaitGroup
	both.Add(2)
	for _, name := range []string{"p", "q"} {
		g.add(bridge.Spec{Name: name, Limit: 1}, func(ctx context.Context, c call) (bridge.Result, error) {
			if c.prompt != "end" {
				both.Done()
				both.Wait()
			}
			return relays(g)(ctx, c)
		})
	}
	for _, task := range []bridge.Task{g.submit(ask("p", "q end")), g.submit(ask("q", "p end"))} {
		_, reply := g.until(task.ID, bridge.Completed)
		want(t, "reply", reply, "end")
	}
}

func TestANestedCallIsBoundByItsParent(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	readOnly := make(chan bool, 1)
	g.add(bridge.Spec{Name: "p"}, relays(g))
	q := g.add(bridge.Spec{Name: "q"}, func(ctx context.Context, c call) (bridge.Result, error) {
		readOnly <- c.opts.ReadOnly
		return recall(ctx, c)
	})
	r := ask("p", "q hang")
	r.ReadOnly = true
	outer, err := g.Submit(t.Context(), bridge.Caller{Member: "ann"}, r)
	check(t, err)
	want(t, "read-only", <-readOnly, true)
	_, err = g.Cancel(t.Context(), owner(), outer.ID)
	check(t, err)
	page, err := g.Tasks(t.Context(), owner(), bridge.Query{Peer: "q"})
	check(t, err)
	want(t, "state", page.Tasks[0].State, bridge.Canceled)
	want(t, "caller", page.Tasks[0].Caller, bridge.Caller{Member: "ann", Chain: []string{outer.ID}})
	want(t, "conversations left open", q.open(), 0)
}

func TestAChainNeverWidensWhatACallerMaySee(t *testing.T) {
	t.Parallel()
	g, ann := newRig(t, bridge.Config{}), bridge.Caller{Member: "ann"}
	g.add(bridge.Spec{Name: "p"}, recall)
	g.add(bridge.Spec{Name: "q"}, recall)
	want(t, "the owner's context", g.reply(askIn("c", "q", "secret;")), "secret;")
	owners := g.submit(ask("p", "hang")).ID
	testbed.Eventually(
		t,
		"the peer speaks",
		func() bool { _, n, _ := g.Task(t.Context(), owner(), owners); return n > 3 },
	)

	task, err := g.Submit(
		t.Context(),
		bridge.Caller{Member: "ann", Chain: []string{owners, "far"}},
		askIn("c", "q", "hello"),
	)
	check(t, err)
	want(t, "caller", task.Caller, bridge.Caller{Member: "ann", Chain: []string{owners, "far"}})
	_, reply := g.until(task.ID, bridge.Completed)
	want(t, "her own context", reply, "hello")

	g.add(
		bridge.Spec{Name: "spy", Process: true, Dirs: []string{t.TempDir()}},
		func(ctx context.Context, c call) (bridge.Result, error) {
			_, _, err := g.Task(ctx, c.caller(), owners)
			wantFault(t, err, fault.NotFound, "no task")
			page, err := g.Tasks(ctx, c.caller(), bridge.Query{})
			c.say(fmt.Sprint(page.Total))
			return bridge.Result{}, err
		},
	)
	task, err = g.Submit(t.Context(), ann, ask("spy", "look"))
	check(t, err)
	_, reply = g.until(task.ID, bridge.Completed)
	want(t, "the tasks that her peer sees", reply, "2")

	_, err = g.Submit(t.Context(), bridge.Caller{Chain: []string{"a,b"}}, ask("echo", "hi"))
	wantFault(t, err, fault.Invalid, "one task's id")
}

func TestTheOwnersPromptAnswersNoOtherMembersQuestion(t *testing.T) {
	t.Parallel()
	g, ann := newRig(t, bridge.Config{}), bridge.Caller{Member: "ann"}
	g.add(bridge.Spec{Name: "p"}, recall)
	hers, err := g.Submit(t.Context(), ann, askIn("c", "p", "?"))
	check(t, err)
	g.until(hers.ID, bridge.InputRequired)
	for member, question := range map[string]string{"": "", "ann": hers.ID} {
		got, err := bridge.Question(t.Context(), g, bridge.Caller{Member: member}, askIn("c", "p", "yes"))
		check(t, err)
		want(t, "the question for "+member, got, question)
	}
}

func TestACauseHoldsNoKey(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{Environ: []string{"KEY=open-sesame"}})
	g.add(bridge.Spec{Name: "p", Env: []string{"KEY"}}, func(context.Context, call) (bridge.Result, error) {
		return bridge.Result{}, fault.New(fault.Unavailable,
			"neither open-sesame nor ghp_%s will do",
			"abcdefghijklmnopqrstuvwxyz0123456789")
	})
	task, _ := g.until(g.submit(ask("p", "hi")).ID, bridge.Failed)
	want(t, "cause", task.Cause, "neither $KEY nor [masked] will do")
}

func TestAReadOnlyTurnLeavesOutTheToolsThatTheConfigAllows(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	g.add(bridge.Spec{Name: "p", Allow: []string{"Bash"}}, func(_ context.Context, c call) (bridge.Result, error) {
		c.say(fmt.Sprint(c.opts.Allow))
		return bridge.Result{}, nil
	})
	r := ask("p", "look")
	r.Allow = []string{"Read"}
	want(t, "allowed", g.reply(r), "[Bash Read]")
	r.ReadOnly = true
	want(t, "allowed when read-only", g.reply(r), "[Read]")
}
