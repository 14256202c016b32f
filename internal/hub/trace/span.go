package trace

import (
	"context"
	"strings"

	oi "github.com/Arize-ai/openinference/go/openinference-semantic-conventions"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	otel "go.opentelemetry.io/otel/trace"

	"huddle/internal/mask"
)

// redacted stands for text that may not leave the machine. It is OpenInference's word.
const redacted = "__REDACTED__"

// A Span is one step of the intermediary's work. Its owner ends it once.
type Span struct {
	span otel.Span
	scope
}

// A scope is what the spans of one round have in common.
type scope struct {
	team    string
	private bool // its texts are redacted
}

type scopeKey struct{}

// A Message is one turn of a conversation with a model.
type Message struct {
	Role    string // system, user, assistant or tool
	Content string
	Calls   []Call
	CallID  string // of the call that a tool's message answers
}

// A Call is a model's use of a tool.
type Call struct {
	ID, Name  string
	Arguments string // JSON
}

// A Request is what a model is asked.
type Request struct {
	Provider string // as OpenInference names it: google, openai or anthropic
	Model    string
	Messages []Message
	Tools    []string // the JSON schema of each
}

// A Response is a model's answer.
type Response struct {
	Message
	InputTokens, OutputTokens int
}

// Round starts the span of one round of the intermediary, which the spans started
// with the returned context belong to. Prompted says that the model may see a user's
// prompt in it; the round's texts are then redacted, unless prompts are shared.
func (t *Tracer) Round(ctx context.Context, teamName, input string, prompted bool) (context.Context, *Span) {
	if t == nil {
		return ctx, nil
	}
	ctx = context.WithValue(ctx, scopeKey{}, scope{teamName, prompted && !t.opts.SharePrompts})
	ctx, s := t.start(ctx, "cycle", oi.SpanKindAgent)
	s.span.SetAttributes(attribute.String(oi.AgentName, "intermediary"), s.text(oi.InputValue, input))
	return ctx, s
}

// ModelCall starts the span of one request to a model. [Span.Answered] ends it.
func (t *Tracer) ModelCall(ctx context.Context, r Request) (context.Context, *Span) {
	if t == nil {
		return ctx, nil
	}
	ctx, s := t.start(ctx, "model", oi.SpanKindLLM)
	s.span.SetAttributes(plain(oi.LLMProvider, r.Provider), plain(oi.LLMModelName, r.Model))
	for i, schema := range r.Tools {
		s.span.SetAttributes(plain(oi.LLMToolKey(i), schema))
	}
	for i, m := range r.Messages {
		s.span.SetAttributes(plain(oi.LLMInputMessageRoleKey(i), m.Role),
			s.text(oi.LLMInputMessageContentKey(i), m.Content))
		if m.CallID != "" {
			s.span.SetAttributes(plain(oi.LLMInputMessageToolCallIDKey(i), m.CallID))
		}
		s.calls(i, m.Calls, oi.LLMInputMessageToolCallKey)
	}
	return ctx, s
}

// ToolCall starts the span of a model's use of a tool.
func (t *Tracer) ToolCall(ctx context.Context, c Call) (context.Context, *Span) {
	if t == nil {
		return ctx, nil
	}
	ctx, s := t.start(ctx, c.Name, oi.SpanKindTool)
	s.span.SetAttributes(plain(oi.ToolName, c.Name), plain(oi.ToolID, c.ID), s.text(oi.InputValue, c.Arguments))
	if !s.private {
		s.span.SetAttributes(attribute.String(oi.InputMimeType, oi.MimeTypeJSON))
	}
	return ctx, s
}

func (t *Tracer) start(ctx context.Context, name, kind string) (context.Context, *Span) {
	within, _ := ctx.Value(scopeKey{}).(scope)
	ctx, span := t.spans.Start(ctx, sanitize(name), //nolint:spancheck // the caller ends it
		otel.WithAttributes(attribute.String(oi.OpenInferenceSpanKind, kind), plain(oi.SessionID, within.team)))
	return ctx, &Span{span, within} //nolint:spancheck // the same
}

// Answered ends the span of a model call.
func (s *Span) Answered(r Response, err error) {
	if s == nil {
		return
	}
	if err == nil {
		s.span.SetAttributes(attribute.String(oi.LLMOutputMessageRoleKey(0), "assistant"),
			s.text(oi.LLMOutputMessageContentKey(0), r.Content))
		s.calls(0, r.Calls, oi.LLMOutputMessageToolCallKey)
	}
	s.span.SetAttributes(attribute.Int(oi.LLMTokenCountPrompt, r.InputTokens),
		attribute.Int(oi.LLMTokenCountCompletion, r.OutputTokens),
		attribute.Int(oi.LLMTokenCountTotal, r.InputTokens+r.OutputTokens))
	s.End(r.Content, err)
}

// End ends a span with what came of it.
func (s *Span) End(output string, err error) {
	if s == nil {
		return
	}
	if output != "" {
		s.span.SetAttributes(s.text(oi.OutputValue, output))
	}
	if err != nil {
		s.span.SetStatus(codes.Error, s.shown(err.Error())) // a provider may quote the request
	} else {
		s.span.SetStatus(codes.Ok, "")
	}
	s.span.End()
}

// ID returns what [Tracer.Annotate] knows the span by, or "" if tracing is off.
func (s *Span) ID() string {
	if s == nil {
		return ""
	}
	return s.span.SpanContext().SpanID().String()
}

func (s *Span) calls(message int, calls []Call, key func(message, call int, field string) string) {
	for i, c := range calls {
		s.span.SetAttributes(plain(key(message, i, oi.ToolCallID), c.ID),
			plain(key(message, i, oi.ToolCallFunctionName), c.Name),
			s.text(key(message, i, oi.ToolCallFunctionArgumentsJSON), c.Arguments))
	}
}

// text is an attribute that may hold anyone's words.
func (s scope) text(key, value string) attribute.KeyValue {
	return attribute.String(key, s.shown(value))
}

func (s scope) shown(text string) string {
	if s.private && text != "" {
		return redacted
	}
	return sanitize(mask.Secrets(text))
}

// plain is an attribute that holds no prompt.
func plain(key, value string) attribute.KeyValue { return attribute.String(key, sanitize(value)) }

// sanitize bounds a text and makes it UTF-8, without which protobuf refuses its whole batch.
func sanitize(text string) string {
	const most = 32 << 10
	return strings.ToValidUTF8(text[:min(len(text), most)], "\uFFFD")
}
