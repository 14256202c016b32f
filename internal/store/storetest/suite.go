// Package storetest is the one suite that the store must pass on each database.
package storetest

import (
	"testing"

	"huddle/internal/store"
)

// A Database makes databases of one kind.
type Database struct {
	New  func(t *testing.T) string             // an empty one, as [store.Open] names it
	Exec func(t *testing.T, db, script string) // runs SQL behind the store's back
}

// Run runs the suite.
func Run(t *testing.T, d Database) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, Database){
		"round trip":                     roundTrip,
		"load reads no other history":    loadReadsNoOtherHistory,
		"commit is all or nothing":       commitIsAllOrNothing,
		"prune":                          prune,
		"forget":                         forget,
		"tokens":                         tokens,
		"secrets":                        secrets,
		"tasks":                          tasks,
		"any bytes":                      anyBytes,
		"repeated task commit":           repeatedTaskCommit,
		"backup":                         func(t *testing.T, d Database) { t.Helper(); Move(t, d, d) },
		"restore refuses and replaces":   restoreRefusesAndReplaces,
		"restore refuses a damaged file": restoreRefusesDamage,
		"backup is of a single moment":   backupIsOfOneMoment,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

// Open opens a store until the test ends.
func Open(t *testing.T, db string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), db)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
