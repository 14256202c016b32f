package playbook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"huddle/internal/mask"
	"huddle/internal/playbook/fileset"
	"huddle/internal/playbook/rules"
	"huddle/internal/playbook/worktree"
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

// WithGateOutput returns a playbook that writes each gate's command to w, and then all that it prints. Nothing
// in that is masked.
func (pb *Playbook) WithGateOutput(w io.Writer) *Playbook {
	verbose := *pb
	verbose.gateOutput = w
	return &verbose
}

// A gateSite is where one attempt to advance a product runs its commands and verdicts. That is a worktree with the
// landed work, unless gates judge the person's checkout.
type gateSite struct {
	pb    *Playbook
	board *rules.Board

	// These are set when the first gate needs them.
	files fileset.Set
	dir   string
	tree  *worktree.Tree
}

func (s *gateSite) open(ctx context.Context) (err error) {
	if s.dir != "" {
		return nil
	}
	if s.files, err = s.pb.judgedFiles(ctx, s.board); err != nil {
		return err
	}
	switch files := s.files.(type) {
	case fileset.Folder:
		s.dir = string(files)
	case fileset.Tree:
		l, err := s.pb.ledger()
		if err != nil {
			return err
		}
		if s.tree, err = s.pb.takeWorktree(ctx, l, files.ID); err != nil {
			return err
		}
		s.dir = l.DirIn(s.tree.Root)
	}
	return nil
}

func (s *gateSite) close() {
	if s.tree != nil {
		s.tree.Close()
	}
}

// runGate runs a command or verdict gate within the plan's time limit. It returns why the gate fails, or else the
// digest of the files that passed. No verdict is asked for if other gates have failed.
func (s *gateSite) runGate(
	ctx context.Context, p *rules.Product, g rules.Gate, othersFailed bool,
) (why, digest string, _ error) {
	permissions, err := s.pb.permissions(s.board)
	switch {
	case err != nil:
		return "", "", err
	case !permissions.Accepted(g.Permission()):
		return "not tried: the person has not accepted it; they can with: huddle playbook accept", "", nil
	case g.Verdict != "" && othersFailed:
		return "not asked while another gate is shut, since it costs tokens", "", nil
	}
	if err := s.open(ctx); err != nil {
		return "", "", err
	}
	limit := s.board.Plan.TimeLimit.Duration
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if g.Verdict != "" { // a verdict applies to the files as the peer is given them
		if digest, err = s.files.Digest(ctx, g.Covers(p.Name)); err == nil {
			why, err = s.askVerdict(limited, g, p.Name)
		}
	} else if why = s.runCommand(limited, g.Command, p.Name); why == "" {
		digest, err = s.files.Digest(ctx, g.Covers(p.Name)) // after the command, which may write files of its own
	}
	if ctx.Err() == nil && limited.Err() != nil {
		return fmt.Sprintf("it did not end within %v", limit), "", nil
	}
	return why, digest, cmp.Or(ctx.Err(), err)
}

// runCommand runs a gate's command line, and returns why it failed, or "" if it succeeded.
func (s *gateSite) runCommand(ctx context.Context, line, product string) string {
	const keptOutputBytes = 1000
	if strings.Contains(line, "{product}") && !rules.ShellSafe(product) {
		return fmt.Sprintf(
			`the name %q is not safe in a command; write "$HUDDLE_PRODUCT" in place of {product}`, product)
	}
	output := shorten.Tail{Size: keptOutputBytes}
	line = strings.ReplaceAll(line, "{product}", product)
	cmd := proc.Shell(ctx, line)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "HUDDLE_PRODUCT="+product)
	cmd.Stdout = &output
	if w := s.pb.gateOutput; w != nil {
		fmt.Fprintln(w, "$", line)
		defer fmt.Fprintln(w)
		cmd.Stdout = io.MultiWriter(&output, w)
	}
	cmd.Stderr = cmd.Stdout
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
func (s *gateSite) askVerdict(ctx context.Context, g rules.Gate, product string) (string, error) {
	if s.pb.opts.AskVerdict == nil {
		return "no peer can be asked from here; run huddle playbook advance", nil
	}
	files, err := s.files.Names(ctx, g.Covers(product))
	if err != nil || len(files) == 0 {
		return "there are no files to judge", err
	}
	review := Review{Peer: g.Verdict, Dir: s.dir, Files: files, Criteria: g.Criteria}
	verdict, err := s.pb.opts.AskVerdict(ctx, review)
	switch {
	case err != nil:
		return "no verdict was given: " + err.Error(), nil //nolint:nilerr // It is reported as a gate that fails.
	case !verdict.Pass:
		return notAPass + verdict.Reasoning, nil
	}
	return "", nil
}
