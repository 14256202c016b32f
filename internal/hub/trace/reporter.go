package trace

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"

	"huddle/internal/retry"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// A Log returns up to limit of a team's stored events that follow seq, oldest first.
type Log func(ctx context.Context, teamName string, seq team.Seq, limit int) ([]team.Event, error)

// A Reporter sends each alert in the teams' logs as a trace, and its verdict as an
// annotation. It reads what has been stored, so it holds up no call and loses nothing
// while the server is away. A nil Reporter does nothing.
type Reporter struct {
	tracer *Tracer
	log    Log
	path   string
	logger *slog.Logger

	mu   sync.Mutex
	news map[string]cursor // by team, the first event that Run has not been told of yet
	wake chan struct{}

	// Only Run's goroutine uses these.
	progress
	unsaved            bool
	spans, verdicts    attempts
	annotationFailures int // failures of a server that has never taken an annotation
}

const progressNotSaved = "cannot keep the place that traces have reached"

// NewReporter returns a reporter that keeps its place in the file at path, or nil if
// t is. It must be made before the hub takes calls.
func NewReporter(t *Tracer, log Log, path string, logger *slog.Logger) *Reporter {
	p, err := readProgress(path)
	if p != nil && p.setEnabled(t != nil, time.Now()) {
		err = p.write(path)
	}
	if err != nil {
		logger.Warn(progressNotSaved, "file", path, "error", err)
	}
	if t == nil {
		return nil
	}
	r := &Reporter{
		tracer: t,
		log:    log,
		path:   path,
		logger: logger,
		news:   make(map[string]cursor),
		wake:   make(chan struct{}, 1),
	}
	if p != nil {
		r.progress = *p
	}
	maps.DeleteFunc(r.Teams, func(_ string, c *cursor) bool { return c == nil })
	if r.Teams == nil {
		r.Teams = make(map[string]*cursor)
	}
	for _, c := range r.Teams {
		c.behind = true
	}
	return r
}

// Observe is told of each commit. It never blocks.
func (r *Reporter) Observe(teamName string, events []team.Event) {
	if r == nil || len(events) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if events[0].Seq == 1 { // what came before has been forgotten
		delete(r.news, teamName)
	}
	i := slices.IndexFunc(events, func(e team.Event) bool { return len(e.Alerts()) > 0 })
	if _, known := r.news[teamName]; known || i < 0 {
		return
	}
	r.news[teamName] = cursor{Seq: events[i].Seq, At: events[i].At}
	sleep.Wake(r.wake)
}

// Run reports until ctx ends, and for a second more at most. What is left then waits for the next start.
func (r *Reporter) Run(ctx context.Context) {
	const gather = 250 * time.Millisecond
	if r == nil {
		return
	}
	for ctx.Err() == nil {
		r.round(ctx)
		sleep.For(ctx, gather)
		if r.done() {
			select {
			case <-r.wake:
			case <-ctx.Done():
			}
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	r.round(ctx)
}

func (r *Reporter) round(ctx context.Context) {
	r.takeNews(ctx)
	r.save() // before the server can keep it waiting
	r.attempt(ctx, &r.spans, "spans", r.sendSpans)
	r.attempt(ctx, &r.verdicts, "verdicts", r.sendVerdicts)
	r.save()
}

// done reports whether everything that Run knows of has been sent.
func (r *Reporter) done() bool {
	for _, c := range r.Teams {
		if c.behind || len(c.Pending) > 0 {
			return false
		}
	}
	return true
}

// takeNews marks the teams that have new events. One that has no valid cursor starts at the first of them.
func (r *Reporter) takeNews(ctx context.Context) {
	r.mu.Lock()
	news := r.news
	r.news = make(map[string]cursor)
	r.mu.Unlock()
	for name, first := range news {
		if c := r.Teams[name]; c == nil || r.isStale(context.WithoutCancel(ctx), name, c) {
			r.Teams[name] = &first
			r.unsaved = true
		}
		r.Teams[name].behind = true
	}
}

// isStale reports whether a cursor's log is gone: its team has been forgotten, or put
// back from a backup, or has been quiet for so long that all is pruned.
func (r *Reporter) isStale(ctx context.Context, teamName string, c *cursor) bool {
	page, err := r.log(ctx, teamName, c.Seq-1, 1)
	return err == nil && (len(page) == 0 || page[0].Seq == c.Seq && !page[0].At.Equal(c.At))
}

func (r *Reporter) save() {
	if !r.unsaved {
		return
	}
	r.unsaved = false
	if err := r.write(r.path); err != nil {
		r.logger.Warn(progressNotSaved, "file", r.path, "error", err)
	}
}

// attempts records the failures in a row at sending one kind of thing.
type attempts struct {
	failures int
	next     time.Time
	warned   bool
}

// attempt has send deal with each team, unless it is too soon after a failure.
func (r *Reporter) attempt(
	ctx context.Context,
	state *attempts,
	what string,
	send func(context.Context, string, *cursor) error,
) {
	const warnAfter = 5 // failures
	if time.Now().Before(state.next) {
		return
	}
	var failure error
	for name, c := range r.Teams {
		if err := send(ctx, name, c); err != nil {
			failure = err
			if !errors.Is(err, errNoSpan) { // the server will fare no better with the next team
				break
			}
		}
	}
	if failure == nil || ctx.Err() != nil {
		*state = attempts{}
		return
	}
	delay := retry.Backoff{First: 200 * time.Millisecond, Max: 30 * time.Second}.Delay(state.failures)
	state.next = time.Now().Add(max(delay, retryAfterOf(failure)))
	state.failures++
	if state.failures >= warnAfter && !state.warned {
		state.warned = true
		r.logger.Warn("cannot send "+what+" yet, and will go on trying: check [traces] in config.toml",
			"error", failure)
	}
}

// sendSpans sends the spans for a team's next events. It stops after a while, so that a
// busy team holds up neither the others nor its own verdicts.
func (r *Reporter) sendSpans(ctx context.Context, teamName string, c *cursor) error {
	const (
		pageSize   = 500
		pages      = 20
		maxPending = 10_000
	)
	if c.behind && r.isStale(ctx, teamName, c) {
		delete(r.Teams, teamName)
		r.unsaved = true
		return nil
	}
	for i := 0; c.behind && i < pages && len(c.Pending) < maxPending; i++ {
		after := c.Seq
		if !c.Sent {
			after--
		}
		page, err := r.log(ctx, teamName, after, pageSize)
		if err == nil {
			err = r.sendPage(ctx, teamName, c, page)
		}
		if err != nil {
			return err
		}
		c.behind = len(page) == pageSize
	}
	return nil
}

// sendPage sends the spans for some events, and moves the cursor past them.
func (r *Reporter) sendPage(ctx context.Context, teamName string, c *cursor, page []team.Event) error {
	var spans []sdk.ReadOnlySpan
	for i := range page {
		e := &page[i]
		for _, id := range e.Alerts() {
			if r.paused(e.At) {
				break
			}
			switch al, err := r.alert(ctx, teamName, id); {
			case err != nil:
				return err
			case al == nil:
			case e.Kind == team.Raised:
				spans = append(spans, r.tracer.decision(ctx, al))
			default:
				spans = append(spans, r.tracer.followUp(ctx, al, e))
			}
		}
	}
	if err := r.export(ctx, spans); err != nil {
		return err
	}
	for _, e := range page {
		c.Seq = e.Seq
		c.At = e.At
		c.Sent = true
		r.unsaved = true
		if e.Kind == team.Judged && !r.paused(e.At) {
			if c.Pending == nil {
				c.Pending = make(map[team.Seq]team.Seq)
			}
			c.Pending[e.Judgement.Alert] = e.Seq
		}
	}
	return nil
}

// export sends spans. It drops those that the server rejects as invalid,
// since they would hold back all the rest.
func (r *Reporter) export(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if len(spans) == 0 {
		return nil
	}
	err := r.tracer.once.ExportSpans(ctx, spans)
	final := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	if slices.Contains(final, statusOf(err)) {
		r.logger.Warn("the trace server has rejected spans", "error", err)
		return nil
	}
	return err
}

// event returns a stored event of a kind, or nil if it has been pruned.
func (r *Reporter) event(ctx context.Context, teamName string, seq team.Seq, kind team.EventKind) (*team.Event, error) {
	page, err := r.log(ctx, teamName, seq-1, 1)
	if err != nil || len(page) == 0 || page[0].Seq != seq || page[0].Kind != kind {
		return nil, err
	}
	return &page[0], nil
}

func (r *Reporter) alert(ctx context.Context, teamName string, id team.Seq) (*alert, error) {
	e, err := r.event(ctx, teamName, id, team.Raised)
	if e == nil {
		return nil, err
	}
	return &alert{teamName, *e}, nil
}
