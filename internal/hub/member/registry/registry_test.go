package registry_test

import (
	"path/filepath"
	"sync"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/store"
	"huddle/internal/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (*registry.Registry, *store.Store) {
	t.Helper()
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "huddle.db"))
	check(t, err)
	t.Cleanup(func() { db.Close() })
	r, err := registry.Open(t.Context(), db, registry.Options{})
	check(t, err)
	var running sync.WaitGroup
	running.Go(func() { r.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return r, db
}

func membership(t *testing.T, r *registry.Registry, name, teamName string) *registry.Membership {
	t.Helper()
	_, token, err := r.Create(t.Context(), name, teamName, "")
	check(t, err)
	return r.Find(token)
}

func TestRevokingEndsOnlyTheMembershipsNamed(t *testing.T) {
	t.Parallel()
	r, db := open(t)
	shop, blog, bob := membership(t, r, "ann", "shop"), membership(t, r, "ann", "blog"), membership(t, r, "bob", "shop")
	_, err := r.Revoke(t.Context(), "Ann", "shop")
	if check(t, err); shop.Valid.Err() == nil || blog.Valid.Err() != nil || bob.Valid.Err() != nil {
		t.Errorf(
			"ann's memberships have ended with %v and %v, and bob's with %v; want only the first to",
			shop.Valid.Err(),
			blog.Valid.Err(),
			bob.Valid.Err(),
		)
	}
	_, err = db.RevokeTokens(t.Context(), "bob", "") // as another replica would
	check(t, err)
	testbed.Eventually(t, "bob's membership has ended", func() bool { return bob.Valid.Err() != nil })
}

func TestOpenRequestsAreBounded(t *testing.T) {
	t.Parallel()
	r, _ := open(t)
	ann := membership(t, r, "ann", "shop")
	for range registry.MaxOpen {
		check(t, ann.Enter())
	}
	if err := ann.Enter(); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("one request too many: %v", err)
	}
	check(t, membership(t, r, "ann", "blog").Enter())
	ann.Leave()
	check(t, ann.Enter())
}
