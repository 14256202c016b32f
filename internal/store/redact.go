package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
)

// redact rewrites the events in which the model may have repeated the note that an
// event forgets.
func redact(ctx context.Context, tx *sql.Tx, teamName string, forgot *team.Event) error {
	var changed []team.Event
	err := scan(ctx, tx, func(e team.Event) {
		if e.Redact(forgot.ID) {
			changed = append(changed, e)
		}
	}, `SELECT body FROM events WHERE team = $1 AND seq > $2 AND seq < $3 AND body LIKE $4`, teamName, forgot.Seqs[0], forgot.Seq, "%"+team.ModelMark+"%")
	if err != nil {
		return err
	}
	for _, e := range changed {
		body, err := json.Marshal(e)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE events SET body = $1 WHERE team = $2 AND seq = $3`, string(body), teamName, e.Seq)
		}
		if err != nil {
			return fmt.Errorf("redact event %d: %w", e.Seq, err)
		}
	}
	return nil
}
