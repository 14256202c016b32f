package radar

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

const (
	localPrefix  = "refs/heads/"
	remotePrefix = "refs/remotes/"
)

// A Trunk is the branch that work lands on. It is zero in a repository that has
// no branch yet.
type Trunk struct {
	Branch string // such as "main"
	Name   string // the reference that is followed: "main", or "origin/main" when that has more
	Commit conflict.Commit
}

// A TrunkChange is a change to a file on the trunk that a checkout lacks.
type TrunkChange struct {
	Trunk   string      // the trunk's name
	Blob    conflict.ID // the file's content on the trunk; empty if it was deleted there
	Commit  conflict.Commit
	Author  string // of Commit, the last to change the file
	Subject string
	Time    time.Time
	Hunks   []conflict.Hunk // all that changed since the checkout forked, bounded
}

// Trunk reports whether the trunk has changed path since the checkout at root
// forked from it, in a way that the checkout does not already have.
func (r *Radar) Trunk(ctx context.Context, root, path string) (TrunkChange, bool, error) {
	change, err := runQuery(ctx, r, func(ctx context.Context) (TrunkChange, error) {
		wt, paths, err := r.prepare(ctx, root, path)
		if err != nil || r.opts.ignoresPath(paths[0]) {
			return TrunkChange{}, err
		}
		if err := r.refreshCommits(ctx, wt); err != nil {
			return TrunkChange{}, err
		}
		r.mu.Lock()
		trunk := r.trunk
		lag, behind, err := r.engine.Behind(ctx, wt.Root, paths[0])
		r.mu.Unlock()
		if !behind {
			return TrunkChange{}, err
		}
		last, err := r.history.LastChange(ctx, trunk.Commit, paths[0])
		if err != nil {
			return TrunkChange{}, err
		}
		return TrunkChange{
			Trunk: trunk.Name, Blob: lag.Version.ID, Hunks: lag.Hunks,
			Commit: last.ID, Author: last.Author, Subject: last.Subject, Time: last.Time,
		}, nil
	})
	return change, change.Commit != "", err
}

// A ref is a local or remote-tracking branch.
type ref struct {
	commit   conflict.Commit
	target   string // the full name of the ref that it stands for, if it is symbolic
	upstream string // the full name of the ref that it tracks, if any
}

// refs are a repository's branches, by full name.
type refs map[string]ref

func readRefs(ctx context.Context, commonDir string) (refs, error) {
	out, err := checkout.Git(ctx, commonDir, "for-each-ref",
		"--format=%(refname) %(objectname) %(symref) %(upstream)", localPrefix, remotePrefix)
	all := refs{}
	for line := range strings.SplitSeq(string(out), "\n") {
		if f := strings.Split(line, " "); len(f) == 4 {
			all[f[0]] = ref{commit: conflict.Commit(f[1]), target: f[2], upstream: f[3]}
		}
	}
	return all, err
}

// counterparts returns the full names of the local and the remote ref that a
// branch's name can mean. Either may not exist.
func (all refs) counterparts(name string) (branch, local, remote string) {
	if _, isLocal := all[localPrefix+name]; !isLocal && all[remotePrefix+name].commit != "" {
		_, branch, _ = strings.Cut(name, "/")
		return branch, "", remotePrefix + name
	}
	local = localPrefix + name
	return name, local, cmp.Or(all[local].upstream, remotePrefix+"origin/"+name)
}

func (all refs) has(name string) bool {
	_, local, remote := all.counterparts(name)
	return all[local].commit != "" || all[remote].commit != ""
}

// findTrunk returns the trunk and its commit as last fetched or pushed, and notes in
// stats the files whose change could alter them.
func (r *Radar) findTrunk(ctx context.Context, stats checkout.FileStats) (Trunk, conflict.Commit, error) {
	watch := func(names ...string) {
		for _, name := range names {
			stats.Check(filepath.Join(r.commonDir, name))
		}
	}
	watch("config", "packed-refs", "reftable", "HEAD", "refs/heads", "refs/remotes/origin")
	all, err := readRefs(ctx, r.commonDir)
	if err != nil {
		return Trunk{}, "", err
	}
	names := []string{
		r.opts.Trunk,
		strings.TrimPrefix(all[remotePrefix+"origin/HEAD"].target, remotePrefix+"origin/"),
		"main", "master", "trunk", "develop",
		repo.Checkout{GitDir: r.commonDir}.Branch(),
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		names = append(names, strings.TrimPrefix(name, localPrefix))
	}
	i := slices.IndexFunc(names, all.has)
	if i < 0 {
		return Trunk{}, "", nil
	}
	if r.opts.Trunk != "" && i > 0 {
		r.opts.Logger.Warn("the trunk that is configured does not exist", "configured", r.opts.Trunk, "using", names[i])
	}

	branch, local, remote := all.counterparts(names[i])
	watch(cmp.Or(local, remote), remote)
	chosen, err := r.newerRef(ctx, all, local, remote)
	name := strings.TrimPrefix(strings.TrimPrefix(chosen, localPrefix), remotePrefix)
	upstream := cmp.Or(all[remote].commit, all[local].commit)
	return Trunk{Branch: branch, Name: name, Commit: all[chosen].commit}, upstream, err
}

// newerRef chooses which of two refs is the trunk. That is the local one if it contains the remote one.
// Otherwise it is the remote one, because that is what everyone must merge with.
func (r *Radar) newerRef(ctx context.Context, all refs, local, remote string) (string, error) {
	switch {
	case all[remote].commit == "":
		return local, nil
	case all[local].commit == "":
		return remote, nil
	}
	bases, err := r.history.Bases(ctx, all[local].commit, all[remote].commit)
	if slices.Contains(bases, all[remote].commit) {
		return local, err
	}
	return remote, err
}
