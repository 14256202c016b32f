package store_test

import (
	"testing"

	"huddle/internal/hub/store/storetest"
	"huddle/internal/testbed/hubtest"
)

// The suite runs on PostgreSQL in e2e/postgres.
func TestSQLite(t *testing.T) {
	t.Parallel()
	storetest.Run(t, storetest.Database{New: newPath, Exec: func(t *testing.T, db, script string) {
		t.Helper()
		hubtest.Exec(t, db, script)
	}})
}
