package enrol

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/shorten"
	"huddle/internal/team"
)

const (
	joinedDir = "joined"

	// markFile, in a repository's common folder, holds its [Binding.Mark].
	markFile = "huddle-joined"
)

// A Binding ties a repository, with all its worktrees, to a team on another
// machine's hub. It holds a token, so it is never printed or logged.
type Binding struct {
	CommonDir string `json:"common_dir"`
	Checkout  string `json:"checkout"` // the checkout in which huddle join was run

	// Handle is the team's name on this machine, such as "shop@hub.example.com".
	// No two bindings have the same.
	Handle string `json:"handle"`

	// Mark is random, and the repository has a copy. That grants nothing: it keeps
	// another repository that is cloned to the same path from inheriting the binding.
	Mark string `json:"mark"`

	URL    string       `json:"url"`
	CA     string       `json:"ca,omitempty"` // PEM; if set, the only authorities that are trusted
	Token  string       `json:"token"`
	Team   string       `json:"team"` // as the hub names it
	Member string       `json:"member"`
	Share  config.Share `json:"share"` // the most that the user agreed to
}

// SameMembership reports whether two bindings are for the same member of the same team on the same
// hub.
func (b Binding) SameMembership(other Binding) bool {
	return b.URL == other.URL && b.Team == other.Team && b.Member == other.Member
}

// marked reports whether the repository at the binding's path is still the one that joined.
func (b Binding) marked() bool {
	mark, err := os.ReadFile(filepath.Join(b.CommonDir, markFile))
	return err == nil && strings.TrimSpace(string(mark)) == b.Mark
}

// BindingFile returns the file whose change means that a repository has joined or left.
func (l List) BindingFile(commonDir string) string { return l.Home.Entry(joinedDir, commonDir) }

// Binding returns a repository's binding, and whether it has one.
func (l List) Binding(commonDir string) (b Binding, ok bool, err error) {
	if !l.has(joinedDir, commonDir) && exists(filepath.Join(commonDir, markFile)) {
		l.Lookup(commonDir) // if the repository has been moved here, this brings its binding
	}
	err = readEntry(l.BindingFile(commonDir), &b)
	if errors.Is(err, os.ErrNotExist) || err == nil && !b.marked() {
		return Binding{}, false, nil
	}
	return b, err == nil, err
}

// Bindings returns the bindings of the repositories that still exist, or may only have been moved.
// With an error, it still returns those that it could read.
func (l List) Bindings() ([]Binding, error) {
	all, err := entries[Binding](l, joinedDir)
	return slices.DeleteFunc(all, func(b Binding) bool {
		if b.marked() {
			return false
		}
		mayHaveMoved := !exists(b.CommonDir) && l.recentlyMissing(b.CommonDir)
		return !mayHaveMoved
	}), err
}

// Joined returns the binding that has a handle, and whether any has.
func (l List) Joined(handle string) (Binding, bool) {
	all, _ := l.Bindings() // an unreadable binding counts as absent
	if i := slices.IndexFunc(all, func(b Binding) bool { return b.Handle == handle }); i >= 0 {
		return all[i], true
	}
	return Binding{}, false
}

// Bind records a binding, and returns it with its handle and mark. If it replaces a binding for the
// same membership, it keeps that one's handle and mark.
func (l List) Bind(b Binding) (Binding, error) {
	all, _ := l.Bindings() // an unreadable binding counts as absent
	b.Handle = handle(b, all)
	b.Mark = rand.Text()
	for _, old := range all {
		if old.CommonDir == b.CommonDir && old.SameMembership(b) {
			b.Handle = old.Handle
			b.Mark = old.Mark
		}
	}
	data, err := json.Marshal(b)
	if err == nil {
		err = atomicfile.Write(filepath.Join(b.CommonDir, markFile), []byte(b.Mark+"\n"), 0o644)
	}
	if err != nil {
		return Binding{}, err
	}
	return b, l.put(joinedDir, b.CommonDir, data)
}

// handle returns a name for a binding's team that none of the others has.
func handle(b Binding, others []Binding) string {
	stem := b.Team + "@hub"
	if u, err := url.Parse(b.URL); err == nil && team.CheckName(b.Team+"@"+u.Hostname()) == nil {
		stem = b.Team + "@" + u.Hostname()
	}
	stem = shorten.Bytes(stem, team.MaxName-len("-9999"))
	name := stem
	for n := 2; slices.ContainsFunc(others, func(o Binding) bool { return o.Handle == name }); n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	return name
}

// Unbind removes a repository's binding, and with it the token.
func (l List) Unbind(commonDir string) error {
	os.Remove(filepath.Join(commonDir, markFile)) // harmless if it stays, without the binding
	return l.drop(joinedDir, commonDir)
}

// Team returns the name, on this machine, of a checkout's team: the handle of the
// one that it has joined, or else its own. A git config that names another
// repository's handle is refused, since only huddle join may lead to a hub.
func (l List) Team(ctx context.Context, c repo.Checkout) (string, error) {
	if b, ok, err := l.Binding(c.CommonDir); ok || err != nil {
		return b.Handle, err
	}
	name, err := l.OwnTeam(ctx, c)
	if err != nil || !strings.Contains(name, "@") {
		return name, err
	}
	if _, joined := l.Joined(name); joined {
		return "", fault.New(fault.Refused, "this repository's git config names the team %s, "+
			"which it has not joined: run huddle join, or git config --unset huddle.team", name)
	}
	return name, nil
}
