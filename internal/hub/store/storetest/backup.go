package storetest

import (
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/team/target"
)

// populate gives a store two teams, each with a snapshot, later events, a task and a
// token; and a task of no team.
func populate(t *testing.T, s *store.Store) (writers []*Writer) {
	t.Helper()
	for _, name := range []string{"blog", "shop"} {
		w := NewWriter(t, s, name)
		w.Work(target.Target(name + ".go"))
		w.Save()
		w.Work("later.go")
		w.Commit()
		rec := Record("task-"+name, name, bridge.Completed)
		rec.Task.Dir = "/home/zoë"
		rec.Token = "token\x00\xff"
		save(t, s, rec)
		check(t, s.AddToken(t.Context(),
			store.Token{Name: "alice", Team: name, Role: "lead", Hash: []byte(name), Created: Epoch()}))
		writers = append(writers, w)
	}
	save(t, s, Record("task-none", "", bridge.Completed))
	return writers
}

func backUp(t *testing.T, s *store.Store, only string) []byte {
	t.Helper()
	var file bytes.Buffer
	check(t, s.Backup(t.Context(), &file, only))
	return file.Bytes()
}

func unpack(t *testing.T, file []byte) string {
	t.Helper()
	zr, err := gzip.NewReader(bytes.NewReader(file))
	check(t, err)
	text, err := io.ReadAll(zr)
	check(t, err)
	return string(text)
}

// rowsOf returns all that a store holds of a team, or of all.
func rowsOf(t *testing.T, s *store.Store, only string) []string {
	t.Helper()
	return strings.Split(unpack(t, backUp(t, s, only)), "\n")[1:]
}

func restore(t *testing.T, s *store.Store, file []byte, only string, replace bool) error {
	t.Helper()
	r, err := s.PrepareRestore(t.Context(), bytes.NewReader(file), only, replace)
	if err != nil {
		return err
	}
	for _, name := range r.Led() {
		lead(t, s, name)
	}
	return s.Restore(t.Context(), r)
}

func (d Database) backup(t *testing.T) {
	t.Parallel()
	Move(t, d, d)
}

// Move checks that a backup takes everything from one kind of database to another.
func Move(t *testing.T, from, to Database) {
	t.Helper()
	source := Open(t, from.New(t))
	copied := Open(t, to.New(t))
	writers := populate(t, source)
	file := backUp(t, source, "")
	contents, err := store.Inspect(bytes.NewReader(file), "")
	check(t, err)
	if diff := cmp.Diff(store.Contents{
		Teams: []string{"blog", "shop"}, Events: 2 * len(writers[0].Events), Tasks: 3,
		Tokens: 2,
	}, contents); diff != "" {
		t.Errorf("contents (-want +got):\n%s", diff)
	}
	check(t, restore(t, copied, file, "", false))
	if diff := cmp.Diff(rowsOf(t, source, ""), rowsOf(t, copied, "")); diff != "" {
		t.Errorf("rows (-source +restored):\n%s", diff)
	}
	if _, token, err := copied.Context(t.Context(), bridge.ContextKey{Peer: "none", ID: "talk"}); token != "" ||
		err != nil {
		t.Errorf("another peer's context has the token %q, %v", token, err)
	}
	if rec, _, err := copied.Task(t.Context(), "task-shop"); rec.Token != "token\x00\xff" || err != nil {
		t.Errorf("the task's token = %q, %v", rec.Token, err)
	}
	for _, w := range writers {
		w.Use(copied)
		w.Work("after.go")
		w.Commit()
		w.WantLoadsWhole()
	}
}

func (d Database) restoreRefusesAndReplaces(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	writers := populate(t, s)
	file := backUp(t, s, "")
	shop := rowsOf(t, s, "shop")
	for _, w := range writers {
		w.Work("since.go")
		w.Save()
	}
	save(t, s, Record("task-since", "shop", bridge.Completed))
	all := rowsOf(t, s, "")
	blog := rowsOf(t, s, "blog")

	if err := restore(t, s, file, "", false); fault.KindOf(err) != fault.Refused ||
		!strings.Contains(err.Error(), "blog, shop") {
		t.Errorf("restoring teams that exist: %v", err)
	}
	if err := restore(t, s, file, "wiki", true); fault.KindOf(err) != fault.NotFound {
		t.Errorf("restoring a team that is not in the backup: %v", err)
	}
	if err := s.Backup(t.Context(), io.Discard, "wiki"); fault.KindOf(err) != fault.NotFound {
		t.Errorf("backing up a team that is not there: %v", err)
	}
	// This passes inspection, and fails at its last line.
	text := unpack(t, file)
	if err := restore(t, s, pack(text+strings.Split(text, "\n")[1]), "", true); err == nil {
		t.Error("a team was restored twice")
	}
	if diff := cmp.Diff(all, rowsOf(t, s, "")); diff != "" {
		t.Errorf("after the refusals (-before +after):\n%s", diff)
	}
	check(t, restore(t, s, file, "shop", true))
	if diff := cmp.Diff(slices.Concat(shop, blog),
		slices.Concat(rowsOf(t, s, "shop"), rowsOf(t, s, "blog"))); diff != "" {
		t.Errorf("after replacing one team (-want +got):\n%s", diff)
	}
}

func (d Database) restoreKeepsWhoMayEnter(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	give := func(name, hash string) store.Token {
		token := store.Token{Name: name, Team: "shop", Hash: []byte(hash), Created: Epoch()}
		check(t, s.AddToken(t.Context(), token))
		return token
	}
	revoke := func(name string) {
		_, err := s.RevokeTokens(t.Context(), name, "")
		check(t, err)
	}
	wantAfterRestore := func(file []byte, replace bool, leftOut []string, want ...store.Token) {
		t.Helper()
		r, err := s.PrepareRestore(t.Context(), bytes.NewReader(file), "", replace)
		check(t, err)
		lead(t, s, "shop")
		check(t, s.Restore(t.Context(), r))
		got, err := s.Tokens(t.Context())
		check(t, err)
		if diff := cmp.Diff(want, got) + cmp.Diff(leftOut, r.LeftOut); diff != "" {
			t.Errorf("tokens, and those left out (-want +got):\n%s", diff)
		}
	}
	stays := give("ann", "1")
	give("bob", "2")
	give("cy", "3")
	file := backUp(t, s, "")
	revoke("bob")
	revoke("cy")
	wantAfterRestore(file, true, []string{"bob in shop", "cy in shop"}, stays, give("cy", "4"), give("dee", "5"))

	for _, name := range []string{"ann", "cy", "dee"} { // which leaves nothing of the team
		revoke(name)
	}
	wantAfterRestore(file, false, []string{"ann in shop", "bob in shop", "cy in shop"})
}

func pack(text string) []byte {
	var file bytes.Buffer
	zw := gzip.NewWriter(&file)
	_, _ = io.WriteString(zw, text) // a buffer does not fail
	zw.Close()
	return file.Bytes()
}

func unpacksTo(file []byte, text string) bool {
	r, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return false
	}
	got, err := io.ReadAll(r)
	return err == nil && string(got) == text
}

func (d Database) restoreRefusesDamage(t *testing.T) {
	t.Parallel()
	source := Open(t, d.New(t))
	empty := Open(t, d.New(t))
	populate(t, source)
	file := backUp(t, source, "")
	text := unpack(t, file)
	for want, bad := range map[string][]byte{
		"upgrade huddle": pack(`{"kind":"huddle-backup","format":999}`),
		"not a backup":   []byte(text),
		"does not list":  pack(strings.Replace(text, `"teams":["blog",`, `"teams":[`, 1)),
		"no known kind":  slices.Concat(file, file),
		"cut short":      file[:len(file)-1],
	} {
		if err := restore(t, empty, bad, "", false); fault.KindOf(err) != fault.Invalid ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
	const header = 10 // bytes, which the checksum leaves out
	random := rand.New(rand.NewPCG(3, 4))
	for range 25 {
		at := header + random.IntN(len(file)-header)
		flipped := slices.Clone(file)
		flipped[at] ^= 0xff
		if unpacksTo(flipped, text) { // the changed byte can point to another copy of the same text
			continue
		}
		if restore(t, empty, file[:at], "", false) == nil || restore(t, empty, flipped, "", false) == nil {
			t.Fatalf("a file that was cut or changed at byte %d of %d was restored", at, len(file))
		}
	}
	if rows := rowsOf(t, empty, ""); len(rows) > 1 {
		t.Errorf("the store holds %q", rows)
	}
}

// A writerFunc is an [io.Writer].
type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (d Database) backupIsOfOneMoment(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	w := populate(t, s)[1]
	want := rowsOf(t, s, "")
	var file bytes.Buffer
	check(t, s.Backup(t.Context(), writerFunc(func(p []byte) (int, error) {
		if file.Len() == 0 { // no row has been read yet
			w.Work("meanwhile.go")
			w.Save()
		}
		return file.Write(p)
	}), ""))
	if diff := cmp.Diff(want, strings.Split(unpack(t, file.Bytes()), "\n")[1:]); diff != "" {
		t.Errorf("rows (-at the start +backed up):\n%s", diff)
	}
}
