package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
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
	defer s.tokenNews.tell()
	return addToken(ctx, s.writer, t)
}

func addToken(ctx context.Context, q querier, t Token) error {
	n, err := affected(q.ExecContext(ctx, `INSERT INTO tokens (hash, name, team, role, created) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`, t.Hash, text(t.Name), text(t.Team), text(t.Role), t.Created.UnixMilli()))
	if err == nil && n == 0 {
		return fault.New(fault.Refused, "%s already has a token for team %s: to replace it, first run huddle token revoke %[1]s", t.Name, t.Team)
	}
	return err
}

// RevokeTokens deletes a member's token for a team, or for every team if that is
// "", and counts them.
func (s *Store) RevokeTokens(ctx context.Context, name, team string) (int, error) {
	defer s.tokenNews.tell()
	return affected(s.writer.ExecContext(ctx, `DELETE FROM tokens WHERE name = $1 AND $2 IN ('', team)`, text(name), text(team)))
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
		return nil, fmt.Errorf("list tokens: %w", err)
	}
	return tokens, nil
}

const selectTokens = `SELECT name, team, role, hash, created FROM tokens`

func scanToken(rows *sql.Rows) (t Token, err error) {
	var created int64
	err = rows.Scan(&t.Name, &t.Team, &t.Role, &t.Hash, &created)
	t.Created = time.UnixMilli(created).UTC()
	return t, err
}

// TokensChanged returns a channel that is closed when the tokens may next have
// changed, through this store or another replica's. Take it before reading them.
func (s *Store) TokensChanged() <-chan struct{} { return s.tokenNews.next() }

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
