package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"huddle/internal/proc"
	"huddle/internal/testbed/hubtest"
	"huddle/internal/testbed/huddletest"
)

// unpackFixture returns a machine with the files that one machine of an archive in
// testdata/stored had. The README there describes the archives.
func unpackFixture(t *testing.T, archive, machine, hubAddr string) *huddletest.Machine {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "stored", archive))
	check(t, err)
	m := huddletest.New(t)
	self, _ := proc.Find(os.Getpid())
	text := strings.NewReplacer("/tmp/huddle-fixture/"+machine, m.Home, "{hub address}", hubAddr,
		"{client process}", self.ID()).Replace(shiftToNow(t, string(data)))
	text = replaceMatches(text, `\{hash:(.*?)\}`, func(key string) string {
		return fmt.Sprintf("%.12x", sha256.Sum256([]byte(key)))
	})
	text = replaceMatches(text, `(?s)\{gzip:(.*?):gzip\}`, func(snapshot string) string {
		return gzipBlob(t, snapshot)
	})

	header := regexp.MustCompile(`(?m)^-- (.*) --\n`)
	contents := header.Split(text, -1)[1:]
	for i, match := range header.FindAllStringSubmatch(text, -1) {
		name, own := strings.CutPrefix(match[1], machine+"/")
		if !own {
			continue
		}
		path := filepath.Join(m.Home, name)
		if db, isDump := strings.CutSuffix(path, ".sql"); isDump {
			hubtest.Exec(t, db, contents[i])
		} else {
			m.Write(path, strings.TrimSuffix(contents[i], "{no newline}\n"))
		}
	}
	return m
}

// shiftToNow moves the times in an archive, as if it had been made this second.
func shiftToNow(t *testing.T, archive string) string {
	t.Helper()
	firstLine, _, _ := strings.Cut(archive, "\n")
	made, err := time.Parse(time.RFC3339, firstLine)
	check(t, err)
	shift := time.Since(made).Truncate(time.Second) - time.Second
	const layout = "2006-01-02T15:04:05"
	archive = replaceMatches(archive, `(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)`, func(text string) string {
		at, err := time.Parse(layout, text)
		check(t, err)
		if at.IsZero() {
			return text
		}
		return at.Add(shift).Format(layout)
	})
	// A Unix time starts with ten digits of seconds, whatever its unit.
	return replaceMatches(archive, `\b(\d{10}(?:\d{3}){0,3})\b`, func(text string) string {
		seconds, err := strconv.ParseInt(text[:10], 10, 64)
		check(t, err)
		at := time.Unix(seconds, 0)
		if at.Sub(made).Abs() > 24*time.Hour {
			return text
		}
		return fmt.Sprint(at.Add(shift).Unix(), text[10:])
	})
}

// replaceMatches replaces each match of a pattern with what f makes of its first group.
func replaceMatches(text, pattern string, f func(group string) string) string {
	re := regexp.MustCompile(pattern)
	return re.ReplaceAllStringFunc(text, func(match string) string { return f(re.FindStringSubmatch(match)[1]) })
}

func gzipBlob(t *testing.T, text string) string {
	t.Helper()
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(text))
	check(t, err)
	check(t, w.Close())
	return fmt.Sprintf("X'%X'", zipped.Bytes())
}

// unpackOwner returns the owner's machine of an archive, and the root of its enrolled repository.
func unpackOwner(t *testing.T, archive string) (m *huddletest.Machine, root string) {
	t.Helper()
	m = unpackFixture(t, archive, "owner", "")
	m.Repo("playbook", nil)
	root = m.Repo("shop", nil)
	m.Worktree(root, "paused")

	// Git adds a worktree only in an empty folder. This one branched before tax.txt changed.
	check(t, os.RemoveAll(root+"-feature"))
	feature := m.Worktree(root, "feature")
	m.Write(filepath.Join(feature, "tax.txt"), "bob's tax\n")
	m.Write(filepath.Join(root, "tax.txt"), "newer tax\n")
	m.Git(root, "commit", "-qam", "Change the tax")
	return m, root
}
