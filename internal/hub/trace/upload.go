package trace

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"huddle/internal/retry"
)

// An uploader posts the spans that OpenTelemetry's exporter has encoded. It takes the
// place of that exporter's own HTTP client, which links all of gRPC.
type uploader struct {
	server *server
	tries  int
}

// Start implements otlptrace.Client.
func (uploader) Start(context.Context) error { return nil }

// Stop implements otlptrace.Client.
func (uploader) Stop(context.Context) error { return nil }

// UploadTraces implements otlptrace.Client.
func (u uploader) UploadTraces(ctx context.Context, spans []*otlp.ResourceSpans) error {
	// On the wire, TracesData is the collector's ExportTraceServiceRequest.
	message, err := proto.Marshal(&otlp.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	var body bytes.Buffer
	zipper := gzip.NewWriter(&body)
	_, err = zipper.Write(message)
	if err = errors.Join(err, zipper.Close()); err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/x-protobuf"}, "Content-Encoding": {"gzip"}}
	delays := retry.Backoff{First: 500 * time.Millisecond, Max: 5 * time.Second}
	for failures := 0; ; failures++ {
		_, err := u.server.do(ctx, http.MethodPost, tracesPath, header, body.Bytes())
		if err == nil || !retryable(err) || failures+1 == u.tries || !delays.Wait(ctx, failures) {
			return err
		}
	}
}

// retryable reports whether OTLP/HTTP lets a client try again after a failure.
func retryable(err error) bool {
	const noAnswer = 0
	statuses := []int{
		noAnswer, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable,
		http.StatusGatewayTimeout,
	}
	return slices.Contains(statuses, statusOf(err))
}
