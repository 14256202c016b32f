package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/server/api"
	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// sentBy returns every byte that a laptop has sent its hub, and then the decoding of
// each string in it that may be base64, as contents are.
func sentBy(l *huddletest.Laptop) string {
	sent, _ := l.Cable.Sent()
	all := []string{sent}
	for _, quoted := range regexp.MustCompile(`"[\w+/]{8,}=*"`).FindAllString(sent, -1) {
		data, _ := base64.StdEncoding.DecodeString(strings.Trim(quoted, `"`))
		all = append(all, string(data))
	}
	return strings.Join(all, "\n")
}

// plantCanaries has agents work with all that must not leave, each marked "canary".
func plantCanaries(t *testing.T, ana *huddletest.Laptop) {
	t.Helper()
	credential := "AKIA" + "CANARY0123456789"
	worktree := filepath.Join(ana.Home, "canary-folder")
	ana.Git(ana.Root, "worktree", "add", "-q", "-b", "canaryuser/fix", worktree)
	one, two, three := ana.Session(
		claude.Name,
		"one",
		ana.Root,
	), ana.Session(claude.Name, "two", worktree), ana.Session(claude.Name, "three", worktree)
	one.ID = "canary-session"
	one.Start()
	one.Prompt("canary-prompt: fix the cart")
	ana.Write(filepath.Join(worktree, "local", "canary-ignored.txt"), "canary-ignored 1\n")
	for _, file := range []string{"local/canary-ignored.txt", "canary-secrets.yaml", "README"} {
		three.Read(file)
	}
	for i, s := range []*huddletest.Session{one, two} {
		n := string(rune('1' + i))
		for file, content := range map[string]string{
			"local/canary-ignored.txt": "canary-ignored 2" + n, ".env": "KEY=canary-env" + n,
			"canary-secrets.yaml": "key: canary-secret" + n,
			"aws.py":              "key = '" + credential + "' # " + n, "README": "line-of-code " + n,
		} {
			if s.Write(file, content+"\n").Hold != "" {
				s.Write(file, content+"\n")
			}
		}
	}
	ana.Write(filepath.Join(worktree, "notes.txt"), "canary-later 1\n")
	three.Read("notes.txt")
	ana.Write(filepath.Join(ana.Root, ".git", "info", "exclude"), "notes.txt\n")
	ana.Write(filepath.Join(worktree, "notes.txt"), "canary-ignored by now\n")
	wantSaid(t, three.Write("README", "line-of-code 3\n"), "README")

	tools := ana.Stdio(worktree, "--agent", "tools")
	tools.Call(
		"update_intent",
		mcptest.Args{
			"intent": "Mend " + worktree + "/cart.py",
			"domain": []string{".env", "local/canary-ignored.txt", ana.Root + "/README"},
		},
	)
	tools.Call("share_context", mcptest.Args{"content": "The key " + credential + " is in " + ana.Home + "/keys"})
	tools.Edit(filepath.Join(worktree, "canary-secrets.yaml"))
	tools.Ask("who has " + ana.Root + "/cart.py?")
	ana.Run(worktree, "huddle", "send", "all", "Look at "+worktree+"/cart.py")
	for _, command := range []string{"status", "log", "tickets", "stats", "doctor"} {
		ana.Huddle(worktree, command)
	}
	one.End()
}

func TestOnlyWhatWasAgreedLeavesTheMachine(t *testing.T) {
	t.Parallel()
	for _, share := range []string{"code", "paths"} {
		t.Run(share, func(t *testing.T) {
			t.Parallel()
			files := shopFiles()
			files["canary-secrets.yaml"], files["aws.py"] = "key: canary-tracked\n", "key = ''\n"
			remote := huddletest.NewRemote(t, files)
			ben, ana := remote.Member("ben"), remote.Laptop() // with company, work is published
			ben.Session(claude.Name, "far", ben.Root).Write("README", "Hi\n")
			ana.Setenv("USER", "canaryuser")
			ana.Serve()
			ana.Join(remote.Token("ana"), "--share", share)

			plantCanaries(t, ana)

			// What may leave does, so the search is of the right bytes.
			for _, want := range []string{
				"Mend cart.py", "is in ~/keys", "ana/fix", `"attempts"`, `"stale"`, `"Conflicts":[`,
			} {
				testbed.Eventually(t, "the hub is sent "+want,
					func() bool { return strings.Contains(sentBy(ana), want) })
			}
			sent := strings.ReplaceAll(sentBy(ana), "canary-later", "") // which was not ignored at the time
			if strings.Contains(sent, "line-of-code") != (share == "code") ||
				share == "paths" && strings.Contains(sentBy(ana), "canary-later") {
				t.Errorf("with %s shared, lines of code were sent or were not", share)
			}
			wantUnsent(t, sent, "canary", "CANARY", ".env", filepath.Base(filepath.Dir(ana.Home)), ana.Read("token"))
		})
	}
}

func wantUnsent(t *testing.T, sent string, canaries ...string) {
	t.Helper()
	for _, canary := range canaries {
		if i := strings.Index(sent, canary); i >= 0 {
			t.Errorf("%q was sent, in: %s", canary, sent[max(i-200, 0):min(i+200, len(sent))])
		}
	}
}

func TestAnOutageThatOutlastsBothProcesses(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, shopFiles())
	ana := remote.Member("ana")
	coder, tools := ana.Session(claude.Name, "coder", ana.Root), ana.Stdio(ana.Root, "--agent", "tools")
	coder.Start()

	ana.Cable.Set(cable.Swallow)
	if got := tools.Call("share_context", mcptest.Args{"content": "one"}); !got.Queued || got.ID != "" {
		t.Errorf("with its reply lost, a note gave %+v", got)
	}
	ana.Cable.Set(cable.Cut)
	if got := coder.Edit("cart.py", "10",
		"20"); !strings.Contains(got.Notice, "cannot be reached") || strings.Count(got.Notice, "Huddle:") != 1 ||
		got.Context != "" {
		t.Errorf("the first hooks said %+v", got)
	}
	wantSilence(t, coder.Prompt("Go on"))
	tools.Call("share_context", mcptest.Args{"content": "two"})
	tools.Call("send_message", mcptest.Args{"to": "nobody", "text": "Lost?"})
	wantOutcome(t, ana.Huddle(ana.Root, "send", "coder", "From the person"), 0, "Queued")
	wantOutcome(t, ana.Huddle(ana.Root, "leave"), 3, "4 of", "--discard")
	if got := ana.Huddle(ana.Root, "status"); got.Code != 1 || !strings.Contains(got.Stdout, "cannot be reached") ||
		!strings.Contains(got.Stdout, ": 4.") {
		t.Errorf("status gave %+v", got)
	}

	info, _ := ana.Info()
	station, err := os.FindProcess(info.PID)
	check(t, err)
	check(t, station.Kill())
	remote.Hub.Kill()
	ana.Cable.Retarget(remote.Serve().Addr)
	testbed.Eventually(t, "the station has gone", func() bool { _, running := ana.Info(); return !running })
	tools.Call("share_context", mcptest.Args{"content": "three"})
	ana.Cable.Set(cable.Sound)

	testbed.Eventually(t, "the link is up", func() bool { return linkOf(t, ana).State == api.LinkUp })
	tools.Await("Your queued message to nobody", "Lost?")
	testbed.Eventually(t, "the person's message comes",
		func() bool { return coder.Prompt("And now?").Told("From the person") })
	if diff := cmp.Diff([]string{"one", "two", "three"}, logged(remote, team.Shared)); diff != "" ||
		len(logged(remote, team.Touched)) != 1 {
		t.Errorf("there are %d touches, and the notes (-want +got):\n%s", len(logged(remote, team.Touched)), diff)
	}

	remote.Run(remote.Home, "huddle", "token", "revoke", "ana")
	testbed.Eventually(t, "the link knows of it", func() bool { return linkOf(t, ana).State == api.LinkRevoked })
	if got := coder.Edit("cart.py", "20", "30"); strings.Count(got.Notice, "no longer accepts") != 1 {
		t.Errorf("with the token revoked, the hooks said %+v", got)
	}
	ana.Join(remote.Token("ana"))
	tools.Call("share_context", mcptest.Args{"content": "four"})
	if notes := logged(remote, team.Shared); !slices.Contains(notes, "four") {
		t.Errorf("with a new token, the notes are %q", notes)
	}
}

func TestWakingAndBurialCrossTheLink(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, shopFiles())
	ana := remote.Laptop()
	ana.Write(ana.State().Path("config.toml"), "team_wakes = true\n")
	ana.Run(ana.Root, "huddle", "init")
	alice := ana.Session(claude.Name, "alice", ana.Root)
	client := standIn(t, ana.Machine, alice)
	alice.Start()

	sleeper := asleep(t, ana.Machine, alice) // from before the repository joins
	ana.Join(remote.Token("ana"))
	testbed.Eventually(t, "she is idle in the team",
		func() bool { return statesOf(ana.Machine, ana.Root) == "ana/alice idle" })
	ana.Cable.Set(cable.Cut)
	remote.Run(remote.Home, "huddle", "send", "--team", huddletest.RemoteTeam, "ana/alice", "Wake up")
	ana.Cable.Set(cable.Sound)
	wantOutcome(t, sleeper.Wait(), 2, "Wake up")

	client.Kill()
	testbed.Eventually(t, "the killed client's agent has gone",
		func() bool { return statesOf(ana.Machine, ana.Root) == "" })
}
