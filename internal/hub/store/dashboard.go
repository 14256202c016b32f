package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// AddDashboardSession records the hash of a browser's session, and deletes the
// sessions that have expired.
func (s *Store) AddDashboardSession(ctx context.Context, hash []byte, expires time.Time) error {
	err := transact(ctx, s.writer, nil, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM dashboard_sessions WHERE expires < $1`, time.Now().UnixMilli())
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO dashboard_sessions (hash, expires) VALUES ($1, $2)`,
			hash, expires.UnixMilli())
		return err
	})
	if err != nil {
		return fmt.Errorf("store the session: %w", err)
	}
	return nil
}

// HasDashboardSession reports whether a session has been added and not deleted.
func (s *Store) HasDashboardSession(ctx context.Context, hash []byte) (found bool, err error) {
	const query = `SELECT EXISTS (SELECT 1 FROM dashboard_sessions WHERE hash = $1)`
	if err := s.reader.QueryRowContext(ctx, query, hash).Scan(&found); err != nil {
		return false, fmt.Errorf("look up the session: %w", err)
	}
	return found, nil
}

// DeleteDashboardSession ends a session, if it exists. Every replica hears of that
// through [Store.TokensChanged].
func (s *Store) DeleteDashboardSession(ctx context.Context, hash []byte) error {
	defer s.tokenChanges.notify()
	if _, err := s.writer.ExecContext(ctx, `DELETE FROM dashboard_sessions WHERE hash = $1`, hash); err != nil {
		return fmt.Errorf("end the session: %w", err)
	}
	return nil
}
