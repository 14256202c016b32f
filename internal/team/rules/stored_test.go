package rules_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// The files in testdata were written by an earlier build, and hold each shape of event and each field of a
// snapshot that it stored in this package's tests. Users have such data, so the files are never regenerated.

func readTestdata(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestStoredEventsAreWrittenAsTheyWereRead(t *testing.T) {
	for line := range strings.Lines(readTestdata(t, "events.jsonl")) {
		var e team.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		written, err := json.Marshal(e)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "the event", string(written)+"\n", line)
	}
}

func TestStoredSnapshotsAreWrittenAsTheyWereRead(t *testing.T) {
	for text := range strings.SplitSeq(strings.TrimSpace(readTestdata(t, "snapshots.txt")), "\n\n") {
		var stored bytes.Buffer
		zw := gzip.NewWriter(&stored)
		if _, err := io.WriteString(zw, text+"\n"); err != nil || zw.Close() != nil {
			t.Fatalf("compress the snapshot: %v", err)
		}
		restored, err := rules.Restore(stored.Bytes(), rules.Options{})
		if err != nil {
			t.Fatal(err)
		}
		zr, err := gzip.NewReader(bytes.NewReader(snapshot(t, restored)))
		if err != nil {
			t.Fatal(err)
		}
		written, err := io.ReadAll(zr)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "the snapshot", string(written), text+"\n")
	}
}
