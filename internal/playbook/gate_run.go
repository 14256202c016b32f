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

// notAPass starts the reason of a verdict gate whose peer has judged the files, and failed them.
const notAPass = "it is not a pass: "

// runGate runs a command or verdict gate within the plan's time limit. It returns why the gate fails,
// or "" if it holds. No verdict is asked for if other gates have failed.
func (pb *Playbook) runGate(
	ctx context.Context,
	b *rules.Board,
	p *rules.Product,
	g rules.Gate,
	othersFailed bool,
) (string, error) {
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
		why = pb.runCommand(limited, g.Command, p.Name)
	case othersFailed:
		why = "not asked while another gate is shut, since it costs tokens"
	default:
		why, err = pb.askVerdict(limited, g, p.Name)
	}
	if ctx.Err() == nil && limited.Err() != nil {
		return fmt.Sprintf("it did not end within %v", b.Plan.TimeLimit.Duration), nil
	}
	return why, cmp.Or(ctx.Err(), err)
}

// runCommand runs a gate's command line, and returns why it failed, or "" if it succeeded.
func (pb *Playbook) runCommand(ctx context.Context, line, product string) string {
	const keptOutputBytes = 1000
	if strings.Contains(line, "{product}") && !rules.ShellSafe(product) {
		return fmt.Sprintf(
			`the name %q is not safe in a command; write "$HUDDLE_PRODUCT" in place of {product}`, product)
	}
	output := shorten.Tail{Size: keptOutputBytes}
	cmd := proc.Shell(ctx, strings.ReplaceAll(line, "{product}", product))
	cmd.Dir = pb.dir
	cmd.Env = append(os.Environ(), "HUDDLE_PRODUCT="+product)
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	// Run also fails if the command succeeded but left a child that holds its output open.
	exitedZero := cmd.ProcessState != nil && cmd.ProcessState.Success()
	if err == nil || exitedZero {
		return ""
	}
	tail := mask.Secrets(strings.TrimSpace(string(output.Kept)))
	return strings.TrimSuffix(fmt.Sprintf("%v: %s", err, tail), ": ")
}

// askVerdict asks the gate's peer to judge its files, and returns why they fail, or "" if they pass.
func (pb *Playbook) askVerdict(ctx context.Context, g rules.Gate, product string) (string, error) {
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
	review := Review{Peer: g.Verdict, Dir: pb.dir, Files: files, Criteria: g.Criteria}
	verdict, err := pb.opts.AskVerdict(ctx, review)
	switch {
	case err != nil:
		return "no verdict was given: " + err.Error(), nil //nolint:nilerr // It is reported as a gate that fails.
	case !verdict.Pass:
		return notAPass + verdict.Reasoning, nil
	}
	return "", nil
}
