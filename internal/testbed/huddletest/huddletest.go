// Package huddletest runs the real binary on a [testbed.Bed].
package huddletest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/cli"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/testbed"
	"huddle/internal/testbed/mcptest"
)

// The go command's surroundings are noted before a test can change them.
var (
	goEnv      = os.Environ()
	goDir, _   = os.Getwd()
	goTool, _  = exec.LookPath("go")
	buildsOnce = buildOnce("huddle/cmd/huddle")
)

// Go returns a go command that runs in the package under test, with the
// environment that the test process began with.
func Go(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, goTool, args...)
	cmd.Dir, cmd.Env = goDir, append(slices.Clone(goEnv), "CGO_ENABLED=0")
	return cmd
}

func buildOnce(pkg string) func() (string, error) {
	return sync.OnceValues(func() (string, error) { return build(pkg) })
}

// build puts a program beside the test's own, where go test deletes it.
func build(pkg string) (string, error) {
	runtime.KeepAlive(cli.Run) // so that a change to the program invalidates cached results
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), "huddle.test.d", filepath.Base(pkg))
	args := []string{"build", "-buildvcs=false", fmt.Sprint("-race=", racing()), "-ldflags=-s -w", "-o", path}
	cmd := Go(context.Background(), slices.Concat(args, coverFlags(), []string{pkg})...)
	if racing() {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
	}
	return path, nil
}

// A Machine is a Bed with huddle on its PATH. Its hub, however it was started, is
// stopped when the test ends.
type Machine struct {
	*testbed.Bed

	tb testing.TB
}

// New returns a Machine on a new Bed.
func New(tb testing.TB) *Machine {
	tb.Helper()
	return On(tb, testbed.New(tb))
}

// On installs huddle on a Bed. The binary is built once for the test process.
func On(tb testing.TB, bed *testbed.Bed) *Machine {
	tb.Helper()
	m := &Machine{bed, tb}
	built, err := buildsOnce()
	m.check(err)
	// A hard link gives the program a path of its own, outside go's work folder.
	if installed := filepath.Join(bed.Bin, "huddle"); os.Link(built, installed) != nil {
		m.check(os.Symlink(built, installed))
	}
	m.watchForRaces()
	m.collectCoverage()
	tb.Cleanup(func() {
		// A hub that the end of the test is killing may fail to answer once.
		testbed.Eventually(tb, "the hub has stopped", func() bool {
			_, err := instance.Stop(context.WithoutCancel(tb.Context()), m.State())
			return err == nil
		})
	})
	return m
}

// Setenv sets a variable for the commands that start from now on.
func (m *Machine) Setenv(name, value string) {
	m.Env = append(
		slices.DeleteFunc(slices.Clone(m.Env), func(v string) bool { return strings.HasPrefix(v, name+"=") }),
		name+"="+value,
	)
}

// State returns the state folder.
func (m *Machine) State() (home config.Home) {
	for _, variable := range m.Env {
		if dir, ok := strings.CutPrefix(variable, "HUDDLE_HOME="); ok {
			home = config.Home(dir)
		}
	}
	return home
}

// Read returns a file of the state folder, trimmed.
func (m *Machine) Read(name string) string {
	m.tb.Helper()
	data, err := os.ReadFile(m.State().Path(name))
	m.check(err)
	return strings.TrimSpace(string(data))
}

// Info describes the running hub, and reports whether there is one.
func (m *Machine) Info() (api.Info, bool) {
	client := instance.Client(m.State())
	defer client.Close()
	info, err := api.GetInfo.Do(m.tb.Context(), client, rpc.None{})
	return info, err == nil
}

// An Outcome is how a command ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Huddle runs huddle in dir, whatever its exit code.
func (m *Machine) Huddle(dir string, args ...string) Outcome {
	m.tb.Helper()
	return m.Feed("", m.Command(dir, "huddle", args...))
}

// Feed runs a command to its end with the given standard input.
func (m *Machine) Feed(stdin string, cmd *exec.Cmd) Outcome {
	m.tb.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		m.check(err)
	}
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// JSON runs huddle in dir with --json, which must succeed, and decodes each line.
func JSON[T any](m *Machine, dir string, args ...string) (values []T) {
	m.tb.Helper()
	for line := range strings.Lines(m.Run(dir, "huddle", slices.Concat(args, []string{"--json"})...)) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			m.tb.Fatalf("huddle %s --json printed %q: %v", strings.Join(args, " "), line, err)
		}
		values = append(values, v)
	}
	return values
}

// Stdio returns an agent on "huddle mcp" with the flags, started in dir. For
// another environment or client name, pass a command to [mcptest.Connect].
func (m *Machine) Stdio(dir string, flags ...string) *mcptest.Agent {
	m.tb.Helper()
	cmd := m.Command(dir, "huddle", append([]string{"mcp"}, flags...)...)
	return mcptest.Connect(m.tb, &sdk.CommandTransport{Command: cmd}, mcptest.Options{})
}

func (m *Machine) check(err error) {
	m.tb.Helper()
	if err != nil {
		m.tb.Fatal(err)
	}
}
