package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"huddle/internal/cli/setup"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/station/enrol"
	"huddle/internal/station/link"
)

type joinFlags struct {
	share, ca    string
	trusted, yes bool
}

func (a *app) joinCommand() *cobra.Command {
	var flags joinFlags
	c := a.addJSONFlag(&cobra.Command{
		Use:   "join URL",
		Short: "Put this repository in a team on another machine's hub",
		Long: "Bind this repository, with all its worktrees, to a team on the hub at URL. The token, which the\n" +
			"hub's owner makes with huddle token create, is read from standard input and names the team.\n" +
			"It says what will be shared, and asks.",
		Example: "  huddle join https://hub.example.com\n" +
			"  huddle join --yes --share paths --ca ca.pem https://10.0.0.5:7477 < token.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the hub's URL and nothing else: the token goes on standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.join(cmd.Context(), args[0], flags) },
	})
	c.Flags().StringVar(&flags.share, "share", "",
		"how much to share: `code`, or only paths (default: as before or in config.toml, else code)")
	c.Flags().StringVar(&flags.ca, "ca", "", "trust only the authority in this PEM `file` for the hub's certificate")
	c.Flags().BoolVar(&flags.trusted, "trusted-network", false, "allow plain http to a hub that is not on this machine")
	c.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	completeFlag(c, "share", cobra.FixedCompletions([]string{"code", "paths"}, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (a *app) join(ctx context.Context, url string, flags joinFlags) error {
	s, err := a.setupHere()
	if err != nil {
		return err
	}
	cfg, err := config.Load(s.Home)
	if err != nil {
		return err
	}
	b, err := flags.binding(s, cfg, url)
	if err != nil {
		return err
	}
	if b.Token, err = a.readToken(ctx); err != nil {
		return err
	}
	if b, err = link.Check(ctx, b); err != nil {
		return err
	}
	if err := s.MayJoin(b); err != nil {
		return err
	}
	notice := sharingNotice(s.Checkout.Root, b, cfg)
	if !(enrol.List{Home: s.Home}).Enrolled(s.Checkout) {
		notice += "It will also be enrolled, and your agents' clients wired, as by huddle init.\n"
	}
	if flags.yes && !a.json {
		fmt.Fprintln(a.out, notice)
	} else {
		fmt.Fprintln(a.err, notice)
	}
	if !flags.yes {
		if err := a.askToJoin(); err != nil {
			return err
		}
	}
	r, err := s.Join(ctx, b)
	if err != nil {
		return err
	}
	lines := append([]string{linkText(r.Link)}, clientLines(r, "already wired")...)
	if r.Paused {
		lines = append(lines, "This checkout is paused: huddle resume ends that.")
	}
	lines = append(lines,
		"Running agents are in the team from their next step. huddle status shows it; huddle leave undoes this.")
	return a.reportSetup(r, lines)
}

// binding returns the binding that the command line asks for. Joining the same hub again, as with a
// new token, keeps what was chosen before.
func (flags joinFlags) binding(s setup.Setup, cfg config.Config, url string) (b enrol.Binding, err error) {
	if b.URL, err = link.ParseURL(url, flags.trusted); err != nil {
		return b, err
	}
	if old, _, _ := s.Binding(); old.URL == b.URL { // one that cannot be read has nothing to keep
		b.Share = old.Share
		b.CA = old.CA
	}
	if flags.share != "" {
		if err := b.Share.UnmarshalText([]byte(flags.share)); err != nil {
			return b, fault.New(fault.Invalid, "--%w", err)
		}
		if b.Share.Least(cfg.Share) != b.Share {
			return b, fault.New(fault.Invalid,
				`%s has share = "paths", which holds for every repository: take that out to share code`,
				s.Home.Settings())
		}
	}
	b.Share = b.Share.Least(cfg.Share)
	if flags.ca == "" {
		return b, nil
	}
	f, err := os.Open(flags.ca)
	if err != nil {
		return b, fault.New(fault.Invalid, "--ca: %w", err)
	}
	defer f.Close()
	b.CA, err = link.ReadAuthority(config.Text(f))
	return b, err
}

// readToken reads the token from standard input, without showing it on a terminal.
func (a *app) readToken(ctx context.Context) (string, error) {
	tty, ok := a.in.(*os.File)
	if !ok || !a.interactive() {
		const maxBytes = 64 << 10
		data, err := io.ReadAll(io.LimitReader(config.Text(a.in), maxBytes))
		if err != nil {
			return "", fmt.Errorf("read the token: %w", err)
		}
		return link.ParseToken(string(data))
	}
	fd := int(tty.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	ctx, stop := untilSignalled(ctx) // an unhandled signal would leave the terminal's echo off
	defer stop()
	fmt.Fprint(a.err, "Token (it is not shown): ")
	defer fmt.Fprintln(a.err)
	typed := make(chan []byte, 1)
	go func() { // ends with the line, or with this process
		line, _ := term.ReadPassword(fd) // no line is no token
		typed <- line
	}()
	select {
	case line := <-typed:
		return link.ParseToken(string(line))
	case <-ctx.Done():
		return "", cmp.Or(term.Restore(fd, before), errNotJoined)
	}
}

var errNotJoined = fault.New(fault.Refused, "nothing was joined, and nothing shared")

// askToJoin asks on the terminal, even if standard input has brought the token.
func (a *app) askToJoin() error {
	input := a.in
	if !a.interactive() {
		name := "/dev/tty"
		if runtime.GOOS == "windows" {
			name = "CONIN$"
		}
		tty, err := os.Open(name)
		if err != nil {
			return fault.New(fault.Invalid, "there is no terminal on which to ask whether to share that: add --yes")
		}
		defer tty.Close()
		input = tty
	}
	if !a.askYesNo("Join?", input) {
		return errNotJoined
	}
	return nil
}

// sharingNotice says what a binding shares, as docs/join.md does in full.
func sharingNotice(root string, b enrol.Binding, cfg config.Config) string {
	shared := []string{
		"agents' intents, notes, messages, tickets and questions",
		"the names of branches, and the paths of the files that are read and changed",
	}
	kept := []string{"files that git ignores or that look like secrets", "this machine's paths and your user name"}
	if b.Share == config.ShareCode {
		shared = append(shared, "the contents of changed files that git tracks, committed or not, "+
			"and short hashes of untracked ones, which conflict checks need (--share paths sends none)")
	} else {
		kept = append(kept, "any line of code, so other machines' agents hear of overlap and not of conflicts")
	}
	if cfg.SharePrompts {
		shared = append(shared, "your prompts, since config.toml has share_prompts = true")
	} else {
		kept = append([]string{"your prompts"}, kept...)
	}
	const item = "\n  - "
	text := fmt.Sprintf("%s and its worktrees will be in team %s at %s, as %s.\n",
		escape(root), b.Team, b.URL, b.Member)
	text += "Shared with that hub and the team:" + item + strings.Join(shared, item) + "\n"
	text += "Never sent:" + item + strings.Join(kept, item) + "\n"
	if strings.HasPrefix(b.URL, "http:") {
		text += "The connection is not encrypted.\n"
	}
	return text
}

func (a *app) leaveCommand() *cobra.Command {
	c := a.addJSONFlag(&cobra.Command{
		Use:   "leave",
		Short: "Undo huddle join for this repository",
		Long: "Stop sharing with the hub that this repository has joined, and delete its token from this machine.\n" +
			"Its agents are coordinated here again. The notes, messages and tickets that the team has had stay there.",
		Args: cobra.NoArgs,
	})
	discard := c.Flags().Bool("discard", false, "leave even if something is still queued for the hub")
	c.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := a.setupHere()
		if err != nil {
			return err
		}
		b, left, err := s.Leave(cmd.Context(), *discard)
		if err != nil {
			return err
		}
		text := "This repository has joined no hub."
		if left {
			text = fmt.Sprintf(
				"Left %s. Nothing more is shared, and the token is deleted here; "+
					"only the hub's owner can revoke it.",
				cmp.Or(b.URL, "the hub"))
		}
		return report(a, struct {
			Left bool `json:"left"`
		}{left}, text)
	}
	return c
}
