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
	"huddle/internal/rpc"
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

// mcpTimeout is how long an MCP server has to start and list its tools.
const mcpTimeout = 10 * time.Second

// A Check is an [install.Finding] about some part of the path from an agent to the hub.
type Check struct {
	Part string `json:"part"` // "hub", "model", "traces", "repository", "link", "clients" or a client
	install.Finding
}

// A checklist collects checks.
type checklist []Check

// add records a statement as true if err is nil, and reports whether it is.
func (checks *checklist) add(part, what string, err error, fix string) bool {
	f := install.Finding{What: what, OK: err == nil}
	if err != nil {
		f.Fix = strings.TrimSpace(fmt.Sprintf("%v. %s", err, fix))
	}
	*checks = append(*checks, Check{part, f})
	return f.OK
}

// errorUnless returns an error with the given message if ok is false.
func errorUnless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Doctor checks the whole path from each of the clients, or else from all that
// are found, to the hub. It runs what their configs name, as they would.
func (s Setup) Doctor(ctx context.Context, chosen []client.Client) []Check {
	var checks checklist
	cfg, err := config.Load(s.Home)
	readable := checks.add("hub", "the settings can be read", err, "Correct that.")
	s.checkStateFolder(&checks)
	running := readable && s.checkHub(ctx, &checks)
	if running {
		s.checkProbes(ctx, &checks)
		s.checkModel(ctx, &checks, cfg.Model)
	}
	followed := s.checkRepository(ctx, &checks, cfg)
	if running && followed {
		s.checkLink(ctx, &checks)
	}
	s.checkProgram(&checks)
	in := s.installer(BinaryPath(s.Home))
	if len(chosen) == 0 {
		chosen = clientsWhere(in.Found)
		err := errorUnless(len(chosen) > 0, "none of %s was found", strings.Join(clients.Names(), ", "))
		checks.add("clients", "a client is installed", err, "Install one, or name it: huddle init --client NAME.")
	}
	for _, c := range chosen {
		part := string(c.Name())
		for _, f := range in.Check(c) {
			checks = append(checks, Check{part, f})
		}
		commands, _ := in.Commands(c) // The checks above have said what is wrong.
		const fix = "Run huddle init again."
		if running && followed && commands.Hook != nil {
			checks.add(part, "its hook reaches the hub", s.tryHook(ctx, c, commands.Hook), fix)
		}
		if followed && commands.MCP != nil {
			checks.add(part, "its MCP server lists the tools", s.tryMCP(ctx, commands), fix)
		}
	}
	return checks
}

func (s Setup) checkHub(ctx context.Context, checks *checklist) bool {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	hub := instance.StartingClient(s.Home)
	defer hub.Close()
	info, err := api.GetInfo.Do(ctx, hub, rpc.None{})
	if !checks.add("hub", "it runs and answers", err, "") {
		return false
	}
	own := version.String()
	checks.add(
		"hub",
		"it is this version",
		errorUnless(info.Version == own, "it is %s and this is %s", info.Version, own),
		"An older hub is replaced once its tasks are done. If this copy is the older one, upgrade it.",
	)
	return true
}

func (s Setup) checkRepository(ctx context.Context, checks *checklist, cfg config.Config) bool {
	const part = "repository"
	c := s.Checkout
	if err := s.list().CheckWorktree("."); err != nil {
		return checks.add(part, "git can read it", err,
			"Run git worktree repair in the repository, with this worktree's path.")
	}
	if err := checkNotJJ("."); err != nil {
		return checks.add(part, "this folder is followed", err, jjAdvice)
	}
	err := errorUnless(c.Root != "", "it is not")
	if !checks.add(part, "this folder is in a git checkout", err, "Run huddle doctor where your agents work.") {
		return false
	}
	enrolled := cmp.Or(s.list().CheckMoved(c), errorUnless(s.list().Enrolled(c), "it is not"))
	if !checks.add(part, "git can read it", checkout.Check(ctx, c), "See that git status works here.") ||
		!checks.add(part, "it is enrolled", enrolled, "Run huddle init.") ||
		!checks.add(part, "it is not paused", errorUnless(!s.list().Paused(c), "it is"), "Run huddle resume.") {
		return false
	}
	report, err := radar.Scan(ctx, c.Root, station.RadarOptions(ctx, cfg, c.Root))
	if i := slices.IndexFunc(report.Checkouts, func(c radar.Checkout) bool { return c.Problem != "" }); i >= 0 {
		err = fmt.Errorf("%s: %s", report.Checkouts[i].Root, report.Checkouts[i].Problem)
	}
	checks.add(part, "its checkouts can be compared", err,
		"Mend that checkout. After a move, run git worktree repair with its path; to drop it, git worktree prune.")
	checkJJWorkspaces(ctx, checks, report.Checkouts)
	return true
}

// tryHook sends the hook the end of a session that never began. The station records
// that, which proves the path, and the team sees nothing.
func (s Setup) tryHook(ctx context.Context, c client.Client, command []string) error {
	hub := instance.Client(s.Home)
	defer hub.Close()
	session := fmt.Sprint("doctor-", time.Now().UnixNano())
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = s.Checkout.Root
	cmd.Stdin = bytes.NewReader(c.EndPayload(session, s.Checkout.Root))
	cmd.Env = append(os.Environ(), hookcmd.TimeoutVariable+"="+hubTimeout.String())
	if variable := c.Identity().ProjectVariable; variable != "" {
		cmd.Env = append(cmd.Env, variable+"=") // An agent's shell may have it, naming another folder.
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
	}
	who, err := api.Resolve.Do(ctx, hub, station.Hint{Client: c.Name(), Session: session})
	if err != nil {
		return err
	}
	return errorUnless(len(who.Keys) > 0, "the hub did not hear its event")
}

// tryMCP starts the MCP server as its client would, which may be in the home folder.
func (s Setup) tryMCP(ctx context.Context, commands install.Commands) error {
	ctx, cancel := context.WithTimeout(ctx, mcpTimeout)
	defer cancel()
	home, _ := os.UserHomeDir() // without one, the server starts here
	command, dir := commands.StartMCP(home, s.Checkout.Root)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	mcpClient := sdk.NewClient(&sdk.Implementation{Name: "huddle-doctor", Version: version.String()}, nil)
	session, err := mcpClient.Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	return errorUnless(len(listed.Tools) >= len(mcp.ToolNames()), "it lists %d", len(listed.Tools))
}

// checkLink examines the way to the hub that the repository has joined, if any.
func (s Setup) checkLink(ctx context.Context, checks *checklist) {
	const part = "link"
	if _, _, err := s.Binding(); err != nil {
		checks.add(part, "the binding can be read", err, "Run huddle join again, or huddle leave.")
	}
	l := s.link(ctx)
	if l == nil {
		return
	}
	joined := fmt.Sprintf("it has joined team %s at %s, as %s, sharing %s", l.Team, l.URL, l.Member, l.Share)
	checks.add(part, joined, nil, "")
	fix := ""
	if l.State != api.LinkRevoked {
		fix = fmt.Sprintf("Agents work on meanwhile, with %d queued.", l.Queued)
	}
	if checks.add(part, "that hub answers in time", errorUnless(l.Problem == "", "%s", l.Problem), fix) {
		checks.add(part, fmt.Sprintf("that hub's version, %.40q, understands this one", l.HubVersion), nil, "")
	}
}

// checkModel asks the hub about its model, if either it or the settings have one.
// It sends the model nothing.
func (s Setup) checkModel(ctx context.Context, checks *checklist, named config.Model) {
	const part = "model"
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	hub := instance.Client(s.Home)
	defer hub.Close()
	status, err := rpc.Status.DoFor(ctx, hub, team.Default, rpc.None{})
	m := status.Model
	if named.On() {
		if err == nil {
			same := m != nil && m.Name == named.Name && m.Mode == named.Mode
			err = errorUnless(same, "it was started with other settings")
		}
		checks.add(part, "the hub uses "+team.Show(named.Name)+", "+named.Mode, err,
			"Run huddle stop; the next hook starts it with these.")
	}
	if m != nil {
		checks.add(part, "it can be asked", errorUnless(m.Problem == "", "%s", m.Problem),
			`The rules go on without it. To use no model, set mode = "off" under [model].`)
	}
}
