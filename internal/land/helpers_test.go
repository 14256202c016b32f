package land_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/config"
	"huddle/internal/land"
	"huddle/internal/land/scratch"
	"huddle/internal/repo"
	"huddle/internal/testbed"
)

// files holds contents by path. An empty content deletes the file.
type files = map[string]string

// A project is a repository with main checked out, and a second worktree in which branches are made.
type project struct {
	*testbed.Bed
	t       *testing.T
	root    string
	side    string
	commits int
}

func newProject(t *testing.T, start files) *project {
	t.Helper()
	p := &project{Bed: testbed.New(t), t: t}
	p.Link("grep")
	p.Enter()
	p.root = p.Repo("app", start)
	p.side = filepath.Join(p.Home, "side")
	p.Git(p.root, "worktree", "add", "-q", "--detach", p.side)
	return p
}

// branch makes a branch with one commit on main.
func (p *project) branch(name string, changes files) { p.stack(name, "main", changes) }

// stack makes or extends a branch with one commit on another.
func (p *project) stack(name, parent string, changes files) {
	p.t.Helper()
	p.Git(p.side, "checkout", "-q", "-B", name, parent)
	p.commit(p.side, "Add "+name, changes)
}

// commit commits some files, a minute after the commit before.
func (p *project) commit(dir, message string, changes files) {
	p.t.Helper()
	for path, content := range changes {
		if content == "" {
			p.Git(dir, "rm", "-q", path)
		}
	}
	for path, content := range changes {
		if content != "" {
			p.Write(filepath.Join(dir, path), content)
			p.Git(dir, "add", "-f", path)
		}
	}
	p.commits++
	p.Git(dir, "commit", "-q", "-m", message, fmt.Sprintf("--date=%d +0000", 1700000000+60*p.commits))
}

// request asks to land branches on main. An empty test means that there are no tests.
func (p *project) request(test string, branches ...string) land.Request {
	req := land.Request{Dir: p.root, Target: "main", Test: scratch.Command{Line: test}}
	for _, name := range branches {
		req.Work = append(req.Work, land.Work{Name: name, Commit: name})
	}
	return req
}

func (p *project) try(req land.Request) (land.Report, error) {
	p.t.Helper()
	if req.Test.Line != "" {
		c, _ := repo.Find(p.root)
		home := config.Home(filepath.Join(p.Home, "huddle"))
		tree, err := scratch.Open(p.t.Context(), scratch.Options{Home: home, Checkout: c})
		if err != nil {
			p.t.Fatal(err)
		}
		defer tree.Close()
		req.Scratch = tree
	}
	return land.Run(p.t.Context(), req)
}

// land runs a request, and checks its results. Each is as in "b conflict with a in list.go".
func (p *project) land(req land.Request, want ...string) land.Report {
	p.t.Helper()
	report, err := p.try(req)
	if err != nil {
		p.t.Fatal(err)
	}
	var got []string
	for _, r := range report.Results {
		got = append(got, describe(r))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		p.t.Fatalf("results (-want +got):\n%s", diff)
	}
	if !req.DryRun && req.Target != "" && report.Commit != report.Before {
		p.wantGit(report.Commit+"\n"+report.Tree, "rev-parse", req.Target, req.Target+"^{tree}")
	}
	return report
}

func describe(r land.Result) string {
	text := r.Name + " " + string(r.Outcome)
	add := func(label string, items []string) {
		if len(items) > 0 {
			text += " " + label + " " + strings.Join(items, ",")
		}
	}
	add("with", r.With)
	add("in", r.Files)
	add("combining", r.Combined)
	add("mending", r.Mended)
	if r.Flaky {
		text += " flaky"
	}
	return text
}

// wantGit checks what a git command prints in main's checkout.
func (p *project) wantGit(want string, args ...string) {
	p.t.Helper()
	if got := p.Git(p.root, args...); got != want {
		p.t.Errorf("git %s:\n%s\nwant:\n%s", strings.Join(args, " "), got, want)
	}
}

// wantFiles checks some files of main's checkout.
func (p *project) wantFiles(want files) {
	p.t.Helper()
	for path, content := range want {
		if got, _ := os.ReadFile(filepath.Join(p.root, path)); string(got) != content {
			p.t.Errorf("%s has %q, want %q", path, got, content)
		}
	}
}

func (p *project) wantStatus(want string) {
	p.t.Helper()
	p.wantGit(want, "status", "--porcelain")
}

// once returns a shell command that runs a line the first time only.
func (p *project) once(line string) string {
	return fmt.Sprintf(`if [ ! -e "$HOME/once" ]; then : >"$HOME/once"; %s; fi`, line)
}
