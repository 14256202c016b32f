package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/server"
)

const (
	pathPublish = "/v1/publish"
	pathFollow  = "/v1/follow"
)

// A newsPage is one line of the response at pathFollow.
type newsPage struct {
	worksync.News
	Failure *server.Failure `json:"failure,omitempty"`
}

func (s Service) publish(ctx context.Context, u worksync.Update) ([]conflict.ID, error) {
	u.Member = memberOf(ctx, u.Member)
	return s.Teams.Publish(ctx, teamOf(ctx), u)
}

func (s Service) serveFollow(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := s.untilStopping(r.Context())
	defer cancel()
	sub, err := decode[worksync.Subscription](w, r)
	if err != nil {
		server.Fail(w, err)
		return
	}
	sub.Member = memberOf(ctx, sub.Member)
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the news back
	enc, response := json.NewEncoder(w), http.NewResponseController(w)
	var deltas worksync.Encoder
	err = s.Teams.Follow(ctx, teamOf(ctx), sub, func(n worksync.News) error {
		_ = response.SetWriteDeadline(time.Now().Add(worksync.SendTimeout)) // without one, it waits for the connection to break
		if err := enc.Encode(newsPage{News: deltas.News(n)}); err != nil || !n.Current {
			return err
		}
		return response.Flush()
	})
	if ctx.Err() != nil {
		err = errStopped
	}
	_ = enc.Encode(newsPage{Failure: server.FailureOf(err)}) // nobody is left to tell if this fails
	_ = response.SetWriteDeadline(time.Time{})
}

// Publish is [hub.Hub.Publish]. It sends only what differs from the last update.
func (c *Client) Publish(ctx context.Context, teamName string, u worksync.Update) ([]conflict.ID, error) {
	return c.deltas.Publish(u, func(u worksync.Update) ([]conflict.ID, error) {
		return ask[[]conflict.ID](ctx, c.of(teamName), pathPublish, u)
	})
}

// Follow is [hub.Hub.Follow]. It gives up on a hub that has fallen silent.
func (c *Client) Follow(ctx context.Context, teamName string, s worksync.Subscription, send func(worksync.News) error) error {
	const patience = 3 * worksync.HeartbeatInterval
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(errors.New("it has fallen silent")) })
	defer silence.Stop()
	body, err := post(ctx, c.of(teamName), pathFollow, s)
	if err != nil {
		return err
	}
	defer body.Close()
	dec := json.NewDecoder(readerFunc(func(p []byte) (int, error) {
		silence.Reset(patience) // a large manifest may take longer than that to come
		return body.Read(p)
	}))
	for {
		var page newsPage
		switch err := dec.Decode(&page); {
		case err != nil:
			return lost(err)
		case page.Failure != nil:
			return page.Failure.Err()
		}
		if err := send(page.News); err != nil {
			return err
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
