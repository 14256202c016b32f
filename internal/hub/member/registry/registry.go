// Package registry keeps the members of a hub: it issues and revokes their tokens,
// recognises them from memory, and holds each to its share of the hub.
package registry

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/store"
	"huddle/internal/team"
)

// An Entry is a member of one team.
type Entry struct {
	member.Identity
	Created time.Time `json:"created"`
}

// Options configure a [Registry]. The zero value is usable.
type Options struct {
	Rate   int          // requests a second for each member; zero means [DefaultRate]
	Logger *slog.Logger // nil means no log

	// OnAdd, if set, is told of each team that has got a new member since [Open], before
	// that member's token works.
	OnAdd func(teamName string)

	// OnOpen, if set, is told of each team that has got its first member since [Open].
	// It is called after OnAdd.
	OnOpen func(teamName string)

	// OnRevoke, if set, is told of each token that has stopped working, whichever
	// replica revoked it. The calls come one at a time.
	OnRevoke func(member.Identity)

	// OnChange, if set, is called before a token is reported as made or revoked here.
	OnChange func(context.Context)
}

// A Registry holds the members of every team. It is safe for concurrent use.
type Registry struct {
	store *store.Store
	opts  Options

	refreshMu   sync.Mutex // held while the memberships are brought up to date
	memberships atomic.Pointer[map[member.TokenHash]*Membership]
	teams       atomic.Pointer[map[string][]string] // the members' names, by team; nil until the first reading
	firstChange <-chan struct{}                     // closed by the first change since [Open]
}

// Open reads the members from a store.
func Open(ctx context.Context, s *store.Store, opts Options) (*Registry, error) {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	r := &Registry{store: s, opts: opts, firstChange: s.TokensChanged()}
	r.memberships.Store(new(map[member.TokenHash]*Membership))
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// Run follows the changes that others make to the store's tokens, until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	var retry <-chan time.Time
	for changed := r.firstChange; ; {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-retry:
		}
		changed = r.store.TokensChanged()
		retry = nil
		if err := r.Refresh(ctx); err != nil && ctx.Err() == nil {
			r.opts.Logger.Warn("cannot read the members' tokens", "error", err)
			retry = time.After(time.Second)
		}
	}
}

// Refresh brings the memberships up to date, and ends those whose tokens have gone.
func (r *Registry) Refresh(ctx context.Context) error {
	r.refreshMu.Lock()
	defer r.refreshMu.Unlock()
	tokens, err := r.store.Tokens(ctx)
	if err != nil {
		return err
	}
	old := *r.memberships.Load()
	memberships := make(map[member.TokenHash]*Membership, len(tokens))
	teams := make(map[string][]string)
	for _, t := range tokens {
		teams[t.Team] = append(teams[t.Team], t.Name)
		var h member.TokenHash
		copy(h[:], t.Hash)
		memberships[h] = old[h]
		if memberships[h] == nil {
			memberships[h] = newMembership(entryOf(t).Identity, r.opts.Rate)
		}
	}
	if before := r.teams.Swap(&teams); before != nil {
		r.announce(*before, teams) // before the new tokens work
	}
	r.memberships.Store(&memberships)
	for h, membership := range old {
		if memberships[h] != nil {
			continue
		}
		membership.revoke()
		if r.opts.OnRevoke != nil {
			r.opts.OnRevoke(membership.Identity)
		}
	}
	return nil
}

// announce calls OnAdd and OnOpen for the teams that have gained members.
func (r *Registry) announce(before, now map[string][]string) {
	for teamName, members := range now {
		isNew := func(name string) bool { return !slices.Contains(before[teamName], name) }
		if r.opts.OnAdd != nil && slices.ContainsFunc(members, isNew) {
			r.opts.OnAdd(teamName)
		}
		if r.opts.OnOpen != nil && len(before[teamName]) == 0 {
			r.opts.OnOpen(teamName)
		}
	}
}

func (r *Registry) changed(ctx context.Context) error {
	if r.opts.OnChange != nil {
		defer r.opts.OnChange(ctx)
	}
	return r.Refresh(ctx)
}

func entryOf(t store.Token) Entry {
	id := member.Identity{Access: member.Member, Name: t.Name, Team: t.Team, Role: t.Role}
	return Entry{Identity: id, Created: t.Created}
}

// Find returns the membership of a token, or nil. A nil registry has none. Only the token's
// hash is looked up, so the time that this takes says nothing of any token.
func (r *Registry) Find(token string) *Membership {
	if r == nil {
		return nil
	}
	return (*r.memberships.Load())[member.HashToken(token)]
}

// HasMembers reports whether a team has any members.
func (r *Registry) HasMembers(teamName string) bool { return len(r.Members(teamName)) > 0 }

// Members returns the names of a team's members. The caller must not change the slice.
func (r *Registry) Members(teamName string) []string { return (*r.teams.Load())[teamName] }

// Create makes a member's token for a team, which works once this returns. Nothing
// can show the token again. The case of the name and the role is ignored.
func (r *Registry) Create(ctx context.Context, name, teamName, role string) (_ Entry, token string, _ error) {
	t := store.Token{
		Name:    strings.ToLower(name),
		Team:    teamName,
		Role:    strings.ToLower(role),
		Created: time.Now().Truncate(time.Millisecond).UTC(),
	}
	for _, err := range []error{team.CheckMember(t.Name), team.CheckName(t.Team), team.CheckRole(team.Name(t.Role))} {
		if err != nil {
			return Entry{}, "", err
		}
	}
	token = config.TokenPrefix + rand.Text()
	sum := member.HashToken(token)
	t.Hash = sum[:]
	if err := r.store.AddToken(ctx, t); err != nil {
		return Entry{}, "", err
	}
	return entryOf(t), token, r.changed(context.WithoutCancel(ctx))
}

// List returns the members of a team or, for "", of all, by name and team.
func (r *Registry) List(ctx context.Context, teamName string) ([]Entry, error) {
	tokens, err := r.store.Tokens(ctx)
	entries := []Entry{}
	for _, t := range tokens {
		if teamName == "" || t.Team == teamName {
			entries = append(entries, entryOf(t))
		}
	}
	return entries, err
}

// Revoke ends a member's token for a team or, for "", for every team, and returns
// what it has ended. Once it has, the tokens' requests have been told to stop.
func (r *Registry) Revoke(ctx context.Context, name, teamName string) ([]Entry, error) {
	entries, err := r.List(ctx, teamName)
	if err != nil {
		return nil, err
	}
	name = strings.ToLower(name)
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Name != name })
	if len(entries) == 0 {
		return nil, fault.New(fault.NotFound, "there is no such token of %s: huddle token list shows them",
			team.Show(name))
	}
	if _, err := r.store.RevokeTokens(ctx, name, teamName); err != nil {
		return nil, err
	}
	return entries, r.changed(context.WithoutCancel(ctx))
}

// Lookup returns a member's membership in a team, or nil. The mark tells its present token
// from any other that it has had, and does not give the token away.
func (r *Registry) Lookup(name, teamName string) (_ *Membership, mark string) {
	for h, membership := range *r.memberships.Load() {
		if membership.Name == name && membership.Team == teamName {
			return membership, hex.EncodeToString(h[:8])
		}
	}
	return nil, ""
}
