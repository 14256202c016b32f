package scratch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"huddle/internal/proc"
	"huddle/internal/shorten"
)

// DefaultTimeout is how long a test command may run.
const DefaultTimeout = 30 * time.Minute

var errTimedOut = errors.New("the tests timed out")

// A Command is a test command, and how to run it.
type Command struct {
	Line    string        // for the system's shell
	Env     []string      // nil means this process's
	Timeout time.Duration // zero means [DefaultTimeout]

	// Output, if set, gets all that the command prints, as it is printed and unmasked.
	Output io.Writer
}

// A Result says how a test run ended.
type Result struct {
	Tree     string // the git tree that was tested
	Passed   bool
	Cached   bool // the tree had passed before, and was not run again
	TimedOut bool
	ExitCode int // -1 if it was ended by a signal or timed out
	Duration time.Duration

	// Output is the end of what the command printed, as [Tree.Clean] leaves it.
	Output string
}

// Test sets the tree to a commit or a git tree, and runs a command at its top. The command has CI=1 and a
// free port in PORT. A git tree that has passed the same command before is not run again.
//
// An error means that there is no result, as when ctx has ended. Tests that fail are not an error.
func (t *Tree) Test(ctx context.Context, rev string, c Command) (Result, error) {
	if err := t.root.writeGitDir(ctx); err != nil { // the last run may have damaged it
		return Result{}, err
	}
	tree, err := t.root.treeOf(ctx, rev)
	if err != nil {
		return Result{}, err
	}
	if t.HasPassed(tree, c.Line) {
		return Result{Tree: tree, Passed: true, Cached: true}, nil
	}
	if err := t.Set(ctx, rev); err != nil {
		return Result{}, err
	}
	result, err := t.runCommand(ctx, c)
	if err != nil {
		return Result{}, err
	}
	result.Tree = tree
	if result.Passed {
		t.rememberPass(tree, c.Line)
	}
	return result, nil
}

func (t *Tree) runCommand(ctx context.Context, c Command) (Result, error) {
	if c.Env == nil {
		c.Env = os.Environ()
	}
	env, err := t.environ(ctx, c.Env)
	if err != nil {
		return Result{}, err
	}
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimedOut)
	defer cancel()
	cmd := proc.Shell(ctx, c.Line)
	cmd.Dir = t.Dir()
	cmd.Env = env

	output := &recorder{tail: shorten.Tail{Size: rawTailBytes}, stream: c.Output}
	start := time.Now()
	err = t.run(ctx, cmd, output)
	result := Result{Duration: time.Since(start), Output: output.end(t.Clean)}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		result.Passed = true
	case errors.Is(err, errTimedOut):
		result.TimedOut = true
		result.ExitCode = -1
		result.Output = appendLine(result.Output, fmt.Sprintf("The tests were stopped after %s.", timeout))
	case exited:
		result.ExitCode = exit.ExitCode()
	default:
		return Result{}, fmt.Errorf("run the tests: %w", err)
	}
	return result, nil
}
