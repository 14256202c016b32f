package storetest

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
)

func (d Database) tokens(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	want := []store.Token{
		{Name: "Zoe", Team: "shop", Role: "lead", Hash: []byte{0, 1}, Created: Epoch()},
		{Name: "alice", Team: "blog", Hash: []byte{0, 2}, Created: Epoch()},
		{Name: "alice", Team: "shop", Hash: []byte{0, 3}, Created: Epoch()},
	}
	changed := s.TokensChanged()
	for _, token := range want {
		check(t, s.AddToken(t.Context(), token))
	}
	<-changed
	if err := s.AddToken(t.Context(),
		store.Token{Name: "alice", Team: "shop", Hash: []byte{4}}); fault.KindOf(err) != fault.Refused {
		t.Errorf("a second token for a team: %v", err)
	}
	for _, step := range []struct {
		name, team string
		revoked    int
	}{{"nobody", "", 0}, {"alice", "shop", 1}, {"alice", "", 1}} {
		n, err := s.RevokeTokens(t.Context(), step.name, step.team)
		check(t, err)
		want = want[:len(want)-step.revoked]
		got, err := s.Tokens(t.Context())
		check(t, err)
		if diff := cmp.Diff(want, got); diff != "" || n != step.revoked {
			t.Errorf("%+v revoked %d; tokens (-want +got):\n%s", step, n, diff)
		}
	}
}

func (d Database) secrets(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	var values [3][]byte
	for i, name := range []string{"sessions", "other", "sessions"} {
		var err error
		values[i], err = s.Secret(t.Context(), name)
		check(t, err)
	}
	if len(values[0]) != 32 || !bytes.Equal(values[0], values[2]) || bytes.Equal(values[0], values[1]) {
		t.Errorf("secrets = %x; want 32 bytes for each name", values)
	}
}
