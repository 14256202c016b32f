package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
)

// Probe checks that the server takes spans with the key, by sending it none. An empty
// body is a valid OTLP request.
func (t *Tracer) Probe(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.server.base+tracesPath, http.NoBody)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-protobuf")
	resp, err := t.server.client.Do(req)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without the URL, which may hold a secret
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the trace server answered %s", resp.Status)
	}
	return nil
}
