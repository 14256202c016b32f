// Package storetest is the one suite that the store must pass on each database.
package storetest

import (
	"testing"

	"huddle/internal/hub/store"
)

// A Database makes databases of one kind.
type Database struct {
	New  func(t *testing.T) string             // an empty one, as [store.Open] names it
	Exec func(t *testing.T, db, script string) // runs SQL behind the store's back
}

// Run runs the suite.
func Run(t *testing.T, d Database) {
	t.Helper()
	t.Run("round trip", d.roundTrip)
	t.Run("load reads no other history", d.loadReadsNoOtherHistory)
	t.Run("commit is all or nothing", d.commitIsAllOrNothing)
	t.Run("prune", d.prune)
	t.Run("forget", d.forget)
	t.Run("tokens", d.tokens)
	t.Run("secrets", d.secrets)
	t.Run("tasks", d.tasks)
	t.Run("any bytes", d.anyBytes)
	t.Run("repeated task commit", d.repeatedTaskCommit)
	t.Run("notices", d.notices)
	t.Run("messages", d.messages)
	t.Run("webhooks", d.webhooks)
	t.Run("checks", d.checks)
	t.Run("backup", d.backup)
	t.Run("restore refuses and replaces", d.restoreRefusesAndReplaces)
	t.Run("restore keeps who may enter", d.restoreKeepsWhoMayEnter)
	t.Run("restore refuses a damaged file", d.restoreRefusesDamage)
	t.Run("backup is of a single moment", d.backupIsOfOneMoment)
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
