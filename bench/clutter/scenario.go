package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// churnFor is how long the clutter that never stops is kept up.
const churnFor = 10 * time.Second

// A scenario is one kind of clutter.
type scenario struct {
	name    string // a format for the size
	sizes   [2]int
	tracked bool // the repository starts with as many source files as the size
	// make makes the clutter in the worktrees.
	make func(roots []string, size int) error
}

func scenarios() []scenario {
	return []scenario{
		{name: "two growing logs of %d MB", sizes: [2]int{3, 20}, make: growLogs},
		{name: "%d untracked, one deleted", sizes: [2]int{5_000, 50_000}, make: addUntracked},
		{name: "three formatters, %d files", sizes: [2]int{500, 5_000}, tracked: true, make: format},
		{name: "two node_modules of %d", sizes: [2]int{2_500, 25_000}, make: install},
		{name: "two binaries of %d MB", sizes: [2]int{20, 200}, make: addBinaries},
		{name: "a small log among %d", sizes: [2]int{5_000, 50_000}, make: logAmongUntracked},
		{name: "rebuilding %d files", sizes: [2]int{500, 5_000}, make: rebuild},
	}
}

// source returns the path and content of the nth file in a tree.
func source(tree string, n int) (string, []byte) {
	var content []byte
	for line := range 40 {
		content = fmt.Appendf(content, "\tconst %s_%d_%d = compute(%d)\n", tree, n, line, n*line)
	}
	return fmt.Sprintf("%s/d%d/f%d.js", tree, n/20, n), content
}

func write(root, path string, content []byte) error {
	path = filepath.Join(root, path)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
}

// writeTree writes a tree's files, each with a header.
func writeTree(root, tree string, files int, header string) error {
	for n := range files {
		path, content := source(tree, n)
		if err := write(root, path, append([]byte(header), content...)); err != nil {
			return err
		}
	}
	return nil
}

// growLogs has two worktrees add a line to a log ten times a second.
func growLogs(roots []string, megabytes int) error {
	var logs []*os.File
	for _, root := range roots[:2] {
		log, err := os.Create(filepath.Join(root, "server.log"))
		if err != nil {
			return err
		}
		defer log.Close()
		var content []byte
		for n := 0; len(content) < megabytes*1e6; n++ {
			content = fmt.Appendf(content, "%s served request %d\n", filepath.Base(root), n)
		}
		if _, err := log.Write(content); err != nil {
			return err
		}
		logs = append(logs, log)
	}
	for start := time.Now(); time.Since(start) < churnFor; time.Sleep(time.Second / 10) {
		for _, log := range logs {
			if _, err := fmt.Fprintln(log, time.Now()); err != nil {
				return err
			}
		}
	}
	return nil
}

// addUntracked deletes a file that another worktree has changed, so that any of the
// untracked files may be that file, renamed.
func addUntracked(roots []string, files int) error {
	path, content := source("app", appFiles-1)
	return errors.Join(write(roots[1], path, append(content, "changed\n"...)), os.Remove(filepath.Join(roots[0], path)),
		writeTree(roots[0], "data", files, ""))
}

func logAmongUntracked(roots []string, files int) error {
	return errors.Join(writeTree(roots[0], "data", files, ""), growLogs(roots, 0))
}

// format changes every source file in each worktree, differently, so that all conflict.
func format(roots []string, files int) (err error) {
	for _, root := range roots {
		err = errors.Join(err, writeTree(root, "src", files, "// formatted in "+filepath.Base(root)+"\n"))
	}
	return err
}

func install(roots []string, files int) error {
	return errors.Join(writeTree(roots[0], "node_modules", files, ""), writeTree(roots[1], "node_modules", files, ""))
}

func addBinaries(roots []string, megabytes int) (err error) {
	for i, root := range roots[:2] {
		err = errors.Join(err, write(root, "model.bin", bytes.Repeat([]byte{0, byte(i)}, megabytes*1e6/2)))
	}
	return err
}

// rebuild writes a build's output afresh, with a pause of a second between builds.
func rebuild(roots []string, files int) error {
	for start := time.Now(); time.Since(start) < churnFor; time.Sleep(time.Second) {
		if err := writeTree(roots[0], "dist", files, fmt.Sprintln("// built at", time.Now())); err != nil {
			return err
		}
	}
	return nil
}
