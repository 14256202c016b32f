package a2a

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

type rpcRequest struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
}

// An rpcRouter gives each JSON-RPC request to its version's transport.
type rpcRouter struct {
	current http.Handler
	old     legacy
}

// ServeHTTP takes a request that names no version for 0.3 only if its method has a
// slash, as those of 0.3 do: some clients of 1.0 name none either.
func (rt rpcRouter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req rpcRequest
	body, err := io.ReadAll(r.Body)
	switch {
	case err != nil:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(req.answer(nil, refuse(a2a.ErrInvalidRequest, "%v", err))) // the caller may have hung up
		return
	case json.Unmarshal(body, &req) != nil || req.Version != "2.0": // both versions give the same answer
	case strings.Contains(req.Method, "/") && versionOf(r) != a2a.Version:
		rt.old.serveRPC(w, r, req)
		return
	case !strings.HasPrefix(req.Method, "Send"):
		req.Params = stripUnderscores(req.Params)
		body, _ = json.Marshal(req) // it was decoded from JSON
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	rt.current.ServeHTTP(w, r)
}

// stripUnderscores removes the underscores from the names of parameters such as task_id. The protocol's JSON is
// protobuf's, whose readers take either spelling; the SDK takes only one.
func stripUnderscores(params json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(params, &fields) != nil {
		return params
	}
	renamed := make(map[string]json.RawMessage, len(fields))
	for name, value := range fields {
		renamed[strings.ReplaceAll(name, "_", "")] = value // the SDK ignores case
	}
	data, _ := json.Marshal(renamed) // it was decoded from JSON
	return data
}
