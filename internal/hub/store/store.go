// Package store keeps teams' events and snapshots, tasks and tokens: in SQLite for
// a lone hub, or in PostgreSQL for any number of replicas.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"huddle/internal/fault"
)

// A Store is one open database. It is safe for concurrent use; reads never wait
// for a write.
//
// Its queries are written once, in the SQL that both databases understand.
type Store struct {
	engine  engine
	replica *Replica // nil on SQLite
	writer  *sql.DB  // for what needs no lead of a team
	reader  *sql.DB

	findMessage *sql.Stmt // prepared, since every task from A2A begins with it

	tokenChanges  broadcast
	queuesNotices bool
}

// An engine does what the two databases do differently.
type engine interface {
	// commit runs f in a transaction, if this process leads the teams of the changes.
	commit(ctx context.Context, changes []*Change, f func(context.Context, *sql.Tx) error) error

	addEvents(ctx context.Context, tx *sql.Tx, rows []eventRow) error

	// scrub removes what copies it can of text that has just been deleted.
	scrub(ctx context.Context)

	// verbatim returns the argument that stores s byte for byte.
	verbatim(s string) any

	// diagnose returns an error, which may be nil, with advice if it shows damage.
	diagnose(err error) error

	dialect() dialect
	close() error
}

// A dialect holds the parts of queries on which the databases disagree.
type dialect struct {
	restored string // the table of events, for a search of those with kept = 2
	json     string // the column body, as JSON
}

// Open opens the SQLite file at a path or the PostgreSQL database at a URL,
// creating or migrating its tables as need be. A database that is newer than this
// program or is not Huddle's, or a file that another hub is using, is refused
// untouched. No error holds a password.
func Open(ctx context.Context, db string) (*Store, error) { return open(ctx, db, nil) }

// OpenOrRecover is [Open], but sets a damaged SQLite file aside and starts a new one.
func OpenOrRecover(ctx context.Context, db string, r Recovery) (*Store, error) {
	return open(ctx, db, &r)
}

func open(ctx context.Context, db string, r *Recovery) (*Store, error) {
	s, err := openEngine(ctx, db, r)
	if err != nil {
		return nil, err
	}
	if s.findMessage, err = s.reader.PrepareContext(ctx, findMessage); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare a query: %w", s.engine.diagnose(err)), s.Close())
	}
	return s, nil
}

func openEngine(ctx context.Context, db string, r *Recovery) (*Store, error) {
	scheme, _, isURL := strings.Cut(db, "://")
	switch {
	case !isURL && meansPostgres(db):
		return nil, fault.New(fault.Invalid, "name a PostgreSQL database by its URL, such as %s", exampleURL)
	case !isURL:
		return openSQLite(ctx, db, r)
	case scheme == "postgres" || scheme == "postgresql":
		return openPostgres(ctx, db)
	}
	return nil, fault.New(fault.Invalid, "the database must be the path of a SQLite file, or a URL such as %s",
		exampleURL)
}

// Exists reports whether [Open] would find a database rather than create a file.
func Exists(db string) bool {
	_, err := os.Stat(db)
	return !errors.Is(err, os.ErrNotExist) || strings.Contains(db, "://")
}

// meansPostgres reports whether what would pass for a path is a mistyped URL or
// libpq's keywords. Each replica would otherwise serve a file of its own by that name.
func meansPostgres(db string) bool {
	signs := []string{"postgres:", "postgresql:", "host=", "dbname=", "password="}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(db, sign) })
}

// Close releases the database, and with it every team that this process leads.
func (s *Store) Close() error {
	var errs []error
	if s.reader != nil && s.reader != s.writer {
		errs = append(errs, s.reader.Close())
	}
	return errors.Join(append(errs, s.engine.close())...)
}

// Replica returns this process as one of those that share the database, or nil
// if it has the database to itself.
func (s *Store) Replica() *Replica { return s.replica }

// A querier is a pool, a connection or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A beginner is a pool or a connection.
type beginner interface {
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
}

// transact runs f in a transaction, and commits if it succeeds.
func transact(ctx context.Context, db beginner, opts *sql.TxOptions, f func(context.Context, *sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, opts)
	if err != nil {
		return err
	}
	if err := f(ctx, tx); err != nil {
		_ = tx.Rollback() // the database may have rolled back already; err is the cause
		return err
	}
	return tx.Commit()
}

// readTx lets f read the database as it stood at one moment.
func (s *Store) readTx(ctx context.Context, f func(context.Context, *sql.Tx) error) error {
	opts := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	return s.engine.diagnose(transact(ctx, s.reader, opts, f))
}

// each calls use for each row of a query, up to the first error.
func each(ctx context.Context, q querier, use func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := use(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column returns the values of a query that has one column.
func column[T any](ctx context.Context, q querier, query string, args ...any) (values []T, err error) {
	err = each(ctx, q, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(&values[len(values)-1])
	}, query, args...)
	return values, err
}

// affected counts the rows that a statement has changed.
func affected(result sql.Result, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// text makes a caller's string fit to be a key. PostgreSQL would fail the statement,
// and all else in its commit, for a NUL or for bytes that are not UTF-8.
func text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\ufffd"), "\x00", "\ufffd")
}
