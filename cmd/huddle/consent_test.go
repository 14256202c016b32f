package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// withheld is in what the person is told of a repository that lacks their consent.
const withheld = "shares no code with the members of team"

// An ownerRepo is a clone on the hub's machine, with a change that conflicts with a member's.
type ownerRepo struct {
	*huddletest.Remote
	t    *testing.T
	root string
}

func newOwnerRepo(t *testing.T) ownerRepo {
	t.Helper()
	remote := huddletest.NewRemote(t, map[string]string{"a.txt": "a\n"})
	root := filepath.Join(remote.Home, "own")
	remote.Git(remote.Home, "clone", "-q", remote.Origin, root)
	remote.Write(filepath.Join(root, "a.txt"), "canary\n")
	return ownerRepo{remote, t, root}
}

func (o ownerRepo) huddle(args string) huddletest.Outcome {
	return o.Huddle(o.root, strings.Fields(args)...)
}

func (o ownerRepo) member(token string) *huddletest.Laptop {
	l := o.Laptop()
	l.Write(filepath.Join(l.Root, "a.txt"), "the member's\n")
	return l.Join(token)
}

func readsCode(l *huddletest.Laptop) bool {
	return strings.Contains(l.Huddle(l.Root, "conflicts", "--diff").Stdout, "canary")
}

func (o ownerRepo) wantShared(l *huddletest.Laptop) {
	o.t.Helper()
	testbed.Eventually(o.t, "the member has the owner's code", func() bool { return readsCode(l) })
}

// wantWithheld waits until the hub knows that both have changed the file, and the member has no code.
func (o ownerRepo) wantWithheld(l *huddletest.Laptop) {
	o.t.Helper()
	testbed.Eventually(o.t, "the member has none of the owner's code", func() bool { return !readsCode(l) })
	wantOutcome(o.t, o.huddle("status"), 0, withheld)
	if got := o.huddle("conflicts"); got.Code != 1 || !strings.Contains(got.Stdout, "withheld") {
		o.t.Errorf("huddle conflicts gave %+v, want it to say that the members' work was not compared", got)
	}
	// A second clone of the owner's that does share shows that the exchange has caught up.
	other := filepath.Join(o.Home, "other")
	o.Git(o.Home, "clone", "-q", o.Origin, other)
	o.Write(filepath.Join(other, "a.txt"), "public\n")
	o.Run(other, "huddle", "init", "--team", huddletest.RemoteTeam, "--yes")
	testbed.Eventually(o.t, "the member has the other clone's code", func() bool {
		return strings.Contains(l.Huddle(l.Root, "conflicts", "--diff").Stdout, "public")
	})
	if readsCode(l) {
		o.t.Error("the member has the owner's code")
	}
}

func TestInitAsksBeforeItSharesCode(t *testing.T) {
	t.Parallel()
	o := newOwnerRepo(t)
	ann := o.member(o.Token("ann"))
	wantOutcome(t, o.huddle("init --team shop"), 2, o.root, "(ann)", "contents of changed files", "--yes")
	wantOutcome(t, inShell(o.Machine, "GEMINI_CLI=1", o.root, "init --team shop"), 3, "ask your user")
	wantOutcome(t, o.huddle("uninit"), 0, "not in an enrolled repository")
	wantOutcome(t, o.huddle("init --team shop --yes"), 0, "shared with ann")
	o.wantShared(ann)
	wantOutcome(t, o.huddle("init"), 0, "already enrolled")

	// The answer holds for those whom the person lets in later.
	o.wantShared(o.member(o.Token("bob")))
}

func TestATokenAloneSharesNoCode(t *testing.T) {
	t.Parallel()
	o := newOwnerRepo(t)
	wantOutcome(t, o.huddle("init --team shop"), 0)
	made := o.huddle("token create ann")
	if made.Code != 0 || !strings.Contains(made.Stderr, withheld) || strings.Count(made.Stdout, "\n") != 1 {
		t.Fatalf("token create gave %+v, want the token alone, and a notice", made)
	}
	ann := o.member(made.Stdout)
	o.wantWithheld(ann)
	wantOutcome(t, o.huddle("init --yes"), 0, "shared with ann")
	o.wantShared(ann)
}

func TestAChangedGitConfigSharesNoCode(t *testing.T) {
	t.Parallel()
	o := newOwnerRepo(t)
	ann := o.member(o.Token("ann"))
	wantOutcome(t, o.huddle("init --team blog"), 0)
	wantOutcome(t, o.huddle("token create ann --yes"), 0) // consent for a namesake in another team
	o.Git(o.root, "config", "huddle.team", "shop")
	o.wantWithheld(ann)
}

func TestRestoredMembersGetNoCodeUnasked(t *testing.T) {
	t.Parallel()
	elsewhere := huddletest.New(t)
	token := elsewhere.Run(elsewhere.Home, "huddle", "token", "create", "bob", "--team", "shop")
	file := filepath.Join(elsewhere.Home, "backup")
	elsewhere.Run(elsewhere.Home, "huddle", "backup", file)

	o := newOwnerRepo(t)
	wantOutcome(t, o.huddle("init --team shop"), 0)
	o.wantShared(o.member(o.huddle("token create ann --yes").Stdout))
	if got := o.Huddle(o.root, "restore", "--replace", file); got.Code != 0 || !strings.Contains(got.Stderr, withheld) {
		t.Fatalf("restore gave %+v", got)
	}
	bob := o.member(token)
	o.wantWithheld(bob)
	wantOutcome(t, o.Huddle(o.root, "restore", "--replace", "--yes", file), 0)
	o.wantShared(bob)
}

func TestARepositoryFromBeforeConsentGoesOnSharing(t *testing.T) {
	t.Parallel()
	o := newOwnerRepo(t)
	token := o.Token("ann")
	wantOutcome(t, o.huddle("stop"), 0)
	entry, err := json.Marshal(map[string]string{"common_dir": filepath.Join(o.root, ".git"), "recorded": "shop"})
	check(t, err)
	o.Write(o.State().Entry("enrolled", filepath.Join(o.root, ".git")), string(entry))
	o.Git(o.root, "config", "huddle.team", "shop")
	check(t, os.Remove(o.State().Path("teams")))
	o.Hub = o.Serve()
	o.wantShared(o.member(token))
}
