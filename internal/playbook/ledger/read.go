package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/repo"
)

// A Record is one commit that changed the files.
type Record struct {
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	By      string    `json:"by"`
	Subject string    `json:"subject"`
	ByHand  bool      `json:"by_hand,omitempty"` // it was not made by a ledger
	Files   []string  `json:"files"`
}

// Log returns up to limit commits that changed files which match the globs, the
// latest first. A limit of 0 means all.
func (l *Ledger) Log(ctx context.Context, limit int, globs ...string) ([]Record, error) {
	records := []Record{}
	if l.resolve(ctx, "HEAD") == "" {
		return records, nil
	}
	args := []string{
		"-c", "core.quotePath=false", "log", "--no-merges", "--full-history",
		"--no-show-signature", "--no-follow", "--name-only", "--relative",
		"--format=%x00%H%x00%at%x00%an%x00%s%x00%(trailers:key=" + trailer + ")%x00",
	}
	if limit > 0 {
		args = append(args, "-n", strconv.Itoa(limit))
	}
	args = append(args, "--")
	for _, glob := range globs {
		args = append(args, ":(glob)"+glob)
	}
	out, err := repo.Git(ctx, l.dir, args...)
	if err != nil {
		return nil, err
	}
	const fieldsPerCommit = 6 // the five of the format, and the files
	for f := range slices.Chunk(strings.Split(string(out), "\x00")[1:], fieldsPerCommit) {
		seconds, _ := strconv.ParseInt(f[1], 10, 64) // git wrote it
		records = append(records, Record{
			Commit:  f[0],
			Time:    time.Unix(seconds, 0),
			By:      f[2],
			Subject: f[3],
			ByHand:  f[4] == "",
			Files:   strings.Split(strings.TrimSpace(f[5]), "\n"),
		})
	}
	return records, nil
}

// Files returns, in order, those of the folder's files that keep wants, whether
// committed or not. Files that git ignores are left out.
func (l *Ledger) Files(ctx context.Context, keep func(file string) bool) ([]string, error) {
	out, err := repo.Git(ctx, l.dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	files := slices.DeleteFunc(strings.Split(string(out), "\x00"), func(file string) bool {
		if file == "" || !keep(file) {
			return true
		}
		_, err := os.Lstat(filepath.Join(l.dir, file))
		return errors.Is(err, fs.ErrNotExist)
	})
	slices.Sort(files)
	return slices.Compact(files), err
}

// Digest returns a hash of the names and contents of [Ledger.Files].
func (l *Ledger) Digest(ctx context.Context, keep func(file string) bool) (string, error) {
	files, err := l.Files(ctx, keep)
	if err != nil {
		return "", err
	}
	all := sha256.New()
	for _, file := range files {
		sum, err := hashFile(ctx, filepath.Join(l.dir, file))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(all, "%q %s\n", file, sum)
	}
	return hex.EncodeToString(all.Sum(nil)), nil
}

// hashFile returns a hash of a file's contents or of a nested repository's files. For a link that does
// not lead to a file, it returns the link's target.
func hashFile(ctx context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		if target, err := os.Readlink(path); err == nil {
			return target, nil
		}
		if err != nil || !info.IsDir() {
			return "", err
		}
		nested, err := Open(path, false) // git lists a folder only if it is a repository
		if err != nil || nested.checkout.Root != nested.dir {
			return "", err
		}
		return nested.Digest(ctx, func(string) bool { return true })
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)), err
}
