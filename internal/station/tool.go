package station

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// slowFile is the size above which merging a file may outlast a hook's usual deadline.
const slowFile = 4 << 20

// editsSlowFile reports whether the event is before or after an edit to such a file.
func (req *HookRequest) editsSlowFile() bool {
	return slices.ContainsFunc(req.Files, func(f File) bool {
		if f.Edit == nil {
			return false
		}
		info, err := os.Lstat(f.abs())
		return err == nil && info.Size() > slowFile
	})
}

func (f File) abs() string { return filepath.Join(f.Root, filepath.FromSlash(f.Path)) }

func (f File) touch() team.Touch {
	action := "edit"
	switch {
	case f.Edit == nil:
		action = "read"
	case f.Edit.Delete:
		action = "delete"
	}
	return team.Touch{Action: action, Target: target.Target(f.Path), Checkout: f.Root}
}

// respell gives the event's files the names by which git knows them.
func (t *turn) respell(ctx context.Context) {
	s := t.repository.current.Load()
	for i, f := range t.Files {
		t.Files[i].Path = s.radar.GitName(ctx, s.spelling, f.Root, f.Path)
	}
}

// followed returns the event's edits or reads, less the files that git ignores or
// cannot say that it does not.
func (t *turn) followed(ctx context.Context, edits bool) []File {
	var files []File
	for _, f := range t.Files {
		if (f.Edit != nil) != edits || len(files) == team.MaxTargets/2 {
			continue
		}
		if ignored, err := t.repository.radar().Ignored(ctx, f.Root, f.Path); !ignored && err == nil {
			files = append(files, f)
		}
	}
	return files
}

// beforeTool reports the edits that are about to be made, since some have no
// event afterwards, with the conflicts that they would create and the files that
// have changed since they were read.
func (t *turn) beforeTool(ctx context.Context) {
	gitCtx, cancel := context.WithTimeout(ctx, t.Patience)
	defer cancel()
	t.respell(gitCtx)
	edits := t.followed(gitCtx, true)
	if len(edits) == 0 && !t.Event.Shell {
		return
	}
	t.withParent(func(rs *readings) {
		if rs.command.began.IsZero() { // otherwise its own command may be at work
			rs.check()
		}
	})
	t.announce(gitCtx, edits)
	if len(t.call.Attempts) > 0 {
		_ = t.repository.report(ctx, false) // the hub holds nothing before its first survey
	}
}

// announce adds to the call a tool call that is about to run.
func (t *turn) announce(ctx context.Context, edits []File) {
	c := t.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reads.check()
	if c.reads.command = (command{}); t.Event.Shell {
		c.reads.command = command{time.Now(), t.contested()}
	}
	if len(edits) == 0 {
		return
	}
	if c.announced == nil || len(c.announced) > team.MaxTargets {
		c.announced = make(map[string]bool)
	}
	for _, f := range edits {
		c.announced[f.abs()], t.call.Touches = true, append(t.call.Touches, f.touch())
		if content, known := f.predict(); known {
			c.reads.expect(f, content)
			t.try(ctx, f, content)
		}
	}
	t.call.Stale = c.reads.stale(ctx, t.repository.radar(), edits)
}

// withParent calls f with the readings of a subagent's parent, to which all that
// the subagent does is its own doing. For any other agent it does nothing.
func (t *turn) withParent(f func(*readings)) {
	if t.Event.Subagent == "" {
		return
	}
	s, e := t.repository.station, t.Event
	e.Subagent = ""
	s.mu.Lock()
	parent := s.conversations[conversationKey(&e, t.Checkout.CommonDir)]
	s.mu.Unlock()
	if parent != nil {
		parent.mu.Lock()
		defer parent.mu.Unlock()
		f(&parent.reads)
	}
}

// predict returns what an edit will leave in its file, and whether that can be told.
func (f File) predict() (content []byte, known bool) {
	old, ok := readFile(f.abs(), checkout.MaxContent)
	if !ok {
		return nil, false
	}
	return f.Edit.Apply(old)
}

// try adds to the call the conflicts that would come of leaving content in a file,
// or of deleting it if content is nil.
func (t *turn) try(ctx context.Context, f File, content []byte) {
	s := t.repository.current.Load()
	if !t.Event.Holds || s.config.OnConflict == config.Warn {
		return
	}
	created, _ := s.radar.Try(ctx, f.Root, f.Path, content, content == nil) // in doubt, the edit goes ahead
	for _, c := range created {
		t.call.Attempts = append(t.call.Attempts, s.sharing.attempt(ctx, c, f, content))
	}
}

// warnings stands in for a hub that is out of reach, as far as this clone's own checkouts
// go: the others' work may be long out of date.
func (t *turn) warnings() (lines []string) {
	const most = 3
	for _, at := range t.call.Attempts {
		sides := at.Conflict.Sides
		own := !radar.IsRemote(sides[0].Checkout) && !radar.IsRemote(sides[1].Checkout)
		quiet := t.repository.pausedAt(sides[0].Checkout) || t.repository.pausedAt(sides[1].Checkout)
		if line := at.Warning(); line != "" && own && !quiet && len(lines) < most {
			lines = append(lines, line)
		}
	}
	return lines
}

// readFile returns the content of a regular file, or nil if there is no file. It
// reports false for anything else, and for a file that is too large.
func readFile(path string, limit int64) ([]byte, bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, os.IsNotExist(err)
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, false
	}
	data, err := os.ReadFile(path)
	return data, err == nil
}

// withdraw forgets the edits of a call that has been held.
func (t *turn) withdraw() {
	t.conversation.mu.Lock()
	defer t.conversation.mu.Unlock()
	t.conversation.reads.command = command{}
	for _, f := range t.Files {
		delete(t.conversation.announced, f.abs())
	}
}

// afterTool reports what was read and any edit not yet reported, and has the
// radar look at the result, so that a conflict is told in this very call.
func (t *turn) afterTool(ctx context.Context) {
	gitCtx, cancel := context.WithTimeout(ctx, t.Patience)
	defer cancel()
	t.respell(gitCtx)
	edits, reads := t.followed(gitCtx, true), t.followed(gitCtx, false)
	ran := t.recall(gitCtx, edits, reads)
	if len(edits) > 0 || t.Event.Shell {
		t.withParent(func(rs *readings) { rs.adopt() })
	}

	r := t.repository
	for len(edits) > 0 {
		root, paths := edits[0].Root, []string(nil)
		edits = slices.DeleteFunc(edits, func(f File) bool {
			if f.Root == root {
				paths = append(paths, f.Path)
			}
			return f.Root == root
		})
		_ = r.radar().Look(gitCtx, root, paths...) // the radar logs what it cannot read
	}
	if t.Event.Shell {
		t.afterShell(gitCtx, ran)
	}
	_ = r.report(ctx, false) // it has been logged
}

// contested reports whether the agent's checkout has a conflict that is spoken of.
func (t *turn) contested() bool {
	return slices.ContainsFunc(t.repository.radar().Report().Conflicts, func(c conflict.Conflict) bool {
		return !c.Inherited && !c.Generated && (c.Sides[0].Checkout == t.Checkout.Root || c.Sides[1].Checkout == t.Checkout.Root)
	})
}

// recall brings the conversation's memory up to date with a finished tool call,
// and returns the shell command that it was, if it was one.
func (t *turn) recall(ctx context.Context, edits, reads []File) (ran command) {
	c := t.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range edits {
		if !c.announced[f.abs()] {
			t.call.Touches = append(t.call.Touches, f.touch())
		}
		delete(c.announced, f.abs())
		c.reads.edited(f)
	}
	if t.Event.Shell {
		t.call.Stale = c.reads.adopt()
		ran, c.reads.command = c.reads.command, command{}
	}
	for _, f := range reads {
		if c.reads.read(ctx, t.repository.radar(), f) {
			t.call.Touches = append(t.call.Touches, f.touch())
		}
	}
	return ran
}
