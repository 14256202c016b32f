package scratch

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/repo"
)

// environ returns the environment of a test run, given that of its caller.
func (t *Tree) environ(ctx context.Context, inherited []string) ([]string, error) {
	port, err := freePort(ctx)
	if err != nil {
		return nil, fmt.Errorf("find a free port for the tests: %w", err)
	}
	var env, pythonPath []string
	for _, variable := range inherited {
		if repo.RedirectsGit(variable) {
			continue
		}
		name, value, _ := strings.Cut(variable, "=")
		if name != "HOME" { // a repository of dotfiles is checked out there
			value = t.relocateList(value)
		}
		if name == "PYTHONPATH" {
			pythonPath = filepath.SplitList(value)
		}
		env = append(env, name+"="+value)
	}
	// Of a variable that is given twice, os/exec passes on the last.
	if dir, ok := t.pythonSources(); ok {
		pythonPath = slices.Insert(pythonPath, 0, dir)
		env = append(env, "PYTHONPATH="+strings.Join(pythonPath, string(filepath.ListSeparator)))
	}
	return append(env, "CI=1", "PORT="+strconv.Itoa(port), "PWD="+t.Dir()), nil
}

// relocateList points the paths in a variable's value at the scratch tree instead of the checkout. An
// active virtual environment has put such paths in PATH and VIRTUAL_ENV.
func (t *Tree) relocateList(value string) string {
	paths := strings.Split(value, string(filepath.ListSeparator))
	for i, file := range paths {
		if rel, ok := relativeTo(t.root.source.Root, file); ok && exists(filepath.Join(t.Dir(), rel)) {
			paths[i] = filepath.Join(t.Dir(), rel)
		}
	}
	return strings.Join(paths, string(filepath.ListSeparator))
}

// pythonSources returns the folder that holds a Python project's packages. An environment outside the
// checkout, as Poetry and conda make, may have an editable install of the checkout. It cannot be changed,
// but PYTHONPATH takes precedence over it.
func (t *Tree) pythonSources() (string, bool) {
	has := func(name string) bool { return exists(filepath.Join(t.Dir(), name)) }
	switch {
	case !has("pyproject.toml") && !has("setup.py"):
		return "", false
	case has("src") && !has("src/__init__.py"):
		return filepath.Join(t.Dir(), "src"), true
	}
	return t.Dir(), true
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// freePort returns a TCP port that nothing is listening on.
func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
