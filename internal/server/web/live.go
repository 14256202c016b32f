package web

import (
	"context"
	"net/http"
	"time"

	"huddle/internal/server"
)

const (
	// streamDuration is how long one response lasts. The page then asks again from where it was,
	// which shows the hub that it is still there.
	streamDuration = 25 * time.Second

	// heartbeat is the longest that a stream is silent, so that a page can tell when the hub hangs.
	heartbeat = 2 * time.Second
)

type liveRequest struct {
	cursor
	Stream bool `json:"stream"` // go on with frames as they come
}

// A greeting is the first line of each response, and is repeated as its heartbeat. It is all that
// differs between pages.
type greeting struct {
	Hello hello `json:"hello"`
}

type hello struct {
	You string    `json:"you"` // the member that this hub takes the page for
	Now time.Time `json:"now"`
}

func (d *Dashboard) serveLive(w http.ResponseWriter, r *http.Request) {
	req, err := decode[liveRequest](w, r)
	if err != nil {
		server.Fail(w, err)
		return
	}
	f, leave, err := d.opts.Feeds.open(d.opts.Hub, req.Identity)
	if err != nil {
		server.Fail(w, err)
		return
	}
	defer leave()
	ctx, cancel := context.WithTimeout(r.Context(), streamDuration)
	defer cancel()
	at := req.in.cursor
	lines, more, err := f.read(&at)
	if err == nil && at.Feed != f.id { // the first frame is still to come
		await(ctx, streamDuration, more)
		lines, more, err = f.read(&at)
	}
	if err != nil {
		server.Fail(w, err)
		return
	}
	response := http.NewResponseController(w)
	_ = response.SetWriteDeadline(time.Now().Add(2 * streamDuration)) // a page that has stopped reading is let go
	//nolint:errcheck // The connection may be used again, if it lives.
	defer response.SetWriteDeadline(time.Time{})
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // for a proxy in front
	lines = append([][]byte{greet(req.Name)}, lines...)
	for err == nil && ctx.Err() == nil {
		for _, line := range lines {
			_, _ = w.Write(line) // the flush fails too
		}
		if response.Flush() != nil || !req.in.Stream {
			return
		}
		await(ctx, heartbeat, more)
		lines, more, err = f.read(&at)
		if len(lines) == 0 {
			lines = [][]byte{greet(req.Name)}
		}
	}
}

func greet(member string) []byte { return append(encode(greeting{hello{member, time.Now()}}), '\n') }
