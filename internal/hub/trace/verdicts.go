package trace

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	sdk "go.opentelemetry.io/otel/sdk/trace"

	"huddle/internal/team"
)

// errNoSpan is usual at first, since Phoenix stores a span a while after taking it.
var errNoSpan = errors.New("the alert's span is not in Phoenix")

// maxDoubts is how often a server that has never taken an annotation may fail before
// it is taken to have no API for them. That is about an hour of retries.
const maxDoubts = 120

// A debt is a verdict that has not landed.
type debt struct {
	*alert
	annotation
}

// sendVerdicts annotates the spans of a team's alerts with the verdicts that are owed.
func (r *Reporter) sendVerdicts(ctx context.Context, teamName string, c *cursor) (failure error) {
	const batchSize = 100
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(c.Owed)), batchSize) {
		if r.doubts >= maxDoubts { // each verdict has a span as well
			clear(c.Owed)
			r.unsaved = true
			return nil
		}
		debts, err := r.debts(ctx, teamName, c, ids)
		if err == nil {
			err = r.pay(ctx, c, debts)
		}
		if err != nil && !errors.Is(err, errNoSpan) {
			return err
		} else if err != nil {
			failure = err
		}
	}
	return failure
}

// debts reads the verdicts on some alerts, and writes off those that have been pruned.
func (r *Reporter) debts(ctx context.Context, teamName string, c *cursor, ids []team.Seq) (debts []debt, err error) {
	for _, id := range ids {
		al, alertErr := r.alert(ctx, teamName, id)
		judged, err := r.event(ctx, teamName, c.Owed[id], team.Judged)
		switch err = errors.Join(alertErr, err); {
		case err != nil:
			return nil, err
		case al == nil || judged == nil || judged.Judgement.Alert != id:
			delete(c.Owed, id)
			r.unsaved = true
		default:
			debts = append(debts, debt{al, r.tracer.judge(al, judged.Judgement)})
		}
	}
	return debts, nil
}

// pay writes the annotations whose spans Phoenix has, and sends it again those that it lacks.
func (r *Reporter) pay(ctx context.Context, c *cursor, debts []debt) error {
	if len(debts) == 0 {
		return nil
	}
	all := make([]annotation, len(debts))
	for i, d := range debts {
		all[i] = d.annotation
	}
	err := r.tracer.server.annotate(ctx, all...)
	if err == nil {
		for _, d := range debts {
			delete(c.Owed, d.Seq)
		}
		r.Phoenix, r.unsaved = r.tracer.server.base, true
		return nil
	}
	refused, _ := errors.AsType[*refusal](err)
	if refused == nil || !r.isPhoenix(ctx) || refused.status != http.StatusNotFound {
		return err
	}
	// Phoenix names the spans that it lacks, and has refused the others with them.
	var (
		others []debt
		spans  []sdk.ReadOnlySpan
		named  = func(d debt) bool { return strings.Contains(refused.body, d.SpanID) }
		blind  = !slices.ContainsFunc(debts, named)
	)
	for _, d := range debts {
		if blind || named(d) {
			spans = append(spans, r.tracer.decision(ctx, d.alert))
		} else {
			others = append(others, d)
		}
	}
	if err = r.export(ctx, spans); err == nil {
		err = r.pay(ctx, c, others)
	}
	if err != nil {
		return err
	}
	return errNoSpan
}

// isPhoenix reports whether a server that has refused annotations is known to take
// them at all. A 404 may be for a span or for the path, but Phoenix takes an empty batch.
func (r *Reporter) isPhoenix(ctx context.Context) bool {
	server := r.tracer.server
	if r.Phoenix == server.base {
		return true
	}
	err := server.annotate(ctx)
	switch status := statusOf(err); {
	case err == nil:
		r.Phoenix, r.unsaved = server.base, true
		return true
	case status == 0, status >= http.StatusInternalServerError && status != http.StatusNotImplemented,
		slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests}, status):
		r.doubts++
	default:
		r.doubts = maxDoubts
	}
	if r.doubts >= maxDoubts {
		r.logger.Info("the trace server takes no annotations, so verdicts go to it as spans only", "answer", err)
	}
	return false
}
