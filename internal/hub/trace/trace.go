// Package trace sends what Huddle decides to Phoenix, or any OTLP endpoint, as
// OpenTelemetry spans with OpenInference's attributes.
//
// A nil [*Tracer] is tracing turned off: it and its nil spans do nothing.
package trace

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	otel "go.opentelemetry.io/otel/trace"
)

// DefaultProject is the default of [Options.Project].
const DefaultProject = "huddle"

const (
	tracesPath     = "/v1/traces"
	requestTimeout = 10 * time.Second
	batchTries     = 8 // which take about half a minute
)

// Options configure a [Tracer].
type Options struct {
	Endpoint string // the server's URL, with or without /v1/traces; "" turns tracing off
	Project  string // Phoenix's project; "" means [DefaultProject]

	// Key, if set, returns the key for a request, or "" for none. It goes in KeyHeader
	// or, if that is "", as a bearer token.
	Key       func() (string, error)
	KeyHeader string

	SharePrompts bool         // spans may hold what users typed
	Logger       *slog.Logger // nil means no log

	// Transport carries the requests. Nil means the network.
	Transport http.RoundTripper
}

// A Tracer records spans. It is safe for concurrent use, and only its methods
// that return an error wait for the network.
type Tracer struct {
	opts     Options
	server   *server
	resource *resource.Resource
	provider *sdk.TracerProvider
	spans    otel.Tracer // makes the intermediary's spans, which are batched and may be lost

	// A [Reporter] makes its spans with decisions and sends them with once, which does not retry.
	decisions otel.Tracer
	once      sdk.SpanExporter
}

// New returns a tracer, which the caller closes, or nil if there is no endpoint.
func New(ctx context.Context, opts Options) (*Tracer, error) {
	if opts.Endpoint == "" {
		return nil, nil
	}
	opts.Project = cmp.Or(opts.Project, DefaultProject)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Key == nil {
		opts.Key = func() (string, error) { return "", nil }
	}
	if opts.Transport == nil {
		opts.Transport = http.DefaultTransport
	}
	t := &Tracer{
		opts: opts,
		server: &server{
			base: strings.TrimSuffix(strings.TrimRight(opts.Endpoint, "/"), tracesPath),
			client: &http.Client{
				Transport: transport{next: opts.Transport, key: opts.Key, header: opts.KeyHeader},
				Timeout:   requestTimeout,
				// No redirect is followed, so the key goes to no other server.
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			},
		},
		resource: resource.NewSchemaless(attribute.String("service.name", "huddle"),
			attribute.String("openinference.project.name", opts.Project)),
	}
	exporter, err := otlptrace.New(ctx, uploader{t.server, batchTries})
	if err != nil {
		return nil, err
	}
	if t.once, err = otlptrace.New(ctx, uploader{t.server, 1}); err != nil {
		return nil, err
	}
	_, t.decisions = t.provide(sdk.WithIDGenerator(givenIDs{}))
	t.provider, t.spans = t.provide(sdk.WithBatcher(exporter, sdk.WithBatchTimeout(time.Second),
		sdk.WithMaxExportBatchSize(32)))
	return t, nil
}

func (t *Tracer) provide(option sdk.TracerProviderOption) (*sdk.TracerProvider, otel.Tracer) {
	limits := sdk.NewSpanLimits()
	limits.AttributeCountLimit = 1_000 // each message of a model call takes several
	p := sdk.NewTracerProvider(option, sdk.WithResource(t.resource), sdk.WithSampler(sdk.AlwaysSample()),
		sdk.WithRawSpanLimits(limits))
	return p, p.Tracer("huddle")
}

// Close sends the spans that are left, for a moment at most.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if err := errors.Join(t.provider.Shutdown(ctx), t.once.Shutdown(ctx)); err != nil {
		t.opts.Logger.Warn("the last spans were not sent", "error", err)
	}
}
