package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// Task implements [bridge.Store].
func (s *Store) Task(ctx context.Context, id string) (bridge.Record, bool, error) {
	records, err := s.records(ctx, `id = $1`, text(id))
	if len(records) == 0 {
		return bridge.Record{}, false, err
	}
	return records[0], true, err
}

// OpenTasks implements [bridge.Store].
func (s *Store) OpenTasks(ctx context.Context) ([]bridge.Record, error) {
	if s.replica == nil {
		return s.records(ctx, `open = 1`)
	}
	if err := s.replica.adopt(ctx); err != nil {
		return nil, fmt.Errorf("adopt tasks: %w", err)
	}
	return s.records(ctx, `open = 1 AND runner = $1`, s.replica.id)
}

// Tasks implements [bridge.Store].
func (s *Store) Tasks(ctx context.Context, member string, q bridge.Query) (bridge.Page, error) {
	where := `true`
	var args []any
	param := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}
	filters := []struct{ column, value string }{
		{"member", member}, {"team", q.Team}, {"peer", q.Peer}, {"context", q.Context}, {"state", string(q.State)},
	}
	for _, f := range filters {
		if f.value != "" || f.column == "member" && q.Own {
			where += ` AND ` + f.column + ` = ` + param(text(f.value))
		}
	}
	if q.State != "" && !q.State.Final() {
		where += ` AND open = 1` // which has an index
	}
	if !q.After.IsZero() {
		where += ` AND updated >= ` + param(q.After.UnixNano())
	}
	page := bridge.Page{Tasks: []bridge.Task{}}
	count := s.reader.QueryRowContext(ctx, `SELECT count(*) FROM tasks WHERE `+where, args...)
	if err := count.Scan(&page.Total); err != nil {
		return bridge.Page{}, fmt.Errorf("count tasks: %w", s.engine.diagnose(err))
	}
	if q.Totals {
		var err error
		if page.Totals, err = s.totals(ctx, where, args); err != nil {
			return bridge.Page{}, fmt.Errorf("total tasks: %w", err)
		}
	}
	if q.Cursor != "" {
		digits, id, _ := strings.Cut(q.Cursor, ".")
		updated, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || id == "" {
			return bridge.Page{}, fault.New(fault.Invalid,
				"%q is not a cursor: pass the one that came with the page before", q.Cursor)
		}
		where += ` AND (updated, id) < (` + param(updated) + `, ` + param(text(id)) + `)`
	}
	where += ` ORDER BY updated DESC, id DESC LIMIT ` + param(q.Limit+1)
	records, err := s.records(ctx, where, args...)
	if len(records) > q.Limit {
		records = records[:q.Limit]
		end := records[q.Limit-1].Task
		page.Next = fmt.Sprintf("%d.%s", end.Updated.UnixNano(), end.ID)
	}
	for _, rec := range records {
		page.Tasks = append(page.Tasks, rec.Task)
	}
	return page, err
}

// totals adds up the usage of the tasks that meet a condition.
func (s *Store) totals(ctx context.Context, where string, args []any) (*bridge.Totals, error) {
	// The limit keeps the subquery from being flattened, so that each body is parsed once.
	usages := `SELECT ` + s.engine.dialect().json + ` -> 'usage' AS usage FROM tasks WHERE ` + where + ` LIMIT 1e18`
	query := `SELECT sum(input), sum(output), sum(cost), count(*) - count(input + output), count(*) - count(cost)
		FROM (SELECT CAST(usage ->> 'input_tokens' AS bigint) AS input,
			CAST(usage ->> 'output_tokens' AS bigint) AS output,
			CAST(usage ->> 'cost_usd' AS double precision) AS cost
			FROM (` + usages + `) AS usages) AS figures`
	t := new(bridge.Totals)
	row := s.reader.QueryRowContext(ctx, query, args...)
	return t, row.Scan(&t.InputTokens, &t.OutputTokens, &t.CostUSD, &t.UnknownTokens, &t.UnknownCost)
}

func (s *Store) records(ctx context.Context, where string, args ...any) ([]bridge.Record, error) {
	var records []bridge.Record
	err := each(ctx, s.reader, func(rows *sql.Rows) error {
		var (
			rec  bridge.Record
			body sql.RawBytes
		)
		if err := rows.Scan(&rec.Token, &rec.Last, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, &rec.Task)
		records = append(records, rec)
		return err
	}, `SELECT token, last, body FROM tasks WHERE `+where, args...)
	if err != nil {
		return nil, fmt.Errorf("read tasks: %w", s.engine.diagnose(err))
	}
	return records, nil
}

// TaskEvents implements [bridge.Store].
func (s *Store) TaskEvents(ctx context.Context, id string, after int) ([]bridge.Event, error) {
	const enough = 256 << 10 // bytes
	rows, err := s.reader.QueryContext(ctx,
		`SELECT body FROM task_events WHERE task = $1 AND last > $2 ORDER BY last LIMIT 256`, text(id), after)
	if err != nil {
		return nil, fmt.Errorf("read task's events: %w", s.engine.diagnose(err))
	}
	defer rows.Close()
	var events []bridge.Event
	for size := 0; size < enough && rows.Next(); {
		var (
			body sql.RawBytes
			some []bridge.Event
		)
		if err := rows.Scan(&body); err != nil {
			return nil, fmt.Errorf("read task's events: %w", err)
		}
		if err := json.Unmarshal(body, &some); err != nil {
			return nil, fmt.Errorf("decode task's events: %w", err)
		}
		for _, e := range some {
			if e.Seq > after { // rows overlap where a commit of unknown outcome was repeated
				events = append(events, e)
				after = e.Seq
			}
		}
		size += len(body)
	}
	return events, s.engine.diagnose(rows.Err())
}

// Context implements [bridge.Store].
func (s *Store) Context(ctx context.Context, key bridge.ContextKey) (dir, token string, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT dir, token FROM tasks WHERE context = $1 AND peer = $2 AND member = $3
		ORDER BY token = '', updated DESC LIMIT 1`, text(key.ID), text(key.Peer), text(key.Member)).Scan(&dir, &token)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return "", "", fmt.Errorf("read context: %w", s.engine.diagnose(err))
	}
	return dir, token, nil
}
