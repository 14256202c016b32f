package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"huddle/internal/fault"
)

const exampleURL = "postgres://huddle@db.example.com/huddle"

// poolSize bounds a replica's connections, besides the two of its session.
const poolSize = 8

// postgres is the engine of a replica.
type postgres struct{ *Replica }

func openPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	// A password with a stray "/" or "@" would be read, and then shown, as something
	// else. The parser's own error quotes the URL.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, fault.New(fault.Invalid,
			"the database's URL cannot be used: write it like %s, percent-encode any of @:/?#%% in its password, "+
				"and check its parameters and the files that they name", exampleURL)
	}
	id := newKey()
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, responseTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "huddle")
	settings := takeSettings(config, id)
	prepare := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		return configure(ctx, conn, settings)
	})
	r := &Replica{id: id, config: config.Copy(), unpooled: stdlib.OpenDB(*config, prepare)}
	config.DialFunc = r.sockets.track(config.DialFunc)
	r.pool = stdlib.OpenDB(*config, prepare)
	r.pool.SetMaxOpenConns(poolSize)
	r.pool.SetMaxIdleConns(poolSize)
	r.unpooled.SetMaxIdleConns(0)

	s := &Store{engine: postgres{r}, replica: r, writer: r.pool, reader: r.pool}
	if err = checkSessions(ctx, r.config); err == nil {
		err = transact(ctx, r.pool, nil, migratePostgres)
	}
	if err == nil {
		err = r.start(ctx, &s.tokenChanges)
	}
	if err != nil {
		err = fault.New(fault.Unavailable, "open the database %q at %s: %w", config.Database, config.Host, err)
		return nil, errors.Join(err, r.pool.Close(), r.unpooled.Close())
	}
	return s, nil
}

// newKey returns a random positive number, to identify a replica or an epoch.
func newKey() int64 { return rand.Int64N(1<<62) + 1 }

// migratePostgres brings the tables up to date. Of replicas that start together,
// one does so while the others wait.
func migratePostgres(ctx context.Context, tx *sql.Tx) error {
	const lock = `SET LOCAL idle_in_transaction_session_timeout = '30s'; SELECT pg_advisory_xact_lock(%d, 0)`
	_, err := tx.ExecContext(ctx, fmt.Sprintf(lock, applicationID))
	if err != nil {
		return err
	}
	var (
		encoding       string
		tables, format int
		ours           bool
	)
	// The tables of extensions do not count.
	const inspect = `SELECT current_setting('server_encoding'), count(*),
		coalesce(bool_or(relname = 'huddle'
			AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'format')), false)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname = current_schema() AND relkind IN ('r', 'p')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')`
	err = tx.QueryRowContext(ctx, inspect).Scan(&encoding, &tables, &ours)
	switch {
	case err != nil:
		return err
	case ours:
		if format, err = postgresFormat(ctx, tx); err != nil {
			return err
		}
	case tables > 0:
		return errors.New("it is not a Huddle database: give Huddle an empty one, " +
			"or an empty schema with ?search_path=NAME")
	case encoding != "UTF8":
		return fmt.Errorf("its encoding is %s: create one with ENCODING 'UTF8'", encoding)
	}
	return migrate(ctx, tx, postgresMigrations, format, `UPDATE huddle SET format = %d`)
}

func postgresFormat(ctx context.Context, q querier) (format int, err error) {
	if err := q.QueryRowContext(ctx, `SELECT format FROM huddle`).Scan(&format); err != nil {
		return 0, err
	}
	return format, checkFormat(format)
}

// addEvents sends all of a commit's events in one statement.
func (postgres) addEvents(ctx context.Context, tx *sql.Tx, rows []eventRow) error {
	if len(rows) == 0 {
		return nil
	}
	teams := make([]string, len(rows))
	bodies := make([]string, len(rows))
	seqs := make([]int64, len(rows))
	ats := make([]int64, len(rows))
	kepts := make([]int64, len(rows))
	for i, r := range rows {
		teams[i] = r.Team
		seqs[i] = r.Seq
		ats[i] = r.At
		kepts[i] = r.Kept
		bodies[i] = string(r.Body)
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO events (team, seq, at, kept, body)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[])`, teams, seqs, ats,
		kepts, bodies)
	return err
}

// scrub does nothing: no statement reaches the copies in the server's log and on its
// standbys, and those in its tables go when it vacuums and reuses their space.
func (postgres) scrub(context.Context) {}

// diagnose leaves errors as they are, since PostgreSQL's own name their cause.
func (postgres) diagnose(err error) error { return err }

func (postgres) verbatim(s string) any { return []byte(s) }

func (postgres) dialect() dialect {
	// The JSON operators refuse a document that has an escaped NUL anywhere.
	return dialect{restored: `events`, json: `replace(body, E'\\u0000', E'\\u0020')::json`}
}

// commit is fenced by going through the session that holds the teams' lock.
func (e postgres) commit(ctx context.Context, changes []*Change, f func(context.Context, *sql.Tx) error) error {
	if len(changes) == 0 { // any session will do
		return e.retrying(ctx, func(s *session) error { return s.commit(ctx, f) })
	}
	s := e.current.Load()
	writes := false
	for _, c := range changes {
		if c.Epoch != s.epoch || !s.leads(c.Team) {
			return ErrMoved
		}
		writes = writes || !c.Empty()
	}
	if !writes { // an answer shows that the lock was still held
		return s.use(ctx, func(ctx context.Context) error { return s.conn.PingContext(ctx) })
	}
	return s.commit(ctx, f)
}
