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
	"sync/atomic"

	"huddle/internal/fault"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // registers the driver
)

// sqlite is the engine of a lone hub, whose lock on the file gives it every team.
type sqlite struct {
	path   string // with links resolved
	lock   *flock.Flock
	writer *sql.DB // a single connection
	insert *sql.Stmt

	usedBefore bool                  // a hub has opened the path before
	damage     atomic.Pointer[error] // the latest that a query has met
}

// writerParams make a commit survive a power cut. On macOS that takes fullfsync, since
// fsync there does not flush the drive's cache; elsewhere the setting does nothing.
// secure_delete overwrites what is forgotten, rather than merely freeing it.
const writerParams = "_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=fullfsync(on)" +
	"&_pragma=secure_delete(on)&_pragma=journal_size_limit(8000000)"

// openSQLite opens a file. With no recovery, it leaves a damaged one where it is.
func openSQLite(ctx context.Context, path string, r *Recovery) (_ *Store, err error) {
	resolved, _ := filepath.EvalSymlinks(path) // "" if it is yet to be made
	e := &sqlite{path: cmp.Or(resolved, path)}
	e.lock = flock.New(e.path + ".lock")
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("open %s: %w", path, err), e.close())
		}
	}()
	if err := e.acquire(); err != nil {
		return nil, err
	}
	if r != nil {
		if err := e.setAsideIfDamaged(ctx, r); err != nil {
			return nil, err
		}
	}
	if err := e.openWriter(ctx); err != nil {
		return nil, err
	}
	reader, err := connect(e.path, 4, "_pragma=query_only(on)")
	if err != nil {
		return nil, err
	}
	return &Store{engine: e, writer: e.writer, reader: reader}, nil
}

// acquire takes the lock that keeps other hubs from the file.
func (e *sqlite) acquire() error {
	if err := os.MkdirAll(filepath.Dir(e.path), 0o700); err != nil {
		return err
	}
	_, err := os.Stat(e.lock.Path())
	e.usedBefore = err == nil
	locked, err := e.lock.TryLock()
	if err == nil && !locked {
		return fault.New(fault.Unavailable, "another hub is using it")
	}
	return err
}

// openWriter creates the file if need be, and brings its tables up to date.
func (e *sqlite) openWriter(ctx context.Context) (err error) {
	// SQLite gives its journal the mode of the database.
	f, err := os.OpenFile(e.path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	f.Close()
	defer func() { // a start that fails, as on a full disk, must not leave what looks like a truncated file
		info, statErr := os.Stat(e.path)
		if err != nil && statErr == nil && info.Mode().IsRegular() && info.Size() == 0 {
			_ = os.Remove(e.path)
		}
	}()
	format, err := sqliteFormat(ctx, e.path)
	if err != nil {
		return err
	}
	if e.writer, err = connect(e.path, 1, writerParams); err != nil {
		return err
	}
	stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %%d", applicationID)
	err = transact(ctx, e.writer, nil, func(ctx context.Context, tx *sql.Tx) error {
		return migrate(ctx, tx, sqliteMigrations, format, stamp)
	})
	if err != nil {
		return err
	}
	e.insert, err = e.writer.PrepareContext(
		ctx,
		`INSERT INTO events (team, seq, at, kept, body) VALUES (?, ?, ?, ?, ?)`,
	)
	return err
}

func connect(path string, connections int, params string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"),
		RawQuery: "_pragma=busy_timeout(5000)&" + params,
	}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	return db, nil
}

// applicationID marks a file as Huddle's: "Hudl".
const applicationID = 0x4875646c

// sqliteFormat reads a file's format without writing to it, and refuses one that
// this program must not touch.
func sqliteFormat(ctx context.Context, path string) (int, error) {
	db, err := connect(path, 1, "mode=ro")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	return readFormat(ctx, db)
}

func readFormat(ctx context.Context, db *sql.DB) (int, error) {
	var owner, format, tables int
	err := db.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&owner, &format, &tables)
	switch {
	case err != nil:
		return 0, err
	case format < 0, owner != applicationID && (owner != 0 || format != 0 || tables > 0):
		return 0, fault.New(fault.Unavailable, "it is not a Huddle database")
	}
	return format, checkFormat(format)
}

func (e *sqlite) close() (err error) {
	if e.writer != nil {
		err = e.writer.Close()
	}
	return errors.Join(err, e.lock.Close())
}

func (e *sqlite) commit(ctx context.Context, _ []*Change, f func(context.Context, *sql.Tx) error) error {
	return e.diagnose(transact(ctx, e.writer, nil, f))
}

func (e *sqlite) addEvents(ctx context.Context, tx *sql.Tx, rows []eventRow) error {
	insert := tx.StmtContext(ctx, e.insert)
	defer insert.Close()
	for i := range rows {
		r := &rows[i]
		if _, err := insert.ExecContext(ctx, r.Team, r.Seq, r.At, r.Kept, string(r.Body)); err != nil {
			return err
		}
	}
	return nil
}

// scrub removes the last copies. secure_delete overwrites a row where it now is,
// but not where it was before SQLite rebalanced its page, so the database is
// rebuilt; then the journal is emptied. Commits wait meanwhile. If a full disk or a
// reader prevents either step, the deletion still stands.
func (e *sqlite) scrub(ctx context.Context) {
	_, _ = e.writer.ExecContext(ctx, `VACUUM`)
	_, _ = e.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
}

func (*sqlite) verbatim(s string) any { return s }

func (*sqlite) dialect() dialect {
	return dialect{restored: `events INDEXED BY restored_events`, json: `body`}
}
