package radar_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/station/radar"
	"huddle/internal/station/radar/oracle"
	"huddle/internal/testbed"
)

// A world is a repository under test, whose main checkout is on the trunk.
type world struct {
	*testbed.Bed
	t    *testing.T
	main string
	opts radar.Options
}

func newWorld(t *testing.T, files map[string]string) *world {
	t.Helper()
	bed := testbed.New(t)
	bed.Enter()
	return &world{Bed: bed, t: t, main: bed.Repo("app", files)}
}

// numbered returns a text whose lines read "NAME 1" to "NAME n".
func numbered(name string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%s %d\n", name, i+1)
	}
	return text.String()
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) branch(name string) string { return w.Worktree(w.main, name) }

func (w *world) write(root, path, content string) { w.Write(filepath.Join(root, path), content) }

func (w *world) read(root, path string) string {
	content, err := os.ReadFile(filepath.Join(root, path))
	w.must(err)
	return string(content)
}

// edited returns a file's content with a line, counted from 1, replaced.
func (w *world) edited(root, path string, line int, text string) string {
	lines := strings.Split(w.read(root, path), "\n")
	lines[line-1] = text
	return strings.Join(lines, "\n")
}

func (w *world) edit(root, path string, line int, text string) {
	w.write(root, path, w.edited(root, path, line, text))
}

func (w *world) remove(root, path string) { w.must(os.RemoveAll(filepath.Join(root, path))) }

func (w *world) move(root, from, to string) {
	w.must(os.MkdirAll(filepath.Dir(filepath.Join(root, to)), 0o700))
	w.must(os.Rename(filepath.Join(root, from), filepath.Join(root, to)))
}

func (w *world) commit(root, subject string) {
	w.Git(root, "add", "-A")
	w.Git(root, "commit", "-q", "--allow-empty", "-m", subject)
}

// stop runs a git command that must stop half-way.
func (w *world) stop(root string, args ...string) {
	w.t.Helper()
	if w.Command(root, "git", args...).Run() == nil {
		w.t.Fatalf("git %s ran to its end", args)
	}
}

func (w *world) scan() radar.Report {
	w.t.Helper()
	report, err := radar.Scan(w.t.Context(), w.main, w.opts)
	w.must(err)
	return report
}

// follow returns a radar that lasts as long as the test, and its notifications.
func (w *world) follow() (*radar.Radar, <-chan struct{}) {
	w.t.Helper()
	news := make(chan struct{}, 1)
	r, err := radar.Follow(w.t.Context(), filepath.Join(w.main, ".git"), w.opts, func() {
		select {
		case news <- struct{}{}:
		default:
		}
	})
	w.must(err)
	w.t.Cleanup(r.Close)
	return r, news
}

// gitsVerdicts returns the files in which each pair of the report's checkouts
// and trunk conflict according to git, by their two roots in order.
func (w *world) gitsVerdicts(report radar.Report) map[[2]string][]string {
	w.t.Helper()
	roots, commits := []string{conflict.Trunk}, []string{string(report.Trunk.Commit)}
	for _, c := range report.Checkouts {
		commit, err := oracle.Snapshot(w.t.Context(), c.Root)
		w.must(err)
		roots, commits = append(roots, c.Root), append(commits, commit)
	}
	results := map[[2]string][]string{}
	for j := range roots {
		for i := range j {
			files, err := oracle.Merge(w.t.Context(), roots[j], commits[i], commits[j])
			w.must(err)
			results[[2]string{roots[i], roots[j]}] = files
		}
	}
	return results
}

// summary describes each conflict that is not inherited as "FILE: KIND, A and B".
func summary(conflicts []conflict.Conflict) []string {
	var lines []string
	for _, c := range slices.DeleteFunc(slices.Clone(conflicts), func(c conflict.Conflict) bool {
		return c.Inherited
	}) {
		first := c.Sides[0].Name
		if c.Sides[0].Checkout == conflict.Trunk {
			first = "trunk"
		}
		line := fmt.Sprintf("%s: %s, %s and %s", c.File, c.Kind, first, c.Sides[1].Name)
		if c.Generated {
			line += " (generated)"
		}
		lines = append(lines, line)
	}
	return lines
}
