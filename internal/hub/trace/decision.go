package trace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	oi "github.com/Arize-ai/openinference/go/openinference-semantic-conventions"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	otel "go.opentelemetry.io/otel/trace"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/quote"
)

// judgeName is the name of the annotation that holds an alert's verdict.
const judgeName = "agent_judge"

// An alert is a [team.Raised] event, which begins a trace: its span is the decision,
// and the events that deliver, drop or judge it are that span's children.
type alert struct {
	team string
	team.Event
}

// ids returns the trace and span ids for one of the alert's events. They are derived from
// the log, so a span that is made again, on any replica, has the same ids. The time
// tells apart two hubs' teams of one name, and a team from one that was forgotten.
func (al *alert) ids(event team.Seq) (otel.TraceID, otel.SpanID) {
	trace := sha256.Sum256(fmt.Appendf(nil, "%q %d %d", al.team, al.Seq, al.At.UnixMilli()))
	span := sha256.Sum256(fmt.Append(trace[:], event))
	return otel.TraceID(trace[:]), otel.SpanID(span[:])
}

// givenIDs has the SDK use the ids that are in a context.
type givenIDs struct{}

func (givenIDs) NewIDs(ctx context.Context) (otel.TraceID, otel.SpanID) {
	given, _ := ctx.Value(givenIDs{}).(otel.SpanContextConfig)
	return given.TraceID, given.SpanID
}

func (g givenIDs) NewSpanID(ctx context.Context, _ otel.TraceID) otel.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}

// span makes the span for one of an alert's events, and does not send it.
func (t *Tracer) span(
	ctx context.Context,
	al *alert,
	e *team.Event,
	name, kind string,
	attributes ...attribute.KeyValue,
) sdk.ReadOnlySpan {
	trace, id := al.ids(e.Seq)
	var parent otel.SpanContextConfig
	if e.Seq != al.Seq {
		parent.TraceID, parent.SpanID = al.ids(al.Seq)
	}
	ctx = otel.ContextWithSpanContext(ctx, otel.NewSpanContext(parent))
	ctx = context.WithValue(ctx, givenIDs{}, otel.SpanContextConfig{TraceID: trace, SpanID: id})
	_, span := t.decisions.Start(ctx, name, otel.WithTimestamp(e.At), otel.WithAttributes(append(attributes,
		attribute.String(oi.OpenInferenceSpanKind, kind), plain(oi.SessionID, al.team),
		plain(oi.AgentName, string(al.Agent)),
		attribute.Int64("huddle.alert.id", int64(al.Seq)), plain("huddle.alert.kind", string(al.Alert.Kind)))...))
	span.SetStatus(codes.Ok, "")
	span.End(otel.WithTimestamp(e.At))
	made, _ := span.(sdk.ReadOnlySpan) // as all are that the SDK samples
	return made
}

// decision makes the alert's own span.
func (t *Tracer) decision(ctx context.Context, al *alert) sdk.ReadOnlySpan {
	why := alerts.Reason(al.Alert)
	outcome := "tell"
	if al.Alert.Known {
		outcome = "need not tell"
	}
	evidence := t.scopeOf(al).text(oi.InputValue, strings.Join(why.Facts, "\n"))
	why.Facts = nil
	metadata, _ := json.Marshal(why) // it came from JSON
	return t.span(ctx, al, &al.Event, "alert "+string(al.Alert.Kind), oi.SpanKindChain, evidence,
		plain(oi.Metadata, string(metadata)),
		plain(oi.OutputValue, fmt.Sprintf("%s %s: [%s] %s", outcome, al.Agent, al.Alert.Kind, al.Alert.About())))
}

func (t *Tracer) scopeOf(al *alert) scope {
	return scope{al.team, al.Alert.Prompted && !t.opts.SharePrompts}
}

// followUp makes the span for an event that delivers, drops or judges an alert.
func (t *Tracer) followUp(ctx context.Context, al *alert, e *team.Event) sdk.ReadOnlySpan {
	if j := e.Judgement; j != nil {
		return t.span(ctx, al, e, "verdict", oi.SpanKindEvaluator, plain(oi.InputValue, t.grounds(al, j)),
			plain(oi.OutputValue, string(j.Verdict)))
	}
	if e.Kind == team.Dropped {
		return t.span(ctx, al, e, "drop", oi.SpanKindChain)
	}
	said := e.SaidOf(al.Seq)
	if !t.opts.SharePrompts {
		said.Text = quote.Strip(said.Text)
	}
	return t.span(ctx, al, e, "deliver", oi.SpanKindChain, t.scopeOf(al).text(oi.OutputValue, said.Text),
		attribute.Int("huddle.alert.tokens", said.Tokens))
}

// grounds returns the reason for a verdict. Only a model's reason can repeat a prompt.
func (t *Tracer) grounds(al *alert, j *team.Judgement) string {
	if j.Model != "" {
		return j.Model + ": " + t.scopeOf(al).shown(j.Grounds)
	}
	return string(al.Agent) + " " + j.Grounds
}

// verdictAnnotation returns a verdict as an annotation on its alert's span. An unclear one has
// no score, so that Phoenix's mean is the share acted on of those that are clear.
func (t *Tracer) verdictAnnotation(al *alert, j *team.Judgement) annotation {
	_, id := al.ids(al.Seq)
	a := annotation{
		SpanID:    id.String(),
		Name:      judgeName,
		Annotator: oi.AnnotatorKindCode,
		Result:    result{Label: string(j.Verdict), Explanation: t.grounds(al, j)},
	}
	if j.Model != "" {
		a.Annotator = oi.AnnotatorKindLLM
	}
	switch j.Verdict {
	case team.ActedOn:
		a.Result.Score = new(1.0)
	case team.Ignored:
		a.Result.Score = new(0.0)
	case team.Unclear:
	}
	return a
}
