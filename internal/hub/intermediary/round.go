package intermediary

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/intermediary/model"
	"huddle/internal/team"
)

// Bounds on one batch.
const (
	maxSteps         = 6      // calls to the model
	maxCallsEachStep = 16     // of tools
	maxContext       = 32_000 // tokens, as estimated
	maxAttempts      = 5      // at a batch that seems to be what makes the endpoint fail
)

// A round puts one batch of a team's events to the model.
type round struct {
	*Intermediary
	team     string
	failures int // how many of this team's rounds have failed in a row

	reading hub.Reading
	spans   []string // the ids of the trace spans that the model has read
}

// A fallbackError says why the model did not handle a batch, which falls back to the rules.
type fallbackError struct {
	why   string
	retry time.Time // when the model is asked about the batch again; zero means never
	busy  bool      // the endpoint answered 429 or 5xx
}

func (s *fallbackError) Error() string { return s.why }

func giveUp(format string, args ...any) error {
	return &fallbackError{why: fmt.Sprintf(format, args...)}
}

// run does the round, and falls back to the rules if the model fails.
func (c *round) run(ctx context.Context) roundResult {
	if !c.hub.Leads(c.team) { // its new leader goes on from the cursor
		return roundResult{}
	}
	err := c.review(ctx)
	s, ok := errors.AsType[*fallbackError](err)
	if ok && ctx.Err() == nil {
		if err = c.fallBack(ctx, s); err == nil {
			return roundResult{
				more:  c.reading.More(),
				retry: s.retry,
				err:   fault.New(fault.Unavailable, "the model left the team to the rules: %w", s),
				busy:  s.busy,
			}
		}
	}
	switch {
	case err == nil:
		return roundResult{more: c.reading.More()}
	case ctx.Err() != nil:
	case c.failures < maxAttempts:
		c.Logger.Warn("the model's batch could not be read or recorded", "team", c.team, "error", err)
		return roundResult{retry: time.Now().Add(backoff(c.failures)), err: err}
	}
	return roundResult{err: err} // the cursor has not moved, so the team's next round reads the batch again
}

// review puts the next batch to the model, and moves the cursor past it.
func (c *round) review(ctx context.Context) (err error) {
	if c.reading, err = c.hub.Read(ctx, c.team); err != nil {
		return err
	}
	r := c.reading
	// Events from before the model was turned on do not count as missed.
	hasStarted := r.Cursor > 0 || r.Withheld > 0
	missed := hasStarted && (r.Skipped > 0 || r.Stale)
	if missed {
		const why = "the model has fallen behind, so it will not hear of the oldest events"
		if err := c.fallBack(ctx, &fallbackError{why: why, retry: time.Now()}); err != nil {
			return err
		}
	}
	if r.Text != "" {
		if err := c.consult(ctx); err != nil {
			return err
		}
	} else if !r.More() && !missed && !r.Alone {
		return nil // to read these events again is cheaper than to store a new cursor
	}
	return c.hub.Consult(ctx, c.team, team.Consultation{Through: r.Through})
}

// fallBack records the fallback in the hub's log and in the team's events, and so in its status.
func (c *round) fallBack(ctx context.Context, s *fallbackError) error {
	record := team.Consultation{Through: c.reading.Through, Trouble: s.why}
	if !s.retry.IsZero() {
		record.Through = 0
		record.Until = new(s.retry.Truncate(time.Millisecond).UTC())
	}
	c.Logger.Warn("the rules take over from the model", "team", c.team, "why", s.why, "asks_again", !s.retry.IsZero())
	return c.hub.Consult(ctx, c.team, record)
}

// consult has one traced conversation about the batch, unless the endpoint is backing off.
func (c *round) consult(ctx context.Context) (err error) {
	if why, until := c.health.backingOff(time.Now()); why != "" {
		return &fallbackError{why: why, retry: until}
	}
	var last string
	ctx, span := c.Tracer.Round(ctx, c.team, c.reading.Text, c.sharePrompts)
	defer func() { span.End(last, err) }()
	last, err = c.converse(ctx, c.reading.Text+c.similarPassages(ctx))
	return err
}

// converse lets the model use its tools until it has finished, and returns its last words.
func (c *round) converse(ctx context.Context, input string) (string, error) {
	var (
		r = model.Request{
			System:   instructions(c.settings.Mode),
			Tools:    c.tools.declared(),
			Messages: []model.Message{{Text: input}},
		}
		corrected     bool  // the model has been asked to try again, which happens only once
		acted         bool  // it has made a call
		malformedCall error // what was wrong with its latest attempt at one
	)
	for step := 0; step < maxSteps && r.Tokens() <= maxContext; step++ {
		reply, err := c.ask(ctx, r)
		if err != nil {
			return "", err
		}
		if len(reply.Calls) > 0 {
			var results []model.Result
			results, malformedCall = c.useAll(ctx, reply.Calls)
			r.Messages = append(r.Messages, reply.Message, model.Message{Results: results})
			acted = true
			continue
		}
		flaw := c.tools.flawOf(reply, !acted && c.reading.Withheld > 0)
		switch {
		case reply.Stop == model.Refused:
			return "", giveUp("the model refused the batch (%s)", team.Show(reply.Reason))
		case flaw == "" && malformedCall != nil:
			return "", giveUp("the model did not correct a malformed tool call: %v", malformedCall)
		case flaw == "":
			return reply.Text, nil
		case corrected:
			return "", giveUp("the model's reply was %s again (%s)", flaw, team.Show(reply.Reason))
		case flaw != undecided && flaw != truncated: // it meant to act, so a later "done" does not count
			malformedCall = fmt.Errorf("its reply was %s", flaw)
		}
		// The conversation only grows, since Anthropic binds the model's thinking to all that came before it.
		if reply.Stop == model.Finished {
			r.Messages = append(r.Messages, reply.Message)
		}
		r.Messages = append(r.Messages, model.Message{Text: secondTry})
		corrected = true
	}
	return "", giveUp("the model did not finish within %d steps and %d tokens of context", maxSteps, maxContext)
}

// ask makes one call within the budget, and records what it cost.
func (c *round) ask(ctx context.Context, r model.Request) (reply model.Reply, err error) {
	var failure error
	err = c.metered(ctx, r.Tokens(), c.settings.MaxOutputTokens, func(ctx context.Context, output int) team.Spend {
		stall := time.AfterFunc(team.MaxWithholding, func() { c.health.set(errors.New("the model is slow to answer")) })
		defer stall.Stop()
		r.MaxTokens = output
		ctx, span := c.Tracer.ModelCall(ctx, c.traced(r))
		reply, failure = c.client.Complete(ctx, r)
		span.Answered(tracedReply(reply), failure)
		if failure != nil {
			return chargeForFailure(ctx, team.Spend{Calls: 1, Input: r.Tokens(), Output: output})
		}
		return team.Spend{Calls: 1, Input: reply.Usage.Input, Output: reply.Usage.Output}
	})
	if e, ok := errors.AsType[*model.Error](failure); ok && ctx.Err() == nil {
		return reply, c.failed(e)
	}
	if err == nil && failure == nil {
		c.health.answered(time.Now())
	}
	return reply, errors.Join(err, failure)
}

// failed decides what a call that got no reply means for the batch.
func (c *round) failed(e *model.Error) *fallbackError {
	now := time.Now()
	s := &fallbackError{
		why:  c.settings.Name + " failed: " + e.Error(),
		busy: e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError,
	}
	s.retry = c.health.fail(s.why, e.RetryAfter, now)
	failsEveryTime := e.Status == http.StatusInternalServerError && c.failures+1 >= maxAttempts
	own := now.Add(backoff(c.failures))
	switch {
	case fault.KindOf(e) == fault.Invalid, failsEveryTime:
		s.retry = time.Time{}
	case own.After(s.retry): // other calls have succeeded and reset the endpoint's backoff, but not the team's
		s.retry = own
	}
	return s
}

// metered makes a call if the budget has room for it, under the time-out.
func (c *round) metered(
	ctx context.Context,
	input, output int,
	call func(ctx context.Context, output int) team.Spend,
) error {
	b, err := c.hub.Backlog(ctx, c.team)
	if err != nil {
		return err
	}
	now := time.Now()
	if output, err = c.budget.reserve(c.team, b.Spent, input, output, now); err != nil {
		return &fallbackError{why: err.Error(), retry: now.Truncate(time.Hour).Add(time.Hour)}
	}
	bounded, cancel := context.WithTimeout(ctx, c.settings.Timeout.Duration)
	defer cancel()
	spend := call(bounded, output)
	c.budget.record(c.team, b.Spent+spend.Tokens(), now)
	if spend.Calls == 0 {
		return nil
	}
	// What has been spent is recorded even as the hub stops.
	return c.hub.Consult(context.WithoutCancel(ctx), c.team, team.Consultation{Spend: priced(spend, c.settings)})
}
