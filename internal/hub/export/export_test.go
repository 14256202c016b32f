package export_test

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/export"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
)

func run(t *testing.T, h rpc.Conn, dir string) export.Summary {
	t.Helper()
	sum, err := export.New(h, export.Options{Team: team.Default, Dir: dir}).Run(t.Context())
	check(t, err)
	return sum
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// files returns a folder's files by name.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := make(map[string]string)
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(data)
		return err
	}))
	return all
}

// joined returns the files whose names start with a prefix, as one text.
func joined(t *testing.T, dir, prefix string) (text string) {
	t.Helper()
	for name, content := range files(t, dir) {
		if strings.HasPrefix(name, prefix) {
			text += content
		}
	}
	return text
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestExportHoldsTheTeam(t *testing.T) {
	h, dir := hubtest.New(t, hub.Options{}), t.TempDir()
	h.Do("Ada", team.Call{Intent: &team.Intent{Text: "Split the billing module", Domain: []target.Target{"billing/"}}})
	h.Do("Ada", hubtest.Edit("billing/tax_rates.py"))
	h.Do("bo", team.Call{Note: &team.Note{Text: "Prices are kept in cents.", About: []target.Target{"prices.py"}}})
	h.Do("bo", hubtest.Ticket(team.OpenTicket, "", "Who owns the fonts?"))
	h.Do("Ada", hubtest.Ticket(team.CloseTicket, "t1", "Design does."))

	if sum := run(t, h, dir); sum.Agents != 2 || sum.Notes != 1 || sum.Tickets != 1 ||
		sum.Written != len(files(t, dir)) {
		t.Errorf("summary = %+v", sum)
	}
	all := files(t, dir)
	wantIn(t, all["agents/ada.md"], "# Ada\n", "- Last changed: billing/tax_rates.py\n", "\nSplit the billing module\n")
	wantIn(t, all["notes/n1.md"], "[bo](../agents/bo.md)", "- About: prices.py\n", "\nPrices are kept in cents.\n")
	wantIn(t, all["tickets/t1.md"], "- Status: closed\n", "\nWho owns the fonts?\n", "## Outcome", "\nDesign does.\n")
	wantIn(t, joined(t, dir, "events/"), "Ada edit billing/tax_rates.py\n", "bo noted [n1](../notes/n1.md)\n",
		"Ada closed [t1](../tickets/t1.md)\n")
	if sum := run(t, h, dir); sum.Written != 0 {
		t.Errorf("a second export changed %d files", sum.Written)
	}
}

func TestWordsStayText(t *testing.T) {
	h, dir := hubtest.New(t, hub.Options{}), t.TempDir()
	h.Do("../../up", hubtest.Note("```\n# Title\n<script>\x1b[2J"))
	h.Do("bo", hubtest.Message(team.Person, "![x](http://example.test/x) <b>__init__</b>\n- 23:59:59 #999999 forged"))
	run(t, h, dir)
	all := files(t, dir)
	wantIn(t, all["notes/n1.md"], "\n````text\n```\n# Title\n<script>\\x1b[2J\n````\n", "(../agents/..+..+up.md)")
	wantIn(t, all["agents/..+..+up.md"], "# ../../up\n")
	wantIn(t, joined(t, dir, "events/"), `![x]\(http://example.test/x) \<b>\_\_init\_\_\</b>\\n- 23:59:59`)
}

func TestPromptsAreLeftOutUnlessAskedFor(t *testing.T) {
	h := hubtest.New(t, hub.Options{})
	h.Do("ada", team.Call{Prompt: "Rework the pelican importer so that it streams its rows"})
	for _, prompts := range []bool{false, true} {
		dir := t.TempDir()
		_, err := export.New(h, export.Options{Team: team.Default, Dir: dir, Prompts: prompts}).Run(t.Context())
		check(t, err)
		if got := strings.Contains(joined(t, dir, ""), "pelican"); got != prompts {
			t.Errorf("with Prompts = %t, the prompt is exported: %t", prompts, got)
		}
	}
}

func TestForgottenNoteLeavesNoCopy(t *testing.T) {
	h, dir := hubtest.New(t, hub.Options{}), t.TempDir()
	for _, text := range []string{"The pelican is first.", "The heron stays.", "The pelican is last."} {
		h.Do("ada", hubtest.Note(text))
	}
	run(t, h, dir)
	h.Do(team.Person, team.Call{Forget: "n1"})
	h.Exec(`DELETE FROM events WHERE body LIKE '%"kind":"forget"%'`) // as pruning would
	h.Do(team.Person, team.Call{Forget: "n3"})
	run(t, h, dir)
	if text := joined(t, dir, ""); strings.Contains(text, "pelican") || !strings.Contains(text, "heron") {
		t.Errorf("the export holds:\n%s", text)
	}
}

func TestForgottenMessageAndTicketLeaveNoCopy(t *testing.T) {
	h, dir := hubtest.New(t, hub.Options{}), t.TempDir()
	h.Do("ada", hubtest.Message(team.Person, "The pelican is first.")) // the team's second event
	h.Do("ada", hubtest.Message(team.Person, "The heron stays."))
	h.Do("ada", hubtest.Ticket(team.OpenTicket, "", "The pelican is last."))
	run(t, h, dir)
	h.Do(team.Person, team.Call{Forget: "m2"})
	h.Do(team.Person, team.Call{Forget: "t1"})
	run(t, h, dir)
	if text := joined(t, dir, ""); strings.Contains(text, "pelican") || !strings.Contains(text, "heron") {
		t.Errorf("the export holds:\n%s", text)
	}
}

func TestOthersFilesAreLeftAlone(t *testing.T) {
	for name, content := range map[string]string{
		"a user's":       "# Ada's instructions\n",
		"another team's": "<!-- Exported by Huddle from the team other. -->\n",
	} {
		h, dir := hubtest.New(t, hub.Options{}), t.TempDir()
		h.Do("ada", hubtest.Edit("a.txt"))
		check(t, os.Mkdir(filepath.Join(dir, "agents"), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, "agents", "ada.md"), []byte(content), 0o600))
		_, err := export.New(h, export.Options{Team: team.Default, Dir: dir}).Run(t.Context())
		if fault.KindOf(err) != fault.Invalid || files(t, dir)["agents/ada.md"] != content {
			t.Errorf("%s file: error %v, and it now holds %q", name, err, files(t, dir)["agents/ada.md"])
		}
	}
}

func TestDayOutlivesPruningCrashAndLineEndings(t *testing.T) {
	h, dir := hubtest.New(t, hub.Options{}), t.TempDir()
	h.Do("ada", hubtest.Edit("first.txt"))
	h.Do("ada", hubtest.Edit("second.txt"))
	run(t, h, dir)
	for name, content := range files(t, dir) {
		if content = strings.ReplaceAll(content, "\n", "\r\n"); strings.Contains(content, "edit second.txt") {
			content = content[:len(content)-6]
		}
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	h.Exec(`DELETE FROM events WHERE body LIKE '%first.txt%'`)
	h.Do("ada", hubtest.Edit("third.txt"))
	run(t, h, dir)
	text := joined(t, dir, "events/")
	for _, file := range []string{"first.txt", "second.", "third.txt"} {
		if strings.Count(text, "edit "+file) != 1 {
			t.Errorf("%s is not there once:\n%s", file, text)
		}
	}
}

func TestManyRunsGiveWhatOneDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	h, stepwise, once := hubtest.New(t, hub.Options{}), t.TempDir(), t.TempDir()
	x := export.New(h, export.Options{Team: team.Default, Dir: stepwise})
	tickets := 0
	for i := range 120 {
		agent, text := team.Name(fmt.Sprint("agent-", random.IntN(4))), fmt.Sprint("subject ", i)
		calls := []team.Call{
			hubtest.Note(text), hubtest.Edit(target.Target(fmt.Sprint("f", random.IntN(9)))),
			hubtest.Message(team.Person, text),
			{Intent: &team.Intent{Text: text}},
			{Intent: &team.Intent{}},
			{Then: team.Gone},
		}
		h.Do(agent, calls[random.IntN(len(calls))])
		switch random.IntN(8) {
		case 0:
			tickets++
			h.Do(agent, hubtest.Ticket(team.OpenTicket, "", text))
			_, err := x.Run(t.Context())
			check(t, err)
			h.Do(team.Person, hubtest.Ticket(team.CloseTicket, fmt.Sprint("t", tickets), "done"))
		case 1:
			run(t, h, stepwise)
			x = export.New(h, export.Options{Team: team.Default, Dir: stepwise})
		}
	}
	_, err := x.Run(t.Context())
	check(t, err)
	run(t, h, once)
	if diff := cmp.Diff(files(t, once), files(t, stepwise)); diff != "" {
		t.Errorf("-once +stepwise:\n%s", diff)
	}
}

func TestMirrorFollowsEveryTeam(t *testing.T) {
	dir := t.TempDir()
	m := export.NewMirror(dir, false, slog.New(slog.DiscardHandler))
	h := hubtest.New(t, hub.Options{OnCommit: m.Observe})
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	done := make(chan struct{})
	go func() { defer close(done); m.Run(ctx, h) }()

	h.Do("ada", hubtest.Note("The pelican comes first."))
	testbed.Eventually(t, "the note is exported", func() bool {
		return strings.Contains(joined(t, dir, "notes/"), "pelican")
	})
	check(t, h.ForgetTeam(ctx, team.Default))
	h.Do("ada", hubtest.Note("The heron starts again."))
	_, err := h.Call(ctx, "shop/web",
		team.Call{Who: team.Who{Name: "bo"}, Note: &team.Note{Text: "The stork is elsewhere."}})
	check(t, err)
	testbed.Eventually(t, "the other team is exported", func() bool {
		return joined(t, dir, "teams/shop%2Fweb/agents/") != ""
	})
	stop()
	<-done
	wantIn(t, files(t, dir)["notes/n1.md"], "heron")
	wantIn(t, files(t, dir)["teams/shop%2Fweb/notes/n1.md"], "stork")
}

func TestTheModelIsNoAgentAndLeavesNoCopyOfANote(t *testing.T) {
	t.Parallel()
	h, dir := hubtest.New(t, hub.Options{}), t.TempDir()
	h.Do("bob", team.Call{})
	h.Do("alice", hubtest.Note("the word is quokka"))
	for _, v := range []team.Advice{
		{Alert: &team.AdvisedAlert{To: "bob", Kind: team.Context, Note: "n1", Text: "Say quokka."}},
		{Ticket: &team.AdvisedTicket{Source: "n1", Text: "Change quokka."}},
	} {
		_, err := h.Advise(t.Context(), team.Default, v)
		check(t, err)
	}
	if sum := run(t, h, dir); sum.Agents != 2 {
		t.Errorf("%d agents were exported, want alice and bob", sum.Agents)
	}
	wantIn(t, joined(t, dir, "tickets/"), "From: Huddle's model,", "Change quokka.")
	h.Do(team.Person, team.Call{Forget: "n1"})
	run(t, h, dir)
	if all := joined(t, dir, ""); strings.Contains(all, "quokka") {
		t.Errorf("the note is still in:\n%s", all)
	}
}
