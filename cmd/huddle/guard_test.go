package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed/huddletest"
)

// A sharedCheckout has two agents at work in one folder.
type sharedCheckout struct {
	*huddletest.Machine
	t          *testing.T
	root       string
	alice, bob *huddletest.Session
}

// bobsFile has a name that both the shell and git would misread without quoting.
const bobsFile = "src/bob's [x].txt"

func newSharedCheckout(t *testing.T) *sharedCheckout {
	t.Helper()
	t.Parallel()
	c := &sharedCheckout{Machine: huddletest.New(t), t: t}
	c.Link("rm", "mv", "cp", "env")
	c.root = c.Repo("app", map[string]string{"src/a.txt": "a\n", bobsFile: "b\n", ".gitignore": "*.log\n"})
	c.Run(c.root, "huddle", "init")
	c.alice = c.join("alice", c.root)
	c.bob = c.join("bob", c.root)
	return c
}

func (c *sharedCheckout) join(name, dir string) *huddletest.Session {
	s := c.Session(claude.Name, name, dir)
	s.Start()
	return s
}

// work has each agent change a tracked file and add a new one. Alice's new file comes from a script.
func (c *sharedCheckout) work() {
	c.alice.Write("src/a.txt", "alice\n")
	c.alice.Shell("f=src/a.new; echo alice > $f")
	c.bob.Write(bobsFile, "bob\n")
	c.bob.Write("src/b.new", "bob\n")
}

// status returns the checkout's status on one line, with bob's awkward file as B.
func (c *sharedCheckout) status() string {
	out := c.Git(c.root, "status", "--porcelain", "-z", "--branch")
	_, out, _ = strings.Cut(out, "\x00")
	return strings.NewReplacer(bobsFile, "B", "src/", "", "\x00", ",").Replace(out)
}

// wantGuard checks that a call was held, and returns the narrower command if the hold gives one.
func wantGuard(t *testing.T, got huddletest.Said, parts ...string) string {
	t.Helper()
	if !(huddletest.Said{Hold: got.Hold}).Told(append(parts, "[guard]")...) {
		t.Fatalf("the hook said %+v\nwant a hold, with %q", got, parts)
	}
	if match := regexp.MustCompile("`(.*)`").FindStringSubmatch(got.Hold); match != nil {
		return match[1]
	}
	return ""
}

func wantNoGuard(t *testing.T, all ...huddletest.Said) {
	t.Helper()
	for i, got := range all {
		if got.Hold != "" || got.Told("[guard]") {
			t.Fatalf("in step %d the hook said %+v", i+1, got)
		}
	}
}

func TestGuardGivesANarrowerCommandThatWorks(t *testing.T) {
	c := newSharedCheckout(t)
	start := strings.TrimSpace(c.Git(c.root, "rev-parse", "HEAD"))
	const (
		untouched = " M a.txt, M B,?? a.new,?? b.new,"
		withoutB  = " M a.txt,?? a.new,?? b.new,"
		onlyAlice = " M a.txt,?? a.new,"
	)
	for _, tt := range []struct{ before, command, harm, after string }{
		{"", "git reset --hard", "discard alice's uncommitted changes to src/a.txt.", withoutB},
		{"git add -u", "git reset --merge", "src/a.txt", "M  a.txt,?? a.new,?? b.new,"},
		{"", "cd src && git checkout .", "src/a.txt", withoutB},
		{"", "env A=1 git checkout -f", "src/a.txt", withoutB},
		{"", "git checkout main -- src", "src/a.txt", withoutB},
		{"", "sh -c 'git -C src restore -- \\*.txt'", "src/a.txt", withoutB},
		{"", "git clean -fdx", "to src/a.new.", " M a.txt, M B,?? a.new,"},
		{"", "git stash -u -m 'not now'", "stash alice's uncommitted changes to src/a.new, src/a.txt", onlyAlice},
		{"", "git add -A && git commit -qm \"Bob's work\"", "commit alice's changes to src/a.new", onlyAlice},
		{"", "git commit -qam Work", "to src/a.txt.", withoutB},
		{"git add -u", "git commit -qm Work", "src/a.txt", "M  a.txt,?? a.new,?? b.new,"},
		{"", "git checkout -b other", "switch the branch under alice's", untouched},
		{"", "rm -r src", "src/a.new, src/a.txt", " M a.txt, D B,?? a.new,"},
		{"", "cd src; rm *.new", "to src/a.new.", " M a.txt, M B,?? a.new,"},
		{"", "mv src/*.new .", "move alice's", " M a.txt, M B,?? b.new,?? a.new,"},
	} {
		c.work()
		if tt.before != "" {
			c.Run(c.root, "sh", "-c", tt.before)
		}
		narrower := wantGuard(t, c.bob.Shell(tt.command), tt.harm)
		wantNoGuard(t, c.bob.Shell(narrower))
		if got := c.status(); got != tt.after {
			t.Errorf("%s\nled to %s\nwhich left %q, want %q", tt.command, narrower, got, tt.after)
		}
		c.Git(c.root, "reset", "-q", "--hard", start)
		c.Git(c.root, "clean", "-fdq")
		pulse(c.bob)
	}
}

func TestGuardLetsARepeatThroughAndTellsTheOwner(t *testing.T) {
	c := newSharedCheckout(t)
	c.work()
	wantGuard(t, c.bob.Shell("git checkout ."))
	wantGuard(t, c.bob.Shell("git reset --hard"))
	wantNoGuard(t, pulse(c.alice), c.bob.Shell("git reset --hard"))
	wantOnly(t, c.alice.Stop(), "[lost]", "src/a.txt", "of bob", "`huddle recover ")
	wantSilence(t, c.alice.Prompt("ok"), c.alice.Stop())

	c.work()
	wantGuard(t, c.bob.Shell("git reset --hard"))
	wantGuard(t, c.bob.Shell("git add ."), "stage alice's")
	wantNoGuard(t, c.bob.Shell("git add ."), c.bob.Shell("git commit -qm All"))
	if got := pulse(c.alice); !got.Told("[guard] bob committed your changes to src/a.new, src/a.txt") {
		t.Errorf("alice heard %+v", got)
	}
}

func TestGuardPassesWhatHarmsNobodyElse(t *testing.T) {
	c := newSharedCheckout(t)
	c.work()
	helper := *c.bob
	helper.Subagent = "helper"
	helper.Write("helper.txt", "help\n")
	c.Write(filepath.Join(c.root, "person.txt"), "mine\n")
	wantNoGuard(t,
		c.bob.Shell("git clean -nd; echo 'git reset --hard'; git checkout -q main"),
		c.bob.Shell("git clean -f helper.txt person.txt src/b.new"),
		c.bob.Shell("git checkout -- 'src/bob*'"),
		c.bob.Write("src/a.new", "alice\nbob\n"),
		c.alice.Shell("git commit -qam Mine"),
		c.bob.Write("src/a.txt", "bob\n"),
		c.bob.Shell("git reset --hard"),
	)
	wantGuard(t, c.bob.Shell("git clean -fd"), "alice's", "You have changed src/a.new too")
}

func TestGuardHoldsTheReplacementOfAWholeFile(t *testing.T) {
	c := newSharedCheckout(t)
	c.work()
	wantGuard(t, c.bob.Shell("git status > src/a.new"), "overwrite alice's", "src/a.new", "Read the file again")
	wantGuard(t, c.bob.Shell("cp src/b.new src/a.new"), "src/a.new")
	wantGuard(t, c.bob.Write("src/a.txt", "bob\n"), "src/a.txt")
	wantNoGuard(t, c.bob.Write("src/a.txt", "bob\n"), c.bob.Write("src/a.txt", "bob again\n"))
	wantOnly(t, c.alice.Stop(), "[guard] bob overwrote your", "src/a.txt", "`huddle recover`")
}

func TestGuardTellsASuccessorFromASibling(t *testing.T) {
	c := newSharedCheckout(t)
	c.alice.Write("src/a.txt", "alice\n")
	c.alice.Write("src/a.new", "alice\n")
	c.alice.Stop()
	carol := c.join("carol", c.root)
	wantGuard(t, carol.Shell("git stash"), "alice's")
	carol.Edit("src/a.txt", "alice", "carol")
	wantNoGuard(t, carol.Shell("git add src/a.new && git reset -q"))

	c.alice.End()
	c.Run(c.root, "huddle", "stop") // the record outlasts the station
	wantGuard(t, c.bob.Shell("git clean -fd"), "alice's", "src/a.new")
	wantNoGuard(t, c.join("dave", c.root).Shell("git clean -fd"))
}

func TestGuardAcrossWorktrees(t *testing.T) {
	c := newSharedCheckout(t)
	carol := c.join("carol", c.Worktree(c.root, "topic"))
	c.bob.Write(bobsFile, "bob\n")
	wantNoGuard(t, c.bob.Shell("git stash"))
	carol.Write("src/a.txt", "carol\n")
	wantNoGuard(t, carol.Shell("git stash"))

	wantGuard(t, c.bob.Shell("git stash; git stash drop"), "drop carol's stash of src/a.txt")
	wantGuard(t, c.bob.Shell("git stash clear"), "git stash drop 'stash@{1}'")
	wantNoGuard(t, c.bob.Shell(wantGuard(t, c.bob.Shell("git stash pop"), "pop carol's stash")))
	if got := c.status(); got != " M B," {
		t.Errorf("the narrower pop left %q", got)
	}
	wantNoGuard(t, carol.Shell("git stash pop"))

	wantGuard(t, c.bob.Shell("git worktree remove --force "+carol.Dir), "remove the worktree that has carol's")
	wantGuard(t, c.bob.Shell("rm -rf "+carol.Dir), "src/a.txt", "leave it out")
	wantNoGuard(t, carol.Shell("git commit -qam Carol"), c.bob.Shell("git worktree remove --force "+carol.Dir))
	c.Git(c.root, "branch", "spare")
	narrower := wantGuard(t, c.bob.Shell("git branch -D topic spare"), "carol's commits to src/a.txt")
	wantNoGuard(t, c.bob.Shell(narrower))
	c.Git(c.root, "merge", "--squash", "topic")
	c.Git(c.root, "commit", "-qm", "Land")
	wantNoGuard(t, c.bob.Shell("git branch -D topic"))
}

func TestGuardKeepsCleanFromANestedWorktree(t *testing.T) {
	c := newSharedCheckout(t)
	c.Git(c.root, "worktree", "add", "-q", "-b", "topic", "trees/topic")
	c.join("carol", filepath.Join(c.root, "trees", "topic")).Write("src/a.txt", "carol\n")
	wantNoGuard(t, c.bob.Shell("git clean -fd"))
	wantGuard(t, c.bob.Shell("git clean -ffd"), "remove the worktree that has carol's")
}

func TestGuardOnlyWarnsIfHoldsAreOff(t *testing.T) {
	c := newSharedCheckout(t)
	c.Write(c.State().Path("config.toml"), "on_conflict = 'warn'\n")
	c.work()
	wantOnly(t, c.bob.Shell("git stash"), "[guard] This call was not held", "stashed alice's")
	wantOnly(t, c.alice.Stop(), "[lost]", "were stashed")
}

func TestGuardInAJoinedTeam(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, shopFiles())
	ana := remote.Member("ana")
	alice, bob := ana.Session(claude.Name, "alice", ana.Root), ana.Session(claude.Name, "bob", ana.Root)
	alice.Start()
	bob.Start()
	alice.Write("cart.py", "alice\n")
	alice.Write("id_rsa", "key\n")
	bob.Write("README", "bob\n")
	const command = "git stash -u -m words-of-the-command"
	wantGuard(t, bob.Shell(command), "ana/alice's", "cart.py", "id_rsa", "words-of-the-command")
	wantNoGuard(t, bob.Shell(command))
	wantOnly(t, alice.Stop(), "[lost]", "were stashed", "id_rsa")
	for _, private := range []string{"words-of-the-command", "id_rsa"} {
		if files := holders(t, string(remote.State()), private); files != nil {
			t.Errorf("%s has reached the hub: %q", private, files)
		}
	}

	alice.Write("cart.py", "alice again\n")
	remote.Hub.Kill()
	wantGuard(t, bob.Shell("git reset --hard"), "ana/alice's", "cart.py")
	if got, err := os.ReadFile(filepath.Join(ana.Root, "cart.py")); string(got) != "alice again\n" {
		t.Errorf("with no hub, cart.py came to hold %q (error %v)", got, err)
	}
}
