package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
)

// probeSize is how many bytes [Store.CheckWrite] stores: more than the few pages that a
// database on a full disk may still have free.
const probeSize = 256 << 10

// CheckWrite proves that the database has room and accepts writes: it commits a row,
// and then deletes it.
func (s *Store) CheckWrite(ctx context.Context) error {
	filler := make([]byte, probeSize)
	rand.Read(filler) // which no database can compress
	err := s.engine.commit(ctx, nil, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO secrets (name, value) VALUES ('write probe', $1)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value`, filler)
		return err
	})
	if err != nil {
		return fmt.Errorf("a test write failed: %w", err)
	}
	var flushErr error
	if e, ok := s.engine.(*sqlite); ok { // the journal is reused, so it has room after the disk has run out
		_, flushErr = e.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	}
	_, err = s.writer.ExecContext(context.WithoutCancel(ctx), `DELETE FROM secrets WHERE name = 'write probe'`)
	if err := errors.Join(flushErr, err); err != nil {
		return fmt.Errorf("a test write failed: %w", err)
	}
	return nil
}

// CheckIntegrity reads a SQLite database through, and reports any damage. PostgreSQL
// has tools of its own for that.
func (s *Store) CheckIntegrity(ctx context.Context) error {
	e, ok := s.engine.(*sqlite)
	if !ok {
		return nil
	}
	db, err := connect(e.path, 1, "mode=ro") // a new connection has no cached pages
	if err != nil {
		return err
	}
	defer db.Close()
	return e.diagnose(checkPages(ctx, db))
}
