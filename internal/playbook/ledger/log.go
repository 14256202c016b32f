package ledger

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/playbook/rules"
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

// Log returns up to limit commits that changed the playbook's files, the latest first.
// A limit of 0 means all.
func (l *Ledger) Log(ctx context.Context, limit int) ([]Record, error) {
	records := []Record{}
	at, err := l.locate(ctx)
	if err != nil {
		return nil, err
	}
	tip, err := at.git.Resolve(ctx, at.ref)
	if err != nil || tip == "" {
		return records, err
	}
	args := []string{
		"-c", "core.quotePath=false", "log", "--no-merges", "--full-history",
		"--no-show-signature", "--no-follow", "--name-only",
		"--format=%x00%H%x00%at%x00%an%x00%s%x00%(trailers:key=" + trailer + ")%x00",
	}
	if limit > 0 {
		args = append(args, "-n", strconv.Itoa(limit))
	}
	if l.folder != "." {
		args = append(args, "--relative="+l.folder)
	}
	args = append(args, tip, "--")
	for _, glob := range rules.OwnedGlobs() {
		args = append(args, ":(glob)"+l.Path(glob))
	}
	out, err := repo.Git(ctx, l.git.Root, args...)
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
