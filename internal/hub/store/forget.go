package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
	"huddle/internal/team/redact"
)

// forget takes what an event forgets out of the team's earlier events.
func forget(ctx context.Context, tx *sql.Tx, teamName string, forgot *team.Event) error {
	redactor := redact.New(forgot)
	first, last := redactor.Span()
	if forgot.ForgetsNote() {
		_, err := tx.ExecContext(ctx, `DELETE FROM events WHERE team = $1 AND seq = $2`, teamName, first)
		if err != nil {
			return fmt.Errorf("delete note: %w", err)
		}
	}
	var changed []team.Event
	collect := func(e team.Event) {
		if redacted, ok := redactor.Redact(e); ok {
			changed = append(changed, redacted)
		}
	}
	marks := redactor.Marks()
	err := scan(ctx, tx, collect, `SELECT body FROM events WHERE team = $1 AND seq >= $2 AND seq < $3
		AND (seq <= $4 OR body LIKE $5 OR body LIKE $6 OR body LIKE $7) ORDER BY seq`,
		teamName, first, forgot.Seq, last, "%"+marks[0]+"%", "%"+marks[1]+"%", "%"+marks[2]+"%")
	if err != nil {
		return err
	}
	for _, e := range changed {
		body, err := json.Marshal(e)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE events SET body = $1 WHERE team = $2 AND seq = $3`, string(body),
				teamName, e.Seq)
		}
		if err != nil {
			return fmt.Errorf("redact event %d: %w", e.Seq, err)
		}
	}
	return nil
}
