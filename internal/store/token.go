package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"sync"
	"time"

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
	return s.changeTokens(ctx, func(tx *sql.Tx) error {
		n, err := affected(tx.ExecContext(ctx, `INSERT INTO tokens (hash, name, team, role, created) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO NOTHING`, t.Hash, t.Name, t.Team, t.Role, t.Created.UnixMilli()))
		if err == nil && n == 0 {
			return fault.New(fault.Refused, "%s already has a token for team %s: to replace it, first run huddle token revoke %[1]s", t.Name, t.Team)
		}
		return err
	})
}

// RevokeTokens deletes a member's token for a team, or for every team if that is
// "", and counts them.
func (s *Store) RevokeTokens(ctx context.Context, name, team string) (n int, err error) {
	err = s.changeTokens(ctx, func(tx *sql.Tx) error {
		n, err = affected(tx.ExecContext(ctx, `DELETE FROM tokens WHERE name = $1 AND $2 IN ('', team)`, name, team))
		return err
	})
	return n, err
}

// Tokens lists the members' tokens by name and team.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	rows, err := s.reader.QueryContext(ctx, `SELECT name, team, role, hash, created FROM tokens ORDER BY name, team`)
	if err != nil {
		return nil, fmt.Errorf("list tokens: %w", err)
	}
	defer rows.Close()
	var tokens []Token
	for rows.Next() {
		var (
			t       Token
			created int64
		)
		if err := rows.Scan(&t.Name, &t.Team, &t.Role, &t.Hash, &created); err != nil {
			return nil, fmt.Errorf("list tokens: %w", err)
		}
		t.Created = time.UnixMilli(created).UTC()
		tokens = append(tokens, t)
	}
	return tokens, rows.Err()
}

// TokensChanged returns a channel that is closed when the tokens may next have
// changed, through this store or another replica's. Take it before reading them.
func (s *Store) TokensChanged() <-chan struct{} { return s.tokenNews.next() }

func (s *Store) changeTokens(ctx context.Context, f func(*sql.Tx) error) error {
	defer s.tokenNews.tell()
	return s.transact(ctx, f)
}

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

// affected counts the rows that a statement has changed.
func affected(result sql.Result, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// News tells any number of listeners that something has happened. The zero value is usable.
type news struct {
	mu      sync.Mutex
	pending chan struct{}
}

// next returns a channel that the next call of tell closes.
func (n *news) next() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending == nil {
		n.pending = make(chan struct{})
	}
	return n.pending
}

func (n *news) tell() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending != nil {
		close(n.pending)
		n.pending = nil
	}
}
