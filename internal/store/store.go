// Package store keeps teams' events and snapshots in SQLite.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // registers the driver

	"huddle/internal/fault"
)

// A Store is one open database. It is safe for concurrent use; reads never wait
// for a write.
type Store struct {
	lock   *flock.Flock
	writer *sql.DB // a single connection
	reader *sql.DB
	insert *sql.Stmt

	tokenNews news
}

// Open opens the database at path, creating or migrating it as need be. A
// database that is newer than this program, is not Huddle's or is in use by
// another hub is refused untouched.
func Open(ctx context.Context, path string) (_ *Store, err error) {
	file, _ := filepath.EvalSymlinks(path) // "" if it is yet to be made
	s := &Store{lock: flock.New(cmp.Or(file, path) + ".lock")}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
		}
	}()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fault.New(fault.Unavailable, "another hub is using it")
	}
	// SQLite gives its journal the mode of the database.
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	f.Close()
	version, err := formatOf(ctx, path)
	if err != nil {
		return nil, err
	}
	// secure_delete overwrites what is forgotten, rather than merely freeing it.
	s.writer, err = connect(path, 1, "_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)"+
		"&_pragma=secure_delete(on)&_pragma=journal_size_limit(8000000)")
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx, version); err != nil {
		return nil, err
	}
	if s.insert, err = s.writer.PrepareContext(ctx, `INSERT INTO events (team, seq, at, kept, body) VALUES (?, ?, ?, ?, ?)`); err != nil {
		return nil, err
	}
	s.reader, err = connect(path, 4, "_pragma=query_only(on)")
	return s, err
}

func connect(path string, connections int, params string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"), RawQuery: "_pragma=busy_timeout(5000)&" + params}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	return db, nil
}

// Close releases the database.
func (s *Store) Close() error {
	var errs []error
	for _, db := range []*sql.DB{s.reader, s.writer} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	return errors.Join(append(errs, s.lock.Close())...)
}

// transact runs f in a transaction, and commits if it succeeds.
func (s *Store) transact(ctx context.Context, f func(*sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := f(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already; err is the cause
		return err
	}
	return tx.Commit()
}
