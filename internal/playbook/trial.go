package playbook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"huddle/internal/mask"
	"huddle/internal/playbook/rules"
	"huddle/internal/proc"
	"huddle/internal/shorten"
)

// A Review asks a peer whether files meet criteria.
type Review struct {
	Peer     string
	Dir      string
	Files    []string // from Dir, with slashes
	Criteria string
}

// A Verdict is a peer's answer to a [Review].
type Verdict struct {
	Pass      bool
	Reasoning string
}

// try says why a command or a verdict does not pass, or "" if it does.
func (pb *Playbook) try(ctx context.Context, b *rules.Board, p *rules.Product, g rules.Gate, hopeless bool) (string, error) {
	permissions, err := pb.permissions(b)
	if err != nil {
		return "", err
	}
	if !permissions.Accepted(g.Permission()) {
		return "not tried: the person has not accepted it; they can with: huddle playbook accept", nil
	}
	limited, cancel := context.WithTimeout(ctx, b.Plan.TimeLimit.Duration)
	defer cancel()
	why := ""
	switch {
	case g.Command != "":
		why = pb.command(limited, g.Command, p.Name)
	case hopeless:
		why = "not asked while another gate is shut, since it costs tokens"
	default:
		why, err = pb.verdict(limited, g, p.Name)
	}
	if ctx.Err() == nil && limited.Err() != nil {
		return fmt.Sprintf("it did not end within %v", b.Plan.TimeLimit.Duration), nil
	}
	return why, cmp.Or(ctx.Err(), err)
}

func (pb *Playbook) command(ctx context.Context, line, product string) string {
	if strings.Contains(line, "{product}") && !rules.ShellSafe(product) {
		return fmt.Sprintf(`the name %q is not safe in a command; write "$HUDDLE_PRODUCT" in place of {product}`, product)
	}
	output := shorten.Tail{Size: 1000}
	cmd := proc.Shell(ctx, strings.ReplaceAll(line, "{product}", product))
	cmd.Dir, cmd.Env = pb.dir, append(os.Environ(), "HUDDLE_PRODUCT="+product)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Success()) {
		return strings.TrimSuffix(fmt.Sprintf("%v: %s", err, mask.Secrets(strings.TrimSpace(string(output.Kept)))), ": ")
	}
	return ""
}

func (pb *Playbook) verdict(ctx context.Context, g rules.Gate, product string) (string, error) {
	if pb.opts.AskVerdict == nil {
		return "no peer can be asked from here; run huddle playbook advance", nil
	}
	l, err := pb.ledger()
	if err != nil {
		return "", err
	}
	files, err := l.Files(ctx, g.Covers(product))
	if err != nil || len(files) == 0 {
		return "there are no files to judge", err
	}
	verdict, err := pb.opts.AskVerdict(ctx, Review{Peer: g.Verdict, Dir: pb.dir, Files: files, Criteria: g.Criteria})
	switch {
	case err != nil:
		return "no verdict was given: " + err.Error(), nil //nolint:nilerr // It is one shut gate among the others.
	case !verdict.Pass:
		return "it is not a pass: " + verdict.Reasoning, nil
	}
	return "", nil
}
