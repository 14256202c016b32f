package daemon

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"huddle/internal/server/hangup"
)

// listen opens the hub's TCP address.
func (d *daemon) listen(ctx context.Context) (net.Listener, error) {
	if d.listenerErr != nil {
		return nil, d.listenerErr
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", d.Config.Addr)
	if err != nil {
		return nil, err
	}
	return d.listener.secure(l), nil
}

// delayedCancel returns a context that ends a while after ctx does: time for a load
// balancer to see the health check fail, and send no more.
func delayedCancel(ctx context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	release := context.AfterFunc(ctx, func() { time.AfterFunc(while, cancel) })
	return later, func() {
		release()
		cancel()
	}
}

// serveHTTP serves until ctx ends, and then lets the calls in progress finish.
func (d *daemon) serveHTTP(ctx context.Context, l net.Listener, h http.Handler) error {
	const shutdownTimeout = 5 * time.Second
	srv := &http.Server{
		Handler:           h,
		ConnContext:       hangup.ConnContext,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       10 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(d.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- srv.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	d.gateway.Close() // first, so that its readers are told why their tasks have ended
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if srv.Shutdown(ctx) != nil {
		srv.Close()
	}
	<-failed
	return nil
}
