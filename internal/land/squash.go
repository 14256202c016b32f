package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/station/radar/history"
)

// withEarlierSquashes returns a commit that has the target's tree, and descends from the target and from every
// commit of the pieces that an earlier landing has squashed into it.
//
// Git does not know that the target has those commits. So work that builds on them would conflict with its own
// earlier lines, or have both versions of those lines combined.
func (l *lander) withEarlierSquashes(ctx context.Context, target commit, pieces []*piece) (commit, error) {
	var squashed []string
	for _, p := range pieces {
		squashed = append(squashed, p.squashed...)
	}
	slices.Sort(squashed)
	squashed = slices.Compact(squashed)
	if len(squashed) == 0 {
		return target, nil
	}
	return l.git.trialCommit(ctx, target.tree, append([]string{target.id}, squashed...)...)
}

// A logEntry is one of the commits of a piece of work.
type logEntry struct{ name, email, subject, message string }

// squash writes a step as one commit on parent, by the author of the work's first commit.
func (c committer) squash(ctx context.Context, s step, parent string) (string, error) {
	entries, err := c.git.log(ctx, s.base.id, s.piece.tip.id)
	if err != nil {
		return "", err
	}
	args := []string{"interpret-trailers", "--no-divider", "--if-exists=addIfDifferent"}
	for i, e := range entries {
		if i == 0 {
			c.git = c.git.withEnv("GIT_AUTHOR_NAME="+e.name, "GIT_AUTHOR_EMAIL="+e.email)
		} else if e.email != entries[0].email {
			args = append(args, fmt.Sprintf("--trailer=Co-authored-by: %s <%s>", e.name, e.email))
		}
	}
	args = append(args, "--trailer="+history.SquashTrailer+": "+s.piece.tip.id)
	message := strings.TrimSpace(cmp.Or(s.piece.Message, squashMessage(s.Name, entries)))
	if message, err = c.git.feed(ctx, message+"\n", args...); err != nil {
		return "", err
	}
	return c.commit(ctx, s, message, parent)
}

// log returns the commits between two others, oldest first and without merges.
func (g *git) log(ctx context.Context, from, to string) ([]logEntry, error) {
	items, err := g.list(ctx, "log", "--reverse", "--no-merges", "--no-show-signature", "-z",
		"--format=%an%n%ae%n%s%n%B", to, "^"+from, "--")
	var entries []logEntry
	for _, item := range items {
		if f := strings.SplitN(item, "\n", 4); len(f) == 4 {
			entries = append(entries, logEntry{name: f[0], email: f[1], subject: f[2], message: f[3]})
		}
	}
	return entries, err
}

// squashMessage keeps the messages of some commits, under the subject of the first.
func squashMessage(branch string, entries []logEntry) string {
	switch len(entries) {
	case 0: // all its changes are in merge commits
		return "Squash branch '" + branch + "'"
	case 1:
		return entries[0].message
	}
	paragraphs := []string{entries[0].subject, "Branch '" + branch + "' had these commits:"}
	for _, e := range entries {
		paragraphs = append(paragraphs, "* "+strings.TrimSpace(e.message))
	}
	return strings.Join(paragraphs, "\n\n")
}
