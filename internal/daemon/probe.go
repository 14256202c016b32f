package daemon

import (
	"context"
	"sync"
	"time"

	"huddle/internal/server/api"
)

// probeTimeout bounds the wait for each server that the hub depends on.
const probeTimeout = 5 * time.Second

// probe is [api.Service.Probe]. The hub tries each part itself, since its keys, proxy
// and limits may differ from those of the command that asks.
func (d *daemon) probe(ctx context.Context) api.Probes {
	var (
		probes api.Probes
		wg     sync.WaitGroup
	)
	remote, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if d.intermediary != nil {
		wg.Go(func() { probes.Model = api.NewProbe(d.intermediary.Probe(remote)) })
	}
	if d.tracer != nil {
		wg.Go(func() { probes.Traces = api.NewProbe(d.tracer.Probe(remote)) })
	}
	probes.Integrity = api.NewProbe(d.db.CheckIntegrity(ctx))
	if probes.Integrity.Err() == nil {
		probes.Write = api.NewProbe(d.db.CheckWrite(ctx))
	}
	wg.Wait()
	return probes
}
