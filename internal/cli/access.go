package cli

import (
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/cli/caller"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/server"
	"huddle/internal/station/enrol"
)

// A restriction says when only the person may run a command. The zero value lets anyone run it.
type restriction struct {
	form    string                    // the restricted use, as it is written after the command's name
	applies func(*cobra.Command) bool // reports whether this command line is the restricted use
}

// restrictions is the one table of who may run what. Every command is in it, by its path.
//
// The person's commands are those that let others in, send work or prompts elsewhere,
// run code outside a sandbox, destroy what a team has, turn Huddle off for other agents, or open a playbook's gate.
// The table keeps an agent from overstepping. It is no defence against one that means to,
// since an agent's shell has all the rights of the user's account.
func (a *app) restrictions() map[string]restriction {
	person := restriction{applies: func(*cobra.Command) bool { return true }}
	table := map[string]restriction{
		"init":   {"--yes or --test, or with another --team", a.initIsThePersons},
		"uninit": withoutFlag("dry-run"),
		"join":   person,
		"leave":  person,
		"pause":  withFlag("repo"),
		"resume": {"after pause --repo", a.repositoryPaused},
		"export": withFlag("prompts"),
		"forget": person,
		"land":   withFlag("resolver"),

		"serve":        {"for other machines, or with --no-auth", opensHub},
		"token create": person,
		"token revoke": person,
		"backup":       person,
		"restore":      person,

		"playbook accept":  person,
		"playbook resume":  person,
		"playbook approve": withoutFlag("as"),
		"playbook reject":  withoutFlag("as"),
	}
	unrestricted := []string{
		// These act as the agent whose shell it is, and the hub or the playbook decides
		// what that agent may do.
		"send", "tickets open", "tickets take", "tickets close", "tickets reopen",
		"offer", "withdraw", "ui", "ask", "verify", "tasks cancel",
		"playbook init", "playbook product add", "playbook advance", "playbook halt", "playbook run",
		"playbook turn", "playbook turn take", "playbook turn done", "playbook turn release",
		"playbook handoff", "playbook handoff add", "playbook handoff take", "playbook handoff done",
		"playbook handoff fail", "playbook handoff verify", "playbook handoff reopen", "playbook handoff cancel",
		"playbook escalation", "playbook escalation add", "playbook escalation raise",
		"playbook escalation answer", "playbook escalation close",
		"playbook bug", "playbook bug add", "playbook bug clear",

		// An agent is told to run this, and it saves whatever it replaces.
		"recover",

		// These only read, or work on something that is thrown away.
		"status", "conflicts", "log", "why", "stats", "doctor",
		"tickets", "tickets list", "tasks", "tasks show", "peers",
		"token", "token list", "eval", "demo", "version",
		"playbook", "playbook product", "playbook check", "playbook status",
		"playbook brief", "playbook log", "playbook key", "playbook handoff list", "playbook escalation list",
		"playbook bug list",
		"completion", "completion bash", "completion fish", "completion powershell", "completion zsh",

		// Clients run these, and start a stopped hub again.
		"mcp", "acp", "hook", "stop",
	}
	for _, name := range unrestricted {
		if _, restricted := table[name]; !restricted {
			table[name] = restriction{}
		}
	}
	return table
}

// withFlag restricts a command when a flag is set.
func withFlag(name string) restriction {
	return restriction{"--" + name, func(c *cobra.Command) bool { return isSet(c, name) }}
}

// withoutFlag restricts a command unless a flag is set.
func withoutFlag(name string) restriction {
	return restriction{"without --" + name, func(c *cobra.Command) bool { return !isSet(c, name) }}
}

// isSet reports whether a flag has another value than its default.
func isSet(c *cobra.Command, name string) bool {
	flag := c.Flags().Lookup(name)
	return flag.Value.String() != flag.DefValue
}

// initIsThePersons reports whether huddle init would do what [app.sharesOrMoves] looks for, or change the
// test command, which runs agents' code outside their sandbox.
func (a *app) initIsThePersons(c *cobra.Command) bool {
	return c.Flags().Changed("test") && !isSet(c, "dry-run") || a.sharesOrMoves(c)
}

// sharesOrMoves reports whether huddle init would agree to share code, or take an enrolled
// repository out of its team.
func (a *app) sharesOrMoves(c *cobra.Command) bool {
	s, err := a.setupHere()
	if err != nil || !isSet(c, "team") || isSet(c, "dry-run") {
		return isSet(c, "yes")
	}
	current := s.EnrolledTeam(c.Context())
	return isSet(c, "yes") || current != "" && current != c.Flags().Lookup("team").Value.String()
}

// repositoryPaused reports whether the working folder's whole repository is paused.
func (a *app) repositoryPaused(*cobra.Command) bool {
	home, err := a.home()
	c, found := repo.Find(".")
	if err != nil || !found {
		return false
	}
	return enrol.List{Home: home}.Paused(repo.Checkout{Root: c.CommonDir, CommonDir: c.CommonDir})
}

// opensHub reports whether the flags or variables of huddle serve let in callers that a
// hub on loopback does not. What config.toml says is the person's own choice.
func opensHub(c *cobra.Command) bool {
	if isSet(c, "no-auth") || isSet(c, "behind-proxy") || os.Getenv("HUDDLE_BEHIND_PROXY") != "" {
		return true
	}
	for _, addr := range []string{c.Flags().Lookup("addr").Value.String(), os.Getenv("HUDDLE_ADDR")} {
		if host, _, err := net.SplitHostPort(addr); err == nil && !server.IsLoopback(host) {
			return true
		}
	}
	return false
}

// commandName returns a command's path without the program's name.
func commandName(c *cobra.Command) string {
	return strings.TrimPrefix(c.CommandPath(), c.Root().Name()+" ")
}

// checkAccess refuses a restricted command in an agent's shell. It needs no hub.
func (a *app) checkAccess(c *cobra.Command) error {
	name := commandName(c)
	r := a.restrictions()[name]
	if r.applies == nil {
		return nil
	}
	marker := caller.AgentMarker()
	if marker == "" || !r.applies(c) {
		return nil
	}
	return personOnly(strings.TrimSpace("run huddle "+name+" "+r.form), marker)
}

// personOnly returns the error for an action that only the person may take. marker is the environment
// variable that shows this to be an agent's shell.
func personOnly(action, marker string) error {
	return fault.New(fault.Refused, "only the person can %s, and this is an agent's shell (%s is set): "+
		"ask your user to do it in their own terminal", action, marker)
}
