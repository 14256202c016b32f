package demo

import (
	"context"
	"net"
	"net/http"
	"sync"

	"huddle/internal/cli/demo/env"
)

// A localServer is an HTTP server on loopback, at a port that the kernel has picked.
type localServer struct {
	url   string
	close func() // ends its requests, and waits for them
}

func serve(ctx context.Context, handler func(url string) http.Handler) (localServer, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return localServer{}, err
	}
	url := "http://" + l.Addr().String()
	var running sync.WaitGroup
	server := &http.Server{
		Handler:           handler(url),
		ReadHeaderTimeout: env.Timeout,
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				running.Add(1)
			case http.StateClosed, http.StateHijacked:
				running.Done()
			default:
			}
		},
	}
	ctx, cancel := context.WithCancel(ctx)
	server.BaseContext = func(net.Listener) context.Context { return ctx }
	running.Go(func() { _ = server.Serve(l) }) // it ends when it is closed
	return localServer{url, func() {
		cancel()
		_ = server.Close() // Shutdown would wait for a browser's spare connections
		running.Wait()
	}}, nil
}
