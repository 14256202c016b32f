package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
)

// takeSettings returns the settings that each of a replica's connections needs, with
// those of its URL, such as search_path. It removes the URL's from the startup message,
// where PgBouncer refuses them or, with ignore_startup_parameters, drops them.
func takeSettings(config *pgx.ConnConfig, replica int64) map[string]string {
	settings := make(map[string]string)
	for name, value := range config.RuntimeParams {
		if name != "application_name" && name != "options" { // a pooler takes the one, and the other is no setting
			settings[name] = value
			delete(config.RuntimeParams, name)
		}
	}
	settings["huddle.replica"] = strconv.FormatInt(replica, 10)
	settings["client_encoding"] = "UTF8"
	settings["default_transaction_isolation"] = "read committed"
	return settings
}

// configure applies settings to a new connection. Whatever the server's defaults, a commit
// waits for the disk, and the connection is not ended for being idle.
func configure(ctx context.Context, conn *pgx.Conn, settings map[string]string) error {
	var names, values []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		names = append(names, name)
		values = append(values, settings[name])
	}
	var batch pgx.Batch
	batch.Queue(`SELECT set_config(name, value, false)
		FROM unnest($1::text[], $2::text[]) AS s (name, value)`, names, values)
	batch.Queue(`SELECT set_config('synchronous_commit',
		replace(current_setting('synchronous_commit'), 'off', 'on'), false)`)
	batch.Queue(setIdleTimeout, "0")
	return conn.SendBatch(ctx, &batch).Close()
}

// setIdleTimeout sets idle_session_timeout, if the server is new enough to have it.
const setIdleTimeout = `SELECT set_config('idle_session_timeout', $1, false)
	WHERE current_setting('idle_session_timeout', true) IS NOT NULL`

var errSharedSessions = errors.New("its connections share the server's sessions, as with a pooler in transaction or " +
	"statement mode, which breaks the lock that replicas rely on: connect directly, or set pool_mode = session")

// checkSessions fails unless each connection has a server process to itself.
//
// A pooler that shares processes hands out the last one freed, so that two connections
// see the same; or it takes them in turn, so that one connection sees several. The check
// prepares no statement and takes no lock, since the pooler's other clients would get them.
func checkSessions(ctx context.Context, config *pgx.ConnConfig) error {
	const rounds = 4 // several, as the pooler's other clients may hide one round's result
	ctx, cancel := context.WithTimeout(ctx, WaitTimeout)
	defer cancel()
	var conns [2]*pgx.Conn
	for i := range conns {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		conns[i] = conn
	}
	var pids [2]int64
	for query := range rounds * 4 {
		i := query / 2 % 2 // each connection asks twice in a row
		var pid int64
		err := conns[i].QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pid)
		if err != nil {
			return fmt.Errorf("check for a pooler: %w", err)
		}
		if pid == pids[1-i] || pids[i] != 0 && pid != pids[i] {
			return errSharedSessions
		}
		pids[i] = pid
	}
	return nil
}
