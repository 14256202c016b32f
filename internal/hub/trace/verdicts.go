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

// maxAnnotationFailures is how often a server that has never taken an annotation may fail before
// it is taken to have no API for them. That is about an hour of retries.
const maxAnnotationFailures = 120

// A pendingVerdict is a verdict that the server has not stored as an annotation yet.
type pendingVerdict struct {
	*alert
	annotation
}

// sendVerdicts annotates the spans of a team's alerts with the verdicts that are pending.
func (r *Reporter) sendVerdicts(ctx context.Context, teamName string, c *cursor) (failure error) {
	const batchSize = 100
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(c.Pending)), batchSize) {
		if r.annotationFailures >= maxAnnotationFailures { // each verdict has a span as well
			clear(c.Pending)
			r.unsaved = true
			return nil
		}
		pending, err := r.readPending(ctx, teamName, c, ids)
		if err == nil {
			err = r.annotatePending(ctx, c, pending)
		}
		if err != nil && !errors.Is(err, errNoSpan) {
			return err
		} else if err != nil {
			failure = err
		}
	}
	return failure
}

// readPending reads the verdicts on some alerts, and drops those that have been pruned.
func (r *Reporter) readPending(
	ctx context.Context,
	teamName string,
	c *cursor,
	ids []team.Seq,
) (pending []pendingVerdict, err error) {
	for _, id := range ids {
		al, alertErr := r.alert(ctx, teamName, id)
		judged, err := r.event(ctx, teamName, c.Pending[id], team.Judged)
		err = errors.Join(alertErr, err)
		switch {
		case err != nil:
			return nil, err
		case al == nil || judged == nil || judged.Judgement.Alert != id:
			delete(c.Pending, id)
			r.unsaved = true
		default:
			pending = append(pending, pendingVerdict{al, r.tracer.verdictAnnotation(al, judged.Judgement)})
		}
	}
	return pending, nil
}

// annotatePending writes the annotations whose spans Phoenix has, and sends again the spans that it lacks.
func (r *Reporter) annotatePending(ctx context.Context, c *cursor, pending []pendingVerdict) error {
	if len(pending) == 0 {
		return nil
	}
	all := make([]annotation, len(pending))
	for i, d := range pending {
		all[i] = d.annotation
	}
	err := r.tracer.server.annotate(ctx, all...)
	if err == nil {
		for _, d := range pending {
			delete(c.Pending, d.Seq)
		}
		r.Phoenix = r.tracer.server.base
		r.unsaved = true
		return nil
	}
	refused, _ := errors.AsType[*responseError](err)
	if refused == nil || !r.isPhoenix(ctx) || refused.status != http.StatusNotFound {
		return err
	}
	// Phoenix names the spans that it lacks, and has refused the others with them.
	var (
		others    []pendingVerdict
		spans     []sdk.ReadOnlySpan
		named     = func(d pendingVerdict) bool { return strings.Contains(refused.body, d.SpanID) }
		namesNone = !slices.ContainsFunc(pending, named)
	)
	for _, d := range pending {
		if namesNone || named(d) {
			spans = append(spans, r.tracer.decision(ctx, d.alert))
		} else {
			others = append(others, d)
		}
	}
	if err = r.export(ctx, spans); err == nil {
		err = r.annotatePending(ctx, c, others)
	}
	if err != nil {
		return err
	}
	return errNoSpan
}

// mayBeTemporary reports whether a failure leaves open whether the server has an API for
// annotations. The status is 0 if there was no answer.
func mayBeTemporary(status int) bool {
	switch status {
	case 0, http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError && status != http.StatusNotImplemented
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
		r.Phoenix = server.base
		r.unsaved = true
		return true
	case mayBeTemporary(status):
		r.annotationFailures++
	default:
		r.annotationFailures = maxAnnotationFailures
	}
	if r.annotationFailures >= maxAnnotationFailures {
		r.logger.Info("the trace server takes no annotations, so verdicts go to it as spans only", "answer", err)
	}
	return false
}
