package daemon

import (
	"context"
	"sync"

	"huddle/internal/hub/store"
	"huddle/internal/hub/trace"
)

// newTracer returns nil unless the user has turned tracing on.
func newTracer(ctx context.Context, opts Options) (*trace.Tracer, error) {
	t := opts.Config.Traces
	return trace.New(ctx, trace.Options{
		Endpoint: t.Endpoint, Project: t.Project, Key: t.Read, KeyHeader: t.KeyHeader,
		SharePrompts: opts.Config.SharePrompts, Logger: opts.Logger,
	})
}

// startReporter runs a trace reporter. The caller stops it after the hub's last commit.
func startReporter(
	ctx context.Context, tracer *trace.Tracer, db *store.Store, opts Options,
) (r *trace.Reporter, stop func()) {
	r = trace.NewReporter(tracer, db.After, opts.Home.Path("traces.json"), opts.Logger)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	return r, func() {
		cancel()
		running.Wait()
	}
}
