package setup

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/cli/hookcmd"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/server/api"
	"huddle/internal/server/mcp"
	"huddle/internal/station"
	"huddle/internal/station/checkout"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/install"
	"huddle/internal/station/radar"
	"huddle/internal/team"
	"huddle/internal/version"
)

// A Check is a [install.Finding] about some part of the path from an agent to the hub.
type Check struct {
	Part string `json:"part"` // "hub", "model", "traces", "repository", "link", "clients" or a client
	install.Finding
}

// An exam collects checks.
type exam []Check

// add records a statement as true if err is nil, and reports whether it is.
func (e *exam) add(part, what string, err error, fix string) bool {
	f := install.Finding{What: what, OK: err == nil}
	if err != nil {
		f.Fix = strings.TrimSpace(fmt.Sprintf("%v. %s", err, fix))
	}
	*e = append(*e, Check{part, f})
	return f.OK
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Doctor checks the whole path from each of the clients, or else from all that
// are found, to the hub. It runs what their configs name, as they would.
func (s Setup) Doctor(ctx context.Context, chosen []client.Client) []Check {
	var e exam
	cfg, err := config.Load(s.Home)
	readable := e.add("hub", "the settings can be read", err, "Correct that.")
	s.checkStateFolder(&e)
	running := readable && s.checkHub(ctx, &e)
	if running {
		s.checkProbes(ctx, &e)
		s.checkModel(ctx, &e, cfg.Model)
	}
	followed := s.checkRepository(ctx, &e, cfg)
	if running && followed {
		s.checkLink(ctx, &e)
	}
	in := s.installer(BinaryPath(s.Home))
	if len(chosen) == 0 {
		chosen = clientsWhere(in.Found)
		err := unless(len(chosen) > 0, "none of %s was found", strings.Join(clients.Names(), ", "))
		e.add("clients", "a client is installed", err, "Install one, or name it: huddle init --client NAME.")
	}
	for _, c := range chosen {
		part := string(c.Name())
		for _, f := range in.Check(c) {
			e = append(e, Check{part, f})
		}
		commands, _ := in.Commands(c) // The checks above have said what is wrong.
		const fix = "Run huddle init again."
		if running && followed && commands.Hook != nil {
			e.add(part, "its hook reaches the hub", s.tryHook(ctx, c, commands.Hook), fix)
		}
		if followed && commands.MCP != nil {
			e.add(part, "its MCP server lists the tools", s.tryMCP(ctx, commands), fix)
		}
	}
	return e
}

func (s Setup) checkHub(ctx context.Context, e *exam) bool {
	ctx, cancel := context.WithTimeout(ctx, hubPatience)
	defer cancel()
	hub := instance.StartingClient(s.Home)
	defer hub.Close()
	info, err := hub.Info(ctx)
	if !e.add("hub", "it runs and answers", err, "") {
		return false
	}
	e.add("hub", "it is this version", unless(info.Version == version.String(), "it is %s and this is %s", info.Version, version.String()),
		"An older hub is replaced once its tasks are done. If this copy is the older one, upgrade it.")
	return true
}

func (s Setup) checkRepository(ctx context.Context, e *exam, cfg config.Config) bool {
	const part = "repository"
	c := s.Checkout
	if err := s.list().CheckWorktree("."); err != nil {
		return e.add(part, "git can read it", err,
			"Run git worktree repair in the repository, with this worktree's path.")
	}
	if !e.add(part, "this folder is in a git checkout", unless(c.Root != "", "it is not"), "Run huddle doctor where your agents work.") {
		return false
	}
	enrolled := cmp.Or(s.list().CheckMoved(c), unless(s.list().Enrolled(c), "it is not"))
	if !e.add(part, "git can read it", checkout.Check(ctx, c), "See that git status works here.") ||
		!e.add(part, "it is enrolled", enrolled, "Run huddle init.") ||
		!e.add(part, "it is not paused", unless(!s.list().Paused(c), "it is"), "Run huddle resume.") {
		return false
	}
	report, err := radar.Scan(ctx, c.Root, station.RadarOptions(ctx, cfg, c.Root))
	if i := slices.IndexFunc(report.Checkouts, func(c radar.Checkout) bool { return c.Problem != "" }); i >= 0 {
		err = fmt.Errorf("%s: %s", report.Checkouts[i].Root, report.Checkouts[i].Problem)
	}
	e.add(part, "its checkouts can be compared", err,
		"Mend that checkout. After a move, run git worktree repair with its path; to drop it, git worktree prune.")
	return true
}

// tryHook sends the hook the end of a session that never began. The station hears
// of that, and the team does not.
func (s Setup) tryHook(ctx context.Context, c client.Client, command []string) error {
	hub := instance.Client(s.Home)
	defer hub.Close()
	session := fmt.Sprint("doctor-", time.Now().UnixNano())
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = s.Checkout.Root
	cmd.Stdin = bytes.NewReader(c.EndPayload(session, s.Checkout.Root))
	cmd.Env = append(os.Environ(), hookcmd.TimeoutVariable+"="+hubPatience.String())
	if variable := c.Identity().ProjectVariable; variable != "" {
		cmd.Env = append(cmd.Env, variable+"=") // An agent's shell may have it, naming another folder.
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
	}
	who, err := hub.Resolve(ctx, station.Hint{Client: c.Name(), Session: session})
	if err != nil {
		return err
	}
	return unless(len(who.Keys) > 0, "the hub did not hear its event")
}

// tryMCP starts the MCP server as its client would, which may be in the home folder.
func (s Setup) tryMCP(ctx context.Context, commands install.Commands) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	home, _ := os.UserHomeDir() // without one, the server starts here
	command, dir := commands.StartMCP(home, s.Checkout.Root)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	session, err := sdk.NewClient(&sdk.Implementation{Name: "huddle-doctor", Version: version.String()}, nil).Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	return unless(len(listed.Tools) >= len(mcp.ToolNames()), "it lists %d", len(listed.Tools))
}

// checkLink examines the way to the hub that the repository has joined, if any.
func (s Setup) checkLink(ctx context.Context, e *exam) {
	const part = "link"
	if _, _, err := s.Binding(); err != nil {
		e.add(part, "the binding can be read", err, "Run huddle join again, or huddle leave.")
	}
	l := s.link(ctx)
	if l == nil {
		return
	}
	e.add(part, fmt.Sprintf("it has joined team %s at %s, as %s, sharing %s", l.Team, l.URL, l.Member, l.Share), nil, "")
	fix := ""
	if l.State != api.LinkRevoked {
		fix = fmt.Sprintf("Agents work on meanwhile, with %d queued.", l.Queued)
	}
	if e.add(part, "that hub answers in time", unless(l.Problem == "", "%s", l.Problem), fix) {
		e.add(part, fmt.Sprintf("that hub's version, %.40q, understands this one", l.HubVersion), nil, "")
	}
}

// checkModel asks the hub about its model, if either it or the settings have one.
// It sends the model nothing.
func (s Setup) checkModel(ctx context.Context, e *exam, named config.Model) {
	const part = "model"
	ctx, cancel := context.WithTimeout(ctx, hubPatience)
	defer cancel()
	hub := instance.Client(s.Home)
	defer hub.Close()
	status, err := hub.Status(ctx, team.Default)
	m := status.Model
	if named.On() {
		if err == nil {
			err = unless(m != nil && m.Name == named.Name && m.Mode == named.Mode, "it was started with other settings")
		}
		e.add(part, "the hub uses "+team.Show(named.Name)+", "+named.Mode, err, "Run huddle stop; the next hook starts it with these.")
	}
	if m != nil {
		e.add(part, "it can be asked", unless(m.Problem == "", "%s", m.Problem), `The rules go on without it. To use no model, set mode = "off" under [model].`)
	}
}
