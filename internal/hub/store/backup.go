package store

import (
	"compress/gzip"
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// A backup is lines of JSON in gzip, whose checksum and length cover all of it: a
// [backupHeader], and then a backupLine for each row. Webhooks are left out, since
// they hold callers' credentials.

// backupKind is how a backup is told from any other file.
const backupKind = "huddle-backup"

// A backupHeader says what a backup holds.
type backupHeader struct {
	Kind    string    `json:"kind"`
	Format  int       `json:"format"` // see [Format]
	Created time.Time `json:"created"`
	Teams   []string  `json:"teams"`
}

// A backupLine has one of its fields set.
type backupLine struct {
	Team       *teamRow       `json:"team,omitempty"`
	Event      *eventRow      `json:"event,omitempty"`
	Task       *taskRow       `json:"task,omitempty"`
	TaskEvents *taskEventsRow `json:"task_events,omitempty"`
	Token      *Token         `json:"token,omitempty"`
	Message    *messageRow    `json:"message,omitempty"`
	Notice     *noticeRow     `json:"notice,omitempty"`
}

type teamRow struct {
	Name        string `json:"name"`
	SnapshotSeq int64  `json:"snapshot_seq"`
	Snapshot    []byte `json:"snapshot"`
}

type taskRow struct {
	Task  bridge.Task `json:"task"`
	Dir   []byte      `json:"dir"` // as it is, which the task's JSON may not have
	Token []byte      `json:"token"`
	Last  int         `json:"last"`
}

type taskEventsRow struct {
	Team string          `json:"team"`
	Task string          `json:"task"`
	Last int64           `json:"last"`
	Body json.RawMessage `json:"body"`
}

type messageRow struct {
	Team string `json:"team"`
	bridge.Message
}

const selectMessages = `SELECT team, digest, sent_to, task, seq FROM task_messages JOIN tasks ON id = task`

type noticeRow struct {
	Team string `json:"team"`
	Seq  int64  `json:"seq"`
}

// knownTeams lists the teams of which anything is stored.
func knownTeams(ctx context.Context, q querier) ([]string, error) {
	return column[string](ctx, q,
		`SELECT name FROM teams UNION SELECT team FROM tokens UNION SELECT team FROM tasks WHERE team <> '' ORDER BY 1`)
}

// Backup writes a team or, for "", all teams and the tasks of none, as they stood at
// one moment. Commits go on meanwhile. If it fails, what it has written cannot be
// taken for a whole backup.
func (s *Store) Backup(ctx context.Context, w io.Writer, only string) error {
	return s.readTx(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		m := backupHeader{Kind: backupKind, Format: Format, Created: time.Now().UTC().Truncate(time.Second)}
		if m.Teams, err = knownTeams(ctx, tx); err != nil {
			return fmt.Errorf("list teams: %w", err)
		}
		if only != "" {
			if !slices.Contains(m.Teams, only) {
				return fault.New(fault.NotFound, "there is no team %q: huddle status names the active ones", only)
			}
			m.Teams = []string{only}
		}
		zw, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
		enc := json.NewEncoder(zw)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(m); err != nil {
			return err
		}
		if err := dump(ctx, tx, only, func(l backupLine) error { return enc.Encode(l) }); err != nil {
			return fmt.Errorf("back up: %w", err)
		}
		return zw.Close()
	})
}

// A backupTable says how to read one kind of line of a backup.
type backupTable struct {
	query      string
	teamColumn string
	orderBy    string
	scan       func(*sql.Rows) (backupLine, error)
}

// backupTables returns the tables in the order in which they must be restored.
func backupTables() []backupTable {
	var body []byte
	return []backupTable{
		{
			query:      `SELECT name, snapshot_seq, snapshot FROM teams`,
			teamColumn: `name`,
			orderBy:    `name`,
			scan: func(rows *sql.Rows) (backupLine, error) {
				r := new(teamRow)
				return backupLine{Team: r}, rows.Scan(&r.Name, &r.SnapshotSeq, &r.Snapshot)
			},
		},
		{
			query:      `SELECT team, seq, at, kept, body FROM events`,
			teamColumn: `team`,
			orderBy:    `team, seq`,
			scan: func(rows *sql.Rows) (backupLine, error) {
				r := new(eventRow)
				return backupLine{Event: r}, rows.Scan(&r.Team, &r.Seq, &r.At, &r.Kept, (*[]byte)(&r.Body))
			},
		},
		{
			query:      `SELECT dir, token, last, body FROM tasks`,
			teamColumn: `team`,
			orderBy:    `id`,
			scan: func(rows *sql.Rows) (backupLine, error) {
				r := new(taskRow)
				if err := rows.Scan(&r.Dir, &r.Token, &r.Last, &body); err != nil {
					return backupLine{}, err
				}
				return backupLine{Task: r}, json.Unmarshal(body, &r.Task)
			},
		},
		{
			query:      `SELECT team, task, e.last, e.body FROM task_events AS e JOIN tasks ON id = task`,
			teamColumn: `team`,
			orderBy:    `task, e.last`,
			scan: func(rows *sql.Rows) (backupLine, error) {
				r := new(taskEventsRow)
				return backupLine{TaskEvents: r}, rows.Scan(&r.Team, &r.Task, &r.Last, (*[]byte)(&r.Body))
			},
		},
		{
			query:      selectMessages,
			teamColumn: `team`,
			orderBy:    `digest, sent_to`,
			scan: func(rows *sql.Rows) (backupLine, error) {
				r := new(messageRow)
				return backupLine{Message: r}, rows.Scan(&r.Team, &r.Digest, &r.SentTo, &r.Task, &r.Seq)
			},
		},
		{
			query:      `SELECT team, seq FROM notices`,
			teamColumn: `team`,
			orderBy:    `team, seq`,
			scan: func(rows *sql.Rows) (backupLine, error) {
				r := new(noticeRow)
				return backupLine{Notice: r}, rows.Scan(&r.Team, &r.Seq)
			},
		},
		{
			query:      selectTokens,
			teamColumn: `team`,
			orderBy:    `name, team`,
			scan: func(rows *sql.Rows) (backupLine, error) {
				t, err := scanToken(rows)
				return backupLine{Token: &t}, err
			},
		},
	}
}

// dump emits a line for each row of one team or, for "", of all.
func dump(ctx context.Context, tx *sql.Tx, only string, emit func(backupLine) error) error {
	for _, table := range backupTables() {
		query := table.query
		var args []any
		if only != "" {
			query += ` WHERE ` + table.teamColumn + ` = $1`
			args = []any{only}
		}
		err := each(ctx, tx, func(rows *sql.Rows) error {
			line, err := table.scan(rows)
			if err != nil {
				return err
			}
			return emit(line)
		}, query+` ORDER BY `+table.orderBy, args...)
		if err != nil {
			return err
		}
	}
	return nil
}
