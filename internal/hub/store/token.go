package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// A Token is what is kept of a member's token. A member has at most one for each team.
type Token struct {
	Name    string    `json:"name"`
	Team    string    `json:"team"`
	Role    string    `json:"role"`
	Hash    []byte    `json:"hash"`
	Created time.Time `json:"created"` // to the millisecond
}

// AddToken stores a token. It is refused if the member has one for that team.
func (s *Store) AddToken(ctx context.Context, t Token) error {
	defer s.tokenChanges.notify()
	added, err := addToken(ctx, s.writer, t)
	if err == nil && !added {
		return fault.New(fault.Refused,
			"%s already has a token for team %s: to replace it, first run huddle token revoke %[1]s", t.Name, t.Team)
	}
	return err
}

func addToken(ctx context.Context, q querier, t Token) (added bool, err error) {
	n, err := affected(q.ExecContext(ctx,
		`INSERT INTO tokens (hash, name, team, role, created) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`, t.Hash, text(t.Name), text(t.Team), text(t.Role), t.Created.UnixMilli()))
	return n > 0, err
}

// restoreToken stores a backup's token, unless it has been revoked or its member now
// has another. It reports whether the token works.
func restoreToken(ctx context.Context, q querier, t Token) (works bool, err error) {
	var revoked bool
	const query = `SELECT EXISTS (SELECT 1 FROM revoked WHERE hash = $1), EXISTS (SELECT 1 FROM tokens WHERE hash = $1)`
	err = q.QueryRowContext(ctx, query, t.Hash).Scan(&revoked, &works)
	if err != nil || revoked || works {
		return works, err
	}
	return addToken(ctx, q, t)
}

// RevokeTokens ends for good a member's token for a team, or for every team if that
// is "", and counts them.
func (s *Store) RevokeTokens(ctx context.Context, name, team string) (int, error) {
	defer s.tokenChanges.notify()
	var revoked []Token
	err := transact(ctx, s.writer, nil, func(ctx context.Context, tx *sql.Tx) error {
		err := each(ctx, tx, func(rows *sql.Rows) error {
			t, err := scanToken(rows)
			revoked = append(revoked, t)
			return err
		}, `DELETE FROM tokens WHERE name = $1 AND $2 IN ('', team) RETURNING `+tokenColumns, text(name), text(team))
		for i := 0; i < len(revoked) && err == nil; i++ {
			err = recordRevocation(ctx, tx, revoked[i])
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("revoke tokens: %w", err)
	}
	return len(revoked), nil
}

// recordRevocation keeps a deleted token from being restored, and deletes the webhooks
// that were set with it, so that its holder is sent nothing more.
func recordRevocation(ctx context.Context, tx *sql.Tx, t Token) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO revoked (hash) VALUES ($1) ON CONFLICT DO NOTHING`, t.Hash)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM webhooks WHERE member = $1`, bridge.Membership(t.Name, t.Team))
	return err
}

// Tokens lists the members' tokens by name and team.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	var tokens []Token
	err := each(ctx, s.reader, func(rows *sql.Rows) error {
		t, err := scanToken(rows)
		tokens = append(tokens, t)
		return err
	}, selectTokens+` ORDER BY name, team`)
	if err != nil {
		return nil, fmt.Errorf("list tokens: %w", s.engine.diagnose(err))
	}
	return tokens, nil
}

const (
	tokenColumns = `name, team, role, hash, created`
	selectTokens = `SELECT ` + tokenColumns + ` FROM tokens`
)

func scanToken(rows *sql.Rows) (t Token, err error) {
	var created int64
	err = rows.Scan(&t.Name, &t.Team, &t.Role, &t.Hash, &created)
	t.Created = time.UnixMilli(created).UTC()
	return t, err
}

// TokensChanged returns a channel that is closed when the tokens may next have
// changed, through this store or another replica's. Take it before reading them.
func (s *Store) TokensChanged() <-chan struct{} { return s.tokenChanges.next() }

// Secret returns 32 random bytes that are made the first time that their name is
// asked for, and are the same on every replica.
func (s *Store) Secret(ctx context.Context, name string) ([]byte, error) {
	fresh := make([]byte, 32)
	rand.Read(fresh)
	var value []byte
	err := s.writer.QueryRowContext(ctx, `INSERT INTO secrets (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value`, name, fresh).Scan(&value)
	if err != nil {
		return nil, fmt.Errorf("read secret %s: %w", name, err)
	}
	return value, nil
}
