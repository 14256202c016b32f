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
	maxAttempts      = 5      // when the endpoint fails on it as if it were the cause
)

// A cycle is one team's turn: one batch of its events, put to the model.
type cycle struct {
	*Intermediary
	team     string
	failures int // of this team's turns, in a row

	reading hub.Reading
	spans   []string // the ids of those that the model has read
}

// A setback is why the rules take over a batch.
type setback struct {
	why   string
	retry time.Time // when the model is asked about the batch again; zero means never
	busy  bool      // the endpoint answered 429 or 5xx
}

func (s *setback) Error() string { return s.why }

func giveUp(format string, args ...any) error { return &setback{why: fmt.Sprintf(format, args...)} }

func (c *cycle) run(ctx context.Context) turnEnd {
	if !c.hub.Leads(c.team) { // its new leader goes on from the cursor
		return turnEnd{}
	}
	err := c.review(ctx)
	s, ok := errors.AsType[*setback](err)
	if ok && ctx.Err() == nil {
		if err = c.leaveToRules(ctx, s); err == nil {
			return turnEnd{c.reading.More(), s.retry, fault.New(fault.Unavailable, "the model left the team to the rules: %w", s), s.busy}
		}
	}
	switch {
	case err == nil:
		return turnEnd{more: c.reading.More()}
	case ctx.Err() != nil:
	case c.failures < maxAttempts:
		c.Logger.Warn("the model's batch could not be read or recorded", "team", c.team, "error", err)
		return turnEnd{retry: time.Now().Add(backoff(c.failures)), err: err}
	}
	return turnEnd{err: err} // the cursor stands, for the team's next news
}

// review puts the next batch to the model, and moves the cursor past it.
func (c *cycle) review(ctx context.Context) (err error) {
	if c.reading, err = c.hub.Read(ctx, c.team); err != nil {
		return err
	}
	r := c.reading
	missed := (r.Cursor > 0 || r.Withheld > 0) && (r.Skipped > 0 || r.Stale) // what came before the model did is not its to miss
	if missed {
		if err := c.leaveToRules(ctx, &setback{why: "the model has fallen behind, so it will not hear of the oldest events", retry: time.Now()}); err != nil {
			return err
		}
	}
	if r.Text != "" {
		if err := c.consult(ctx); err != nil {
			return err
		}
	} else if !r.More() && !missed {
		return nil // these events cost less to read again than to write off
	}
	return c.hub.Consult(ctx, c.team, team.Consultation{Through: r.Through})
}

// leaveToRules says so in the log, the team's events and its status.
func (c *cycle) leaveToRules(ctx context.Context, s *setback) error {
	record := team.Consultation{Through: c.reading.Through, Trouble: s.why}
	if !s.retry.IsZero() {
		record.Through, record.Until = 0, new(s.retry.Truncate(time.Millisecond).UTC())
	}
	c.Logger.Warn("the rules take over from the model", "team", c.team, "why", s.why, "asks_again", !s.retry.IsZero())
	return c.hub.Consult(ctx, c.team, record)
}

func (c *cycle) consult(ctx context.Context) (err error) {
	if why, until := c.health.resting(time.Now()); why != "" {
		return &setback{why: why, retry: until}
	}
	var last string
	ctx, span := c.Tracer.Cycle(ctx, c.team, c.reading.Text, c.sharePrompts)
	defer func() { span.End(last, err) }()
	last, err = c.converse(ctx, c.reading.Text+c.nearInMeaning(ctx))
	return err
}

// converse lets the model use its tools until it has finished, and returns its last words.
func (c *cycle) converse(ctx context.Context, dossier string) (string, error) {
	var (
		r = model.Request{
			System:   instructions(c.settings.Mode),
			Tools:    c.tools.declared(),
			Messages: []model.Message{{Text: dossier}},
		}
		corrected bool  // it has been asked to try again, which is done once
		acted     bool  // it has made a call
		garbled   error // what was wrong with its latest attempt at one
	)
	for step := 0; step < maxSteps && r.Tokens() <= maxContext; step++ {
		reply, err := c.ask(ctx, r)
		if err != nil {
			return "", err
		}
		if len(reply.Calls) > 0 {
			var results []model.Result
			results, garbled = c.useAll(ctx, reply.Calls)
			r.Messages = append(r.Messages, reply.Message, model.Message{Results: results})
			acted = true
			continue
		}
		flaw := c.tools.flawOf(reply, !acted && c.reading.Withheld > 0)
		switch {
		case reply.Stop == model.Refused:
			return "", giveUp("the model refused the batch (%s)", team.Show(reply.Reason))
		case flaw == "" && garbled != nil:
			return "", giveUp("the model did not correct a malformed tool call: %v", garbled)
		case flaw == "":
			return reply.Text, nil
		case corrected:
			return "", giveUp("the model's reply was %s again (%s)", flaw, team.Show(reply.Reason))
		case flaw != undecided && flaw != truncated: // it meant to act, so a later "done" is no decision
			garbled = fmt.Errorf("its reply was %s", flaw)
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
func (c *cycle) ask(ctx context.Context, r model.Request) (reply model.Reply, err error) {
	var failure error
	err = c.metered(ctx, r.Tokens(), c.settings.MaxOutputTokens, func(ctx context.Context, output int) team.Spend {
		stall := time.AfterFunc(team.MaxWithholding, func() { c.health.set(errors.New("the model is slow to answer")) })
		defer stall.Stop()
		r.MaxTokens = output
		ctx, span := c.Tracer.ModelCall(ctx, c.traced(r))
		reply, failure = c.client.Complete(ctx, r)
		if span.Answered(tracedReply(reply), failure); failure != nil {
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
func (c *cycle) failed(e *model.Error) *setback {
	now := time.Now()
	s := &setback{why: c.settings.Name + " failed: " + e.Error(), busy: e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError}
	s.retry = c.health.fail(s.why, e.RetryAfter, now)
	switch own := now.Add(backoff(c.failures)); {
	case fault.KindOf(e) == fault.Invalid, e.Status == http.StatusInternalServerError && c.failures+1 >= maxAttempts:
		s.retry = time.Time{}
	case own.After(s.retry): // the endpoint answers others, or the batch's first steps
		s.retry = own
	}
	return s
}

// metered makes a call if the budget has room for it, under the time-out.
func (c *cycle) metered(ctx context.Context, input, output int, call func(ctx context.Context, output int) team.Spend) error {
	b, err := c.hub.Backlog(ctx, c.team)
	if err != nil {
		return err
	}
	now := time.Now()
	if output, err = c.budget.reserve(c.team, b.Spent, input, output, now); err != nil {
		return &setback{why: err.Error(), retry: now.Truncate(time.Hour).Add(time.Hour)}
	}
	bounded, cancel := context.WithTimeout(ctx, c.settings.Timeout.Duration)
	defer cancel()
	spend := call(bounded, output)
	if c.budget.record(c.team, b.Spent+spend.Tokens(), now); spend.Calls == 0 {
		return nil
	}
	// What has been spent is recorded even as the hub stops.
	return c.hub.Consult(context.WithoutCancel(ctx), c.team, team.Consultation{Spend: priced(spend, c.settings)})
}
