package gitcmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Modes of a tree's entries, as git writes them.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// An Entry is one file of a tree. In a difference, a deleted file's mode and ID are all zeros.
type Entry struct {
	Mode, ID string
	Path     string // from the top of the checkout
	Size     int64  // set only by [Git.List]
}

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return e.Mode == ModeFile || e.Mode == ModeExecutable }

// Paths returns the entries' paths.
func Paths(entries []Entry) []string {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	return paths
}

// IndexInfo returns entries as "git update-index -z --index-info" reads them.
func IndexInfo(entries []Entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.Mode + " " + e.ID + "\t" + e.Path + "\x00")
	}
	return text.String()
}

// List returns the files of a commit or tree that are at or under some paths.
func (g Git) List(ctx context.Context, tree string, paths ...string) ([]Entry, error) {
	lines, err := g.Lines(ctx, append([]string{"ls-tree", "-r", "-l", "-z", tree, "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(lines))
	for i, line := range lines {
		info, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(info)                 // the mode, type, ID and size
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has none
		entries[i] = Entry{Mode: fields[0], ID: fields[2], Path: path, Size: size}
	}
	return entries, nil
}

// Diff returns the entries that turn one commit or tree into another.
func (g Git) Diff(ctx context.Context, from, to string) ([]Entry, error) {
	if from == to {
		return nil, nil
	}
	lines, err := g.Lines(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for pair := range slices.Chunk(lines, 2) {
		fields := strings.Fields(pair[0]) // the old and new mode, the old and new ID
		entries = append(entries, Entry{Mode: fields[1], ID: fields[3], Path: pair[1]})
	}
	return entries, nil
}

// ReadEach passes the contents of each named object to use, in order, with its index in names. It
// passes over a name that stands for nothing.
func (g Git) ReadEach(ctx context.Context, names []string, use func(i int, contents io.Reader) error) error {
	if len(names) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	args := []string{"cat-file", "--batch"}
	cmd, stderr := g.command(ctx, Input{Stdin: strings.Join(names, "\n") + "\n"}, args...)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return commandError(args, err, stderr)
	}
	readErr := readObjects(bufio.NewReader(stdout), len(names), use)
	if readErr != nil {
		cancel()
	}
	if err := cmp.Or(readErr, cmd.Wait()); err != nil {
		return commandError(args, err, stderr)
	}
	return nil
}

func readObjects(out *bufio.Reader, count int, use func(i int, contents io.Reader) error) error {
	for i := range count {
		header, err := out.ReadString('\n')
		if err != nil {
			return err
		}
		if strings.HasSuffix(header, " missing\n") {
			continue
		}
		var id, kind string
		var size int64
		if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
			return err
		}
		contents := &io.LimitedReader{R: out, N: size}
		if err := use(i, contents); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, out, contents.N+int64(len("\n"))); err != nil {
			return err
		}
	}
	return nil
}

// Read returns the contents of the named objects, by name. One that stands for nothing is left out.
func (g Git) Read(ctx context.Context, names []string) (map[string][]byte, error) {
	objects := map[string][]byte{}
	err := g.ReadEach(ctx, names, func(i int, contents io.Reader) (err error) {
		objects[names[i]], err = io.ReadAll(contents)
		return err
	})
	return objects, err
}

// withIndex calls f with the path of an index that does not exist yet, and removes it afterwards.
func (g Git) withIndex(f func(index string, env []string) (string, error)) (string, error) {
	dir, err := os.MkdirTemp("", "huddle-index-")
	if err != nil { // a sandbox may forbid the temporary folder
		dir, err = os.MkdirTemp(g.PrivateDir(), "index-")
	}
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	return f(index, []string{"GIT_INDEX_FILE=" + index})
}

// WriteTree returns the tree of base, which may be empty, with some entries put in or taken out.
func (g Git) WriteTree(ctx context.Context, base string, entries []Entry) (string, error) {
	return g.withIndex(func(_ string, env []string) (string, error) {
		if _, err := g.RunWith(ctx, Input{Env: env}, "read-tree", cmp.Or(base, "--empty")); err != nil {
			return "", err
		}
		in := Input{Stdin: IndexInfo(entries), Env: env}
		if _, err := g.RunWith(ctx, in, "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
		return g.RunWith(ctx, Input{Env: env}, "write-tree")
	})
}

// WorkingTree returns a tree of the checkout's files as they are, without those that git ignores. The
// checkout's index is left alone.
func (g Git) WorkingTree(ctx context.Context) (string, error) {
	return g.withIndex(func(index string, env []string) (string, error) {
		if err := g.CopyIndex(index); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if _, err := g.RunWith(ctx, Input{Env: env}, "add", "--all", "--sparse"); err != nil {
			return "", err
		}
		return g.RunWith(ctx, Input{Env: env}, "write-tree")
	})
}
