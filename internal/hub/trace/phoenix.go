package trace

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	oi "github.com/Arize-ai/openinference/go/openinference-semantic-conventions"

	"huddle/internal/fault"
)

// ask makes a request of Phoenix's REST API, and returns the "data" of its answer.
func ask[T any](ctx context.Context, s *server, method, path string, body []byte) ([]T, error) {
	text, err := s.do(ctx, method, path, http.Header{"Content-Type": {"application/json"}}, body)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data []T `json:"data"`
	}
	if json.Unmarshal(text, &answer) != nil || answer.Data == nil {
		return nil, &responseError{status: http.StatusOK, body: string(text)}
	}
	return answer.Data, nil
}

// An annotation replaces any other with the same span and name.
type annotation struct {
	SpanID    string `json:"span_id"`
	Name      string `json:"name"`
	Annotator string `json:"annotator_kind"`
	Result    result `json:"result"`
}

type result struct {
	Label       string   `json:"label"`
	Score       *float64 `json:"score,omitempty"`
	Explanation string   `json:"explanation,omitempty"`
}

// annotate returns once all the annotations are stored. If Phoenix lacks any of
// their spans, it stores none and answers 404.
func (s *server) annotate(ctx context.Context, all ...annotation) error {
	body, err := json.Marshal(map[string][]annotation{"data": append([]annotation{}, all...)})
	if err == nil {
		_, err = ask[struct{}](ctx, s, http.MethodPost, "/v1/span_annotations?sync=true", body)
	}
	return err
}

// A Record is a span as Phoenix has it.
type Record struct {
	SpanID string    `json:"span_id"`
	Name   string    `json:"name"`
	Kind   string    `json:"kind"`
	Start  time.Time `json:"start"`
	Status string    `json:"status"`
	Output string    `json:"output,omitempty"` // its beginning
}

func errOff() error { return fault.New(fault.Refused, "tracing is off, so there are no traces") }

// Recent returns up to limit of a team's spans from Phoenix, newest first.
func (t *Tracer) Recent(ctx context.Context, teamName string, limit int) ([]Record, error) {
	if t == nil {
		return nil, errOff()
	}
	type span struct {
		Name    string    `json:"name"`
		Kind    string    `json:"span_kind"`
		Start   time.Time `json:"start_time"`
		Status  string    `json:"status_code"`
		Context struct {
			SpanID string `json:"span_id"`
		} `json:"context"`
		Attributes struct {
			Team   json.RawMessage `json:"session.id"`
			Output json.RawMessage `json:"output.value"`
		} `json:"attributes"`
	}
	name, _ := json.Marshal(teamName) // in quotes, a name such as 2030 is not taken for a number
	query := url.Values{
		"limit":     {strconv.Itoa(min(max(limit, 1), 100))},
		"attribute": {oi.SessionID + ":" + string(name)},
	}
	spans, err := ask[span](ctx, t.server, http.MethodGet,
		"/v1/projects/"+url.PathEscape(t.opts.Project)+"/spans?"+query.Encode(), nil)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "read traces, which takes Phoenix: %w", err)
	}
	var records []Record
	for _, s := range spans {
		if textOf(s.Attributes.Team) == teamName { // an older Phoenix ignores the filter
			records = append(records, Record{
				SpanID: s.Context.SpanID,
				Name:   s.Name,
				Kind:   s.Kind,
				Start:  s.Start,
				Status: s.Status,
				Output: fmt.Sprintf("%.300s", textOf(s.Attributes.Output)),
			})
		}
	}
	return records, nil
}

// textOf returns a JSON string's contents, or "" for any other value.
func textOf(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}

// Annotate writes a model's remark on a span in Phoenix, in place of its last one
// there. Verdicts do not come this way, but from the team's events.
func (t *Tracer) Annotate(ctx context.Context, spanID, label, explanation string) error {
	if t == nil {
		return errOff()
	}
	within, _ := ctx.Value(scopeKey{}).(scope)
	err := t.server.annotate(ctx, annotation{
		SpanID:    spanID,
		Name:      "intermediary",
		Annotator: oi.AnnotatorKindLLM,
		Result:    result{Label: within.shown(label), Explanation: within.shown(explanation)},
	})
	switch {
	case statusOf(err) == http.StatusNotFound:
		return fault.New(fault.NotFound, "the trace server has no span %q to annotate", spanID)
	case err != nil:
		return fault.New(fault.Unavailable, "annotate a span, which takes Phoenix: %w", err)
	}
	return nil
}
