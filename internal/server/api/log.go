package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	fastjson "github.com/segmentio/encoding/json"

	"huddle/internal/hub"
	"huddle/internal/server"
	"huddle/internal/team"
)

const pathLog = "/v1/log"

// A logPage is one line of a log's response. The last has Done or Failure.
type logPage struct {
	Events  []team.Event    `json:"events,omitempty"`
	Failure *server.Failure `json:"failure,omitempty"`
	Done    bool            `json:"done,omitempty"`
}

func (s Service) serveLog(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := s.untilStopping(r.Context())
	defer cancel()
	enc := json.NewEncoder(w)
	query, err := decode[hub.LogQuery](w, r)
	if err == nil {
		err = s.Hub.Log(ctx, teamOf(ctx), query, func(events []team.Event) error {
			return errors.Join(enc.Encode(logPage{Events: events}), http.NewResponseController(w).Flush())
		})
	}
	last := logPage{Done: true}
	switch {
	case ctx.Err() != nil:
		last = logPage{Failure: server.FailureOf(whyEnded(ctx))}
	case err != nil:
		last = logPage{Failure: server.FailureOf(err)}
	}
	_ = enc.Encode(last)
}

// Log is [hub.Hub.Log].
func (c *Client) Log(ctx context.Context, teamName string, q hub.LogQuery, send func([]team.Event) error) error {
	body, err := post(ctx, c.of(teamName), pathLog, q)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := bufio.NewReader(body); ; {
		var page logPage
		line, err := lines.ReadBytes('\n')
		if err == nil {
			err = fastjson.Unmarshal(line, &page) // a whole log is long
		}
		switch {
		case err != nil:
			return lost(err)
		case page.Failure != nil:
			return page.Failure.Err()
		case page.Done:
			return nil
		}
		if err := send(page.Events); err != nil {
			return err
		}
	}
}
