// Command land measures huddle land.
//
//	go run ./bench/land [-huddle BINARY] [-suite 10s] speed
//	go run ./bench/land [-huddle BINARY] [-files 20000] overhead
//	go run ./bench/land [-huddle BINARY] [-python PROGRAM] [-results DIR] pairs COOPERBENCH CLICK
//
// speed compares it with merging and testing each branch in turn. overhead times it with a test command that
// does nothing. pairs lands each pair of features of CooperBench's click tasks, and then runs each feature's own
// tests on what landed. COOPERBENCH and CLICK are clones of cooperbench/CooperBench and pallets/click, and the
// Python program needs pytest 8: with pytest 9, the tests of one task fail before any feature is added.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/land/trunk"
)

type options struct {
	binary  string
	suite   time.Duration
	files   int
	python  string
	results string
}

func main() {
	var opts options
	flag.StringVar(&opts.binary, "huddle", "", "the `binary` to measure (default: build one)")
	flag.DurationVar(&opts.suite, "suite", 10*time.Second, "how long the tests take, for speed")
	flag.IntVar(&opts.files, "files", 20_000, "the `number` of files, for overhead")
	flag.StringVar(&opts.python, "python", "python3", "the `program` that runs pytest, for pairs")
	flag.StringVar(&opts.results, "results", "", "a `folder` that keeps pytest's results by tree, to speed up a rerun")
	flag.Parse()
	if err := run(context.Background(), opts, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, opts options, args []string) error {
	var measure func(*bench) error
	switch {
	case len(args) == 1 && args[0] == "speed":
		measure = func(b *bench) error { return b.speed(ctx, opts.suite) }
	case len(args) == 1 && args[0] == "overhead":
		measure = func(b *bench) error { return b.overhead(ctx, opts.files) }
	case len(args) == 3 && args[0] == "pairs":
		measure = func(b *bench) error { return b.pairs(ctx, opts, args[1], args[2]) }
	default:
		return errors.New("usage: land [flags] speed | overhead | pairs COOPERBENCH CLICK")
	}
	r, err := rig.NewWith(ctx, opts.binary)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	for _, name := range []string{"sh", "sleep", "cat"} { // the test commands need these
		program, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if err := os.Symlink(program, filepath.Join(r.Dir, "bin", name)); err != nil {
			return err
		}
	}
	return measure(&bench{Rig: r})
}

// A bench runs git and huddle in a rig. After a failure it does nothing, so a caller need check err only once.
type bench struct {
	*rig.Rig
	err error

	landCPU time.Duration // the processor time of the last landing, with its children
}

func (b *bench) command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := b.Command(ctx, "home", program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME=Bench", "GIT_COMMITTER_NAME=Bench",
		"GIT_AUTHOR_EMAIL=bench@example.com", "GIT_COMMITTER_EMAIL=bench@example.com")
	return cmd
}

// feed runs git with some input, and returns its output.
func (b *bench) feed(ctx context.Context, dir, input string, args ...string) string {
	if b.err != nil {
		return ""
	}
	var stderr bytes.Buffer
	cmd := b.command(ctx, dir, "git", args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.err = fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func (b *bench) git(ctx context.Context, dir string, args ...string) string {
	return b.feed(ctx, dir, "", args...)
}

func (b *bench) write(path, content string) {
	if b.err == nil {
		b.err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
}

// passes reports whether a line of shell succeeds in a folder.
func (b *bench) passes(ctx context.Context, dir, line string) bool {
	cmd := b.command(ctx, dir, "/bin/sh", "-c", line)
	cmd.Stderr = nil
	return b.err == nil && cmd.Run() == nil
}

// land runs huddle land, which may refuse some work.
func (b *bench) land(ctx context.Context, dir string, args ...string) (report trunk.Report) {
	if b.err != nil {
		return report
	}
	var stderr bytes.Buffer
	cmd := b.command(ctx, dir, b.Binary, append([]string{"land", "--json"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if json.Unmarshal(out, &report) != nil {
		b.err = fmt.Errorf("huddle land gave no report: %w: %s", err, &stderr)
		return report
	}
	b.landCPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return report
}
