package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/conflict/broken"
	"huddle/internal/layered"
	"huddle/internal/repo"
	"huddle/internal/station/radar/history"
)

// maxRenames is the most that one commit gives, so that a sweeping one does not decide the result.
const maxRenames = 3

// replayRenames counts how many of the repository's renames are found.
func (r *replay) replayRenames(ctx context.Context) error {
	args := []string{
		"log", "--no-merges", "--min-parents=1", fmt.Sprint("-", r.commits), "--format=%x00%H %P", "--patch",
		"--unified=0", "--find-renames", "--no-prefix", "--no-ext-diff", "HEAD", "--",
	}
	for extension := range definitions {
		args = append(args, "*"+extension)
	}
	args = append(args, ":!*vendor/*", ":!*node_modules/*", ":!*dist/*", ":!*.d.ts")
	out, err := repo.Git(ctx, r.dir, args...)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 0))
	for _, entry := range strings.Split(string(out), "\x00")[1:] {
		var commit, parent conflict.Commit
		if _, err := fmt.Sscan(entry[:min(len(entry), 130)], &commit, &parent); err != nil {
			continue // a file's own NUL has split the log here
		}
		renames := renamesIn(entry)
		random.Shuffle(len(renames), func(i, j int) { renames[i], renames[j] = renames[j], renames[i] })
		for _, uses := range renames[:min(len(renames), maxRenames)] {
			if err := r.replayRename(ctx, parent, commit, uses[random.IntN(len(uses))]); err != nil {
				return err
			}
		}
	}
	return nil
}

// An editedHistory has another version of one file, in every commit.
type editedHistory struct {
	*history.Store
	path    string
	content string
}

const editedID conflict.ID = "edited"

// Version implements [conflict.History].
func (h editedHistory) Version(ctx context.Context, c conflict.Commit, path string) (conflict.Version, error) {
	if path == h.path {
		return conflict.Version{ID: editedID, Mode: conflict.Regular}, nil
	}
	return h.Store.Version(ctx, c, path)
}

// Content implements [conflict.History].
func (h editedHistory) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	if id == editedID {
		return []byte(h.content), true, nil
	}
	return h.Store.Content(ctx, id)
}

// replayRename compares a commit with work that adds one of the uses which the commit has updated.
func (r *replay) replayRename(ctx context.Context, parent, commit conflict.Commit, use wordChange) error {
	definer, err := r.workBetween(ctx, "definer", parent, commit)
	if err != nil {
		return err
	}
	_, defining, err := r.read(ctx, parent, use.definition.path)
	if err != nil {
		return err
	}
	version, lines, err := r.read(ctx, parent, use.path)
	if err != nil || isLocal(defining, use.definition.line) || inLongString(lines, use.line) {
		return err
	}
	name := regexp.MustCompile(`\b` + regexp.QuoteMeta(use.from) + `\b`)
	lines[use.line-1] = name.ReplaceAllLiteralString(lines[use.line-1], "somethingElse")
	base := editedHistory{Store: r.store, path: use.path, content: strings.Join(lines, "\n")}
	user := &conflict.Work{Checkout: "user", Head: parent, Fork: parent}
	user.Files = layered.Of(map[string]conflict.File{use.path: {Version: version}})

	breaks := broken.NewFinder(base).Find(ctx, []conflict.HeldWork{definer, {Work: user}}, twoCheckouts)
	i := slices.IndexFunc(breaks, func(c conflict.Conflict) bool { return trimMark(c.Definition.Name) == use.from })
	r.score.renames++
	switch {
	case i >= 0:
		r.score.found++
		if trimMark(breaks[i].Definition.NewName) == use.to {
			r.score.named++
		}
	case r.verbose:
		log.Printf("missed %.10s: %s to %s in %s, at %s:%d %q", commit, use.from, use.to, use.definition.path, use.path,
			use.line, strings.TrimSpace(use.text))
	}
	return nil
}

// trimMark removes the punctuation that a name can have, as in Ruby's "empty?".
func trimMark(name string) string { return strings.Trim(name, "?!#$") }

// read returns a commit's version of a file, and its lines.
func (r *replay) read(ctx context.Context, c conflict.Commit, file string) (conflict.Version, []string, error) {
	version, err := r.store.Version(ctx, c, file)
	if err != nil {
		return version, nil, err
	}
	content, _, err := r.store.Content(ctx, version.ID)
	return version, strings.Split(string(content), "\n"), err
}

// startsFunction matches a line whose more indented lines are the body of a function.
var startsFunction = regexp.MustCompile(`^\s*(?:pub |async |export )*(?:def|fn|function) `)

// isLocal reports whether a line, counted from 1, is directly within a function.
func isLocal(lines []string, line int) bool {
	indent := func(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }
	for _, text := range slices.Backward(lines[:line]) {
		endsParameters := strings.HasPrefix(strings.TrimSpace(text), ")")
		if !isBlank(text) && !endsParameters && indent(text) < indent(lines[line-1]) {
			return startsFunction.MatchString(text)
		}
	}
	return false
}

// inLongString reports whether a line, counted from 1, is between triple quotes.
func inLongString(lines []string, line int) bool {
	return strings.Count(strings.Join(lines[:line-1], "\n"), `"""`)%2 == 1
}
