package radar_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"huddle/internal/conflict"
	"huddle/internal/station/radar"
	"huddle/internal/station/radar/oracle"
)

var seeds = flag.Uint64("seeds", 12, "how many random histories TestRandomWork tries")

// TestRandomWork grows a random history with work on it, telling a radar of each
// edit as a hook would. Its report must be that of a fresh scan, and git's.
func TestRandomWork(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			files := map[string]string{}
			for i := range 12 {
				name := fmt.Sprintf("d%d/f%d", i%4, i)
				files[name] = numbered(name, 16)
			}
			rw := generator{world: newWorld(t, files), rng: rand.New(rand.NewPCG(seed, 0))}
			roots := rw.grow()
			r, err := radar.Unmonitored(t.Context(), filepath.Join(rw.main, ".git"))
			rw.must(err)
			defer r.Close()
			for range 16 {
				root := roots[rw.rng.IntN(len(roots))]
				rw.must(r.Look(t.Context(), root, rw.change(root)...))
			}

			report := rw.scan()
			anyTime := cmpopts.IgnoreFields(conflict.Side{}, "Changed")
			if diff := cmp.Diff(report.Conflicts, r.Report().Conflicts, anyTime); diff != "" {
				t.Errorf("conflicts (-scanned +followed):\n%s", diff)
			}
			if diff := cmp.Diff(report.Shared, r.Report().Shared); diff != "" {
				t.Errorf("shared files (-scanned +followed):\n%s", diff)
			}
			rw.compare(report)
		})
	}
}

// A generator makes random work.
type generator struct {
	*world
	rng    *rand.Rand
	serial int
	log    []string
}

// grow makes worktrees on different commits of the trunk and of each other.
func (rw *generator) grow() []string {
	roots := []string{rw.main}
	for i := range 3 {
		from := rw.main
		if rw.rng.IntN(3) == 0 {
			from = roots[rw.rng.IntN(len(roots))]
		}
		root := fmt.Sprintf("%s-%d", rw.main, i)
		rw.Git(from, "worktree", "add", "-q", "-b", fmt.Sprint("b", i), root)
		rw.log = append(rw.log, filepath.Base(root)+" from "+filepath.Base(from))
		roots = append(roots, root)
		for _, root := range []string{root, rw.main} {
			if rw.rng.IntN(3) > 0 {
				rw.change(root)
				rw.change(root)
				rw.commit(root, "Work")
				rw.log = append(rw.log, filepath.Base(root)+" commits")
			}
		}
	}
	return roots
}

// change makes one change, and returns the paths that it touched.
func (rw *generator) change(root string) (paths []string) {
	var files []string
	rw.must(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && name != ".git" {
			files = append(files, name)
		}
		return err
	}))
	rw.serial++
	file, unique := files[rw.rng.IntN(len(files))], fmt.Sprint("new ", rw.serial)
	fresh := fmt.Sprintf("d%d/n%d", rw.rng.IntN(4), rw.rng.IntN(2))
	_, err := os.Lstat(filepath.Join(root, fresh))
	free, action := os.IsNotExist(err), "edits"
	switch roll := rw.rng.IntN(40); {
	case roll < 3:
		action, paths = "deletes", []string{file}
		rw.remove(root, file)
	case roll < 6 && free:
		action, paths = "adds", []string{fresh}
		rw.write(root, fresh, numbered(unique, 16))
	case roll < 7 && free:
		action, paths = "adds", []string{fresh + "/inner"}
		rw.write(root, paths[0], numbered(unique, 16))
	case roll < 11:
		action, paths = "moves", []string{file, path.Join(path.Dir(file), fmt.Sprint("m", rw.serial))}
		rw.move(root, file, paths[1])
	case roll < 12:
		action, paths = "moves", []string{file[:2], fmt.Sprint("e", rw.serial%10)}
		if _, err := os.Lstat(filepath.Join(root, paths[1])); err != nil {
			rw.move(root, paths[0], paths[1])
		}
	case roll < 13:
		action, paths = "makes executable", []string{file}
		rw.must(os.Chmod(filepath.Join(root, file), 0o700))
	default:
		paths = []string{file}
		lines := slices.Collect(strings.Lines(rw.read(root, file)))
		at := rw.rng.IntN(len(lines))
		rw.write(
			root,
			file,
			strings.Join(slices.Replace(lines, at, min(len(lines), at+rw.rng.IntN(3)), unique+"\n"), ""),
		)
	}
	rw.log = append(rw.log, fmt.Sprint(filepath.Base(root), " ", action, " ", paths))
	return paths
}

// compare holds a report against git, but for work that the trunk has had too,
// which the radar does not count.
func (rw *generator) compare(report radar.Report) {
	landed := map[string][]string{}
	for _, c := range report.Checkouts {
		fork := rw.Git(c.Root, "merge-base", "HEAD", "main")
		own := strings.Fields(rw.Git(c.Root, "diff", "--name-only", "--no-renames", fork))
		landed[c.Root] = slices.DeleteFunc(own, func(file string) bool { return slices.Contains(c.Changed, file) })
	}
	for pair, want := range rw.gitsVerdicts(report) {
		got := oracle.Files(report.Conflicts, pair[0], pair[1])
		if !slices.Equal(got, want) && len(landed[pair[0]])+len(landed[pair[1]]) == 0 {
			rw.t.Errorf("%s and %s conflict in %q; git says %q. History:\n%s",
				filepath.Base(pair[0]), filepath.Base(pair[1]), got, want, strings.Join(rw.log, "\n"))
		}
	}
}
