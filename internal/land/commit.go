package land

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// writeCommits makes the commits that the target is to have, from the trees of a plan, and notes them in the
// report. Unlike trial merges, they have the person's identity, a full message, and a signature if git is set
// to sign.
func (l *lander) writeCommits(ctx context.Context, steps []step, report *Report) error {
	c, err := l.newCommitter(ctx)
	if err != nil {
		return err
	}
	for i, s := range steps {
		if s.Outcome != Landed {
			continue
		}
		switch {
		case s.merged == s.base: // earlier work has brought it in, so it needs no commit
		case l.Squash:
			report.Commit, err = c.squash(ctx, s, report.Commit)
		case s.merged == s.piece.tip: // a fast-forward
			report.Commit = s.merged.id
		default:
			message := cmp.Or(s.piece.Message, "Merge branch '"+s.Name+"'")
			report.Commit, err = c.commit(ctx, s, message, report.Commit, s.piece.tip.id)
		}
		if err != nil {
			return fmt.Errorf("commit %s: %w", s.Name, err)
		}
		report.Results[i].LandedAs = report.Commit
	}
	return nil
}

// A committer writes commits as git is set up to.
type committer struct {
	git  *git
	sign bool
}

func (l *lander) newCommitter(ctx context.Context) (committer, error) {
	c := committer{git: l.git}
	if _, err := l.git.run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil { // git does not know who the person is
		c.git = l.git.withEnv(huddleIdentity()...)
	}
	sign, err := l.git.run(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	c.sign = sign == "true"
	return c, err
}

// commit writes the tree of a step, with a message to which it adds what was combined.
func (c committer) commit(ctx context.Context, s step, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", s.merged.tree}
	if c.sign {
		args = append(args, "--gpg-sign")
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return c.git.feed(ctx, withNotes(message, s), args...)
}

// withNotes returns a message that says, below its subject, what Huddle did to the work. The rest of the
// message stays last, since it may end with trailers.
func withNotes(message string, s step) string {
	subject, body, _ := strings.Cut(strings.TrimSpace(message), "\n\n")
	paragraphs := []string{subject}
	if len(s.Combined) > 0 {
		paragraphs = append(paragraphs, "Huddle combined both sides' changes in:\n\t"+strings.Join(s.Combined, "\n\t"))
	}
	if len(s.Mended) > 0 {
		paragraphs = append(paragraphs, "A resolving agent changed:\n\t"+strings.Join(s.Mended, "\n\t"))
	}
	if body != "" {
		paragraphs = append(paragraphs, body)
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}
