package api

import (
	"context"
	"net/http"
)

// Repeatable reports whether a request does no harm if it is made twice.
func Repeatable(r *http.Request) bool {
	switch r.URL.Path {
	case pathBundle, pathStatus, pathTickets, pathAlerts, pathWhy, pathStats, pathLog, pathPeers, pathTask, pathTasks, pathEvents:
		return true
	}
	return r.Method == http.MethodGet
}

// Answer makes a handler for a path that replicas add to the API among themselves.
func Answer[In, Out any](f func(context.Context, In) (Out, error)) http.Handler { return answer(f) }

// Ask calls a path that is served by [Answer].
func Ask[Out, In any](ctx context.Context, c *Client, path string, in In) (Out, error) {
	return ask[Out](ctx, c, path, in)
}
