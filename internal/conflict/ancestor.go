package conflict

import "huddle/internal/conflict/merge"

// An ancestor is the state from which two heads are merged. Heads that have
// merged each other have several best common ancestors; as in git, the state is
// then the merge of those, conflict markers and all.
type ancestor struct {
	heads  [2]Commit
	commit Commit          // the first best common ancestor
	others []extraAncestor // the rest
}

// An extraAncestor is a further best common ancestor, with the state from which it is merged with the first.
type extraAncestor struct {
	commit Commit
	base   *ancestor
}

// ancestor returns the state to merge two heads from.
func (r *reader) ancestor(a, b Commit) *ancestor {
	base := &ancestor{heads: [2]Commit{a, b}}
	if a == "" || b == "" || r.err != nil {
		return base
	}
	var commits []Commit
	commits, r.err = r.history.Bases(r.ctx, a, b)
	if len(commits) == 0 {
		return base
	}
	base.commit = commits[0]
	for _, c := range commits[1:] {
		base.others = append(base.others, extraAncestor{c, r.ancestor(base.commit, c)})
	}
	return base
}

// is reports whether the state is exactly that of a commit.
func (a *ancestor) is(c Commit) bool { return a.commit == c && len(a.others) == 0 }

// unrelated reports whether the heads share no history, so that git refuses to
// merge them.
func (a *ancestor) unrelated() bool { return a.commit == "" && a.heads[0] != "" && a.heads[1] != "" }

// baseVersion returns the file that base has at path, if any.
func (r *reader) baseVersion(base *ancestor, path string) Version {
	v := r.version(base.commit, path).AsFile()
	for _, c := range base.others {
		v = r.mergeAncestors(r.baseVersion(c.base, path), r.version(c.commit, path).AsFile(), v)
	}
	return v
}

// mergeAncestors merges two common ancestors' versions of a file. If they cannot be merged by line, the result
// is the version from before either.
func (r *reader) mergeAncestors(base, a, b Version) Version {
	switch {
	case a == b || b == base:
		return a
	case a == base:
		return b
	case r.diff(base, a).opaque || r.diff(base, b).opaque:
		return base
	}
	id := "(" + base.ID + " " + a.ID + " " + b.ID + ")"
	if _, ok := r.contents[id]; !ok {
		original, _ := r.content(base.ID) // all three are available, since neither diff is opaque
		ours, _ := r.content(a.ID)
		theirs, _ := r.content(b.ID)
		r.contents[id] = merge.Merge(original, ours, theirs)
	}
	return Version{ID: id, Mode: a.Mode}
}
