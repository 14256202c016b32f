package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
)

// runTraffic measures the bytes that a joined clone sends while a log grows, at two sizes
// of the log and of the clutter beside it.
func runTraffic(ctx context.Context, r *rig.Rig) (err error) {
	cf := newCloneFixture(r)
	cf.counted = true
	defer func() { err = errors.Join(err, cf.close(context.WithoutCancel(ctx))) }()
	if err := cf.open(ctx, 2, 2); err != nil {
		return err
	}
	for _, size := range []struct{ logBytes, files int }{{90_000, 400}, {900_000, 4_000}} {
		if err := cf.clutter(size.files); err != nil {
			return err
		}
		for _, kind := range []string{"untracked", "tracked"} {
			appended, sent, err := cf.growLog(ctx, size.logBytes, kind == "tracked")
			if err != nil {
				return err
			}
			fmt.Printf("%d bytes appended to %3d kB of %-9s log, beside %4d changed files: %4d kB sent\n",
				appended, size.logBytes/1000, kind, size.files, sent/1000)
		}
	}
	return nil
}

// clutter leaves untracked files in the first clone.
func (cf *cloneFixture) clutter(files int) error {
	dir := filepath.Join(cf.roots[0], "dist")
	err := os.MkdirAll(dir, 0o700)
	for i := 0; i < files && err == nil; i++ {
		name := filepath.Join(dir, fmt.Sprintf("chunk-%04d.js", i))
		err = os.WriteFile(name, fmt.Appendln(nil, "export default", i), 0o600)
	}
	return err
}

// growLog makes a log in the first clone, and appends to it ten times a second. It returns
// how many bytes it appended, and how many the clone sent meanwhile.
func (cf *cloneFixture) growLog(ctx context.Context, size int, tracked bool) (appended, sent int, err error) {
	const appends = 80
	line := func(n int) string { return fmt.Sprintf("GET /items/%07d 200 in 12 ms, okay\n", n) }
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		text.WriteString(line(n))
	}
	name := fmt.Sprintf("%d-%t.log", size, tracked)
	log, err := os.Create(filepath.Join(cf.roots[0], name))
	if err != nil {
		return 0, 0, err
	}
	defer log.Close()
	if _, err = log.WriteString(text.String()); err == nil && tracked {
		err = errors.Join(cf.git(ctx, "-C", cf.roots[0], "add", name), cf.commit(ctx, cf.roots[0]))
	}
	before := cf.sentOnceQuiet() // the log has then been sent once
	for n := 0; n < appends && err == nil; n++ {
		_, err = log.WriteString(line(n))
		appended += len(line(n))
		time.Sleep(100 * time.Millisecond)
	}
	return appended, cf.sentOnceQuiet() - before, err
}

// sentOnceQuiet waits until the first clone stops sending, and returns how much it has sent.
func (cf *cloneFixture) sentOnceQuiet() int {
	for last := -1; ; time.Sleep(2 * time.Second) {
		sent, _ := cf.cables[0].Sent()
		if len(sent) == last {
			return last
		}
		last = len(sent)
	}
}
