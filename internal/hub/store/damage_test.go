package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"huddle/internal/hub/store"
	"huddle/internal/hub/store/storetest"
	"huddle/internal/team/rules"
	"huddle/internal/testbed/hubtest"
)

const pageSize = 4096

// sampleFiles returns the bytes of a database of many pages: as a clean stop leaves it,
// and then with the journal that a crash leaves.
func sampleFiles(t *testing.T) (clean, journal []byte) {
	t.Helper()
	path := newPath(t)
	s := storetest.Open(t, path)
	w := storetest.NewWriter(t, s, "shop")
	for i := range 60 {
		w.Do("alice", hubtest.Note(fmt.Sprint(i, strings.Repeat(" ballast", 400))))
	}
	w.Commit()
	check(t, s.Close())
	clean = read(t, path)
	w.Use(storetest.Open(t, path))
	w.Work("cart.go")
	w.Commit()
	return clean, read(t, path+"-wal")
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func overwritten(file []byte, at int, with []byte) []byte {
	file = bytes.Clone(file)
	copy(file[at:], with)
	return file
}

// place writes a database where a hub has had one, and returns its path.
func place(t *testing.T, file, journal []byte) string {
	t.Helper()
	path := newPath(t)
	check(t, storetest.Open(t, path).Close())
	check(t, os.WriteFile(path, file, 0o600))
	if journal != nil {
		check(t, os.WriteFile(path+"-wal", journal, 0o600))
	}
	return path
}

// recovering opens a database, and returns where a damaged one was set aside.
func recovering(t *testing.T, path string, owned bool) (s *store.Store, kept string, err error) {
	t.Helper()
	s, err = store.OpenOrRecover(t.Context(), path, store.Recovery{Owned: owned, Record: func(to, _ string) error {
		kept = to
		return nil
	}})
	if err == nil {
		t.Cleanup(func() { s.Close() })
	}
	return s, kept, err
}

func TestDamagedFileIsSetAsideWhole(t *testing.T) {
	t.Parallel()
	clean, journal := sampleFiles(t)
	half := len(clean) / pageSize / 2 * pageSize
	for name, tc := range map[string]struct {
		file, journal []byte
		owned         bool
	}{
		"cut at a page":           {file: clean[:half]},
		"cut within a page":       {file: clean[:half+99]},
		"cut within the header":   {file: clean[:50], owned: true},
		"cut to one byte":         {file: clean[:1], owned: true},
		"cut to nothing":          {file: nil},
		"cut, with a journal":     {file: clean[:half], journal: journal},
		"emptied, with a journal": {file: nil, journal: journal},
		"zeroed header":           {file: overwritten(clean, 0, make([]byte, 100))},
		"all zeros":               {file: make([]byte, len(clean)), owned: true},
		"corrupt pages":           {file: overwritten(clean, half, bytes.Repeat([]byte{0xa5}, 3*pageSize))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := place(t, tc.file, tc.journal)
			s, kept, err := recovering(t, path, tc.owned)
			check(t, err)
			if kept == "" || !bytes.Equal(read(t, kept), tc.file) ||
				tc.journal != nil && !bytes.Equal(read(t, kept+"-wal"), tc.journal) {
				t.Fatalf("the file and its journal are not kept whole, at %q", kept)
			}
			w := storetest.NewWriter(t, s, "shop")
			w.Work("cart.go")
			w.Commit()
			w.WantLoadsWhole()

			check(t, s.Close())
			check(t, os.Truncate(path, 2*pageSize))
			if _, second, err := recovering(t, path, false); err != nil || second == kept || second == "" {
				t.Errorf("a second damaged file is kept at %q, %v; the first is at %q", second, err, kept)
			}
		})
	}
}

func TestOnlyDamageToOurOwnFileIsSetAside(t *testing.T) {
	t.Parallel()
	clean, journal := sampleFiles(t)
	newer := overwritten(clean, 60, []byte{0, 0, 3, 0})
	other := newPath(t)
	hubtest.Exec(t, other, `CREATE TABLE thesis (x); INSERT INTO thesis VALUES (zeroblob(50000))`)
	foreign := read(t, other)
	for name, tc := range map[string]struct {
		file, journal []byte
		owned         bool
		want          string // in the error, if it is not to open
	}{
		"sound":                 {file: clean, owned: true},
		"sound, with a journal": {file: clean, journal: journal, owned: true},
		"newer":                 {file: newer, owned: true, want: "upgrade huddle"},
		"newer and cut":         {file: newer[:2*pageSize], owned: true, want: "upgrade huddle"},
		"foreign":               {file: foreign, owned: true, want: "not a Huddle database"},
		"foreign and cut":       {file: foreign[:2*pageSize], owned: true, want: "malformed"},
		"text": {
			file: bytes.Repeat([]byte("my thesis on restored_events\n"), 99),
			want: "not a database",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := place(t, tc.file, tc.journal)
			_, kept, err := recovering(t, path, tc.owned)
			if kept != "" || (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("set aside as %q, with the error %v; want it left, and %q", kept, err, tc.want)
			}
			if err != nil && !bytes.Equal(read(t, path), tc.file) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestDamagedFileStaysIfThatCannotBeRecorded(t *testing.T) {
	t.Parallel()
	clean, _ := sampleFiles(t)
	path, full := place(t, clean[:2*pageSize], nil), errors.New("no space left")
	_, err := store.OpenOrRecover(t.Context(), path, store.Recovery{Record: func(string, string) error { return full }})
	if !errors.Is(err, full) || !bytes.Equal(read(t, path), clean[:2*pageSize]) {
		t.Errorf("got %v; want the file left where it is", err)
	}
}

func TestDamageFoundLaterIsSetAsideAtTheNextStart(t *testing.T) {
	t.Parallel()
	clean, _ := sampleFiles(t)
	path := place(t, overwritten(clean, len(clean)-20*pageSize, bytes.Repeat([]byte{0xa5}, 10*pageSize)), nil)
	check(t, os.Truncate(path, 40<<20)) // too large to be read through at every start
	s, kept, err := recovering(t, path, true)
	if err != nil || kept != "" || s.Damage() != nil {
		t.Fatalf("the first start: set aside as %q, %v", kept, err)
	}
	_, _, err = s.Load(t.Context(), "shop", rules.Options{})
	if !strings.Contains(fmt.Sprint(err), "huddle stop") || s.Damage() == nil {
		t.Errorf("Load: %v; want advice, and the damage remembered", err)
	}
	check(t, s.Close())
	if _, kept, err := recovering(t, path, true); err != nil || kept == "" {
		t.Errorf("the next start: set aside as %q, %v", kept, err)
	}
}
