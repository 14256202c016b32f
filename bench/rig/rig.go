// Package rig is what the benchmarks share: a real hub in a throw-away home, and
// a closed loop of callers.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Rig is a temporary folder with a freshly built huddle in it.
type Rig struct{ Dir, Binary string }

// New builds the binary as it is released. The caller removes Dir.
func New(ctx context.Context) (*Rig, error) { return NewWith(ctx, "") }

// NewWith is [New] with a copy of the given binary in place of a fresh build, unless that is "".
func NewWith(ctx context.Context, binary string) (*Rig, error) {
	dir, err := os.MkdirTemp("", "huddle-bench-")
	if err != nil {
		return nil, err
	}
	r := &Rig{Dir: dir, Binary: filepath.Join(dir, "huddle")}
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	// Git's own folder may hold this machine's agents, which the hub would find.
	bin := filepath.Join(dir, "bin")
	if err := errors.Join(os.Mkdir(bin, 0o700), os.Symlink(git, filepath.Join(bin, "git"))); err != nil {
		return nil, err
	}
	if binary == "" {
		return r, Build(ctx, r.Binary, "huddle/cmd/huddle")
	}
	content, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	return r, os.WriteFile(r.Binary, content, 0o700) //nolint:gosec // it is a program
}

// Build compiles a package or file without cgo.
func Build(ctx context.Context, binary, source string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-o", binary, source)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return cmd.Run()
}

// Command returns a command whose environment holds only a home inside the rig,
// and git.
func (r *Rig) Command(ctx context.Context, home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = r.Dir, os.Stderr
	cmd.Env = []string{
		"HOME=" + r.Dir, "HUDDLE_HOME=" + filepath.Join(r.Dir, home), "HUDDLE_ADDR=127.0.0.1:0",
		"PATH=" + filepath.Join(filepath.Dir(r.Binary), "bin"), "GIT_CONFIG_NOSYSTEM=1",
	}
	return cmd
}

// Times are the durations of a run's calls, in order of size.
type Times struct {
	Calls   []time.Duration
	Elapsed time.Duration
}

// Drive has each of some callers make call after call for a while. Each call is
// given its caller's number and its own.
func Drive(callers int, d time.Duration, call func(caller, n int) error) (Times, error) {
	var (
		g     errgroup.Group
		mu    sync.Mutex
		t     Times
		start = time.Now()
	)
	for caller := range callers {
		g.Go(func() error {
			var calls []time.Duration
			for n := 0; time.Since(start) < d; n++ {
				began := time.Now()
				if err := call(caller, n); err != nil {
					return err
				}
				calls = append(calls, time.Since(began))
			}
			mu.Lock()
			defer mu.Unlock()
			t.Calls = append(t.Calls, calls...)
			return nil
		})
	}
	err := g.Wait()
	t.Elapsed = time.Since(start)
	slices.Sort(t.Calls)
	return t, err
}

// Rate returns the calls a second.
func (t Times) Rate() float64 { return float64(len(t.Calls)) / t.Elapsed.Seconds() }

// Millis returns a quantile, such as 0.99, in milliseconds.
func (t Times) Millis(q float64) float64 {
	return t.Calls[int(q*float64(len(t.Calls)-1))].Seconds() * 1000
}

func (t Times) String() string {
	return fmt.Sprintf("%7.0f calls/s   median %5.2f ms   p99 %5.2f ms", t.Rate(), t.Millis(0.5), t.Millis(0.99))
}

// Median returns the run with the middle rate.
func Median(runs []Times) Times {
	slices.SortFunc(runs, func(a, b Times) int { return int(a.Rate() - b.Rate()) })
	return runs[len(runs)/2]
}

// Memory returns a process's resident megabytes, now and at their peak. Only
// Linux tells; elsewhere they are 0.
func Memory(pid int) (now, peak float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	megabytes := func(field string) float64 {
		_, rest, _ := strings.Cut(string(status), field)
		rest, _, _ = strings.Cut(rest, "kB")
		kib, _ := strconv.ParseFloat(strings.TrimSpace(rest), 64)
		return kib * 1024 / 1e6
	}
	return megabytes("VmRSS:"), megabytes("VmHWM:")
}
