package mcp

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"
)

// The SDK sets up a session for each stateless request and allocates a 32 KiB
// buffer each time it decodes a part of it, which is three quarters of the cost
// of a stored call. So the one request that matters for speed, a plain and
// faultless tools/call, is answered here. The shortcut refuses nothing: any doubt
// sends the request on to the SDK, which owns the protocol. A test holds the two
// to the same responses.

// maxPlainBody is the largest request that the shortcut considers.
const maxPlainBody = 32 << 10

// sessionless is the version from which each request says who it is from.
const sessionless = "2026-07-28"

// maxPlainBrackets keeps a request far from the SDK's limit on nesting.
const maxPlainBrackets = 100

type plainCall struct {
	id, arguments []byte
	name          string
}

// A field is a value in a JSON object. It refuses to be given twice, since
// decoders differ in what they make of that.
type field []byte

func (f *field) UnmarshalJSON(raw []byte) error {
	if *f != nil {
		return errors.New("repeated member")
	}
	*f = raw // the body outlives it
	return nil
}

type plainResponse struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  struct {
		Meta       sdk.Meta        `json:"_meta,omitempty"`
		Content    [1]plainText    `json:"content"`
		Structured json.RawMessage `json:"structuredContent"`
		IsError    bool            `json:"isError,omitempty"`
		Type       string          `json:"resultType,omitempty"`
	} `json:"result"`
}

type plainText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// shortcut answers a plain tool call and reports true, or leaves the request
// ready to be read again.
func (h *handler) shortcut(w http.ResponseWriter, r *http.Request, x invocation) bool {
	if !plainEnvelope(r) {
		return false
	}
	body := make([]byte, r.ContentLength)
	n, err := io.ReadFull(r.Body, body)
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:n]), r.Body))
	call, ok := decodePlain(body, r.Header)
	i := slices.IndexFunc(h.tools, func(t tool) bool { return t.name == call.name })
	if err != nil || !ok || i < 0 {
		return false
	}
	result := x.run(r.Context(), h.tools[i], call.arguments)
	resp := plainResponse{JSONRPC: "2.0", ID: call.id}
	resp.Result.Content[0] = plainText{Type: "text", Text: string(result.object)}
	resp.Result.Structured = result.object
	resp.Result.IsError = result.failed
	if r.Header.Get("Mcp-Protocol-Version") == sessionless {
		resp.Result.Meta = h.meta
		resp.Result.Type = "complete"
	}
	out := bufferFor(len(resp.Result.Content[0].Text) + len(resp.Result.Structured))
	out, _ = json.Append(out, &resp, json.TrustRawMessage) // every part of it is known to encode
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-cache, no-transform")
	_, _ = w.Write(out) // the trackingWriter records a failure
	return true
}

// plainEnvelope reports whether a request's method, size and headers allow the shortcut.
func plainEnvelope(r *http.Request) bool {
	accept := strings.Replace(r.Header.Get("Accept"), ", ", ",", 1)
	acceptsBoth := accept == "application/json,text/event-stream" || accept == "text/event-stream,application/json"
	small := r.ContentLength > 0 && r.ContentLength <= maxPlainBody
	isJSON := r.Header.Get("Content-Type") == "application/json"
	resumes := r.Header["Last-Event-Id"] != nil
	return r.Method == http.MethodPost && small && isJSON && acceptsBoth && !resumes
}

// decodePlain returns the tool call in a body, and false if there is any doubt that the SDK
// would accept it and read it the same way.
func decodePlain(body []byte, h http.Header) (call plainCall, ok bool) {
	var (
		request struct {
			JSONRPC string `json:"jsonrpc"`
			ID      field  `json:"id"`
			Method  field  `json:"method"`
			Params  field  `json:"params"`
		}
		params struct {
			Name      field `json:"name"`
			Arguments field `json:"arguments"`
			Meta      field `json:"_meta"`
		}
		meta = sdk.Meta{} // as in [tool.decode]
	)
	brackets := bytes.Count(body, []byte("{")) + bytes.Count(body, []byte("["))
	if brackets > maxPlainBrackets || !parse(body, &request) {
		return call, false
	}
	if request.JSONRPC != "2.0" || string(request.Method) != `"tools/call"` || !plainID(request.ID) {
		return call, false
	}
	if !parse(request.Params, &params) || !parse(params.Name, &call.name) {
		return call, false
	}
	if params.Meta != nil && !parse(params.Meta, &meta) {
		return call, false
	}
	call.id = request.ID
	call.arguments = params.Arguments
	switch version := h.Get("Mcp-Protocol-Version"); version {
	case "", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25":
		return call, meta[sdk.MetaKeyProtocolVersion] == nil
	case sessionless:
		return call, meta[sdk.MetaKeyProtocolVersion] == version && call.validSessionless(h, meta)
	}
	return call, false
}

// validSessionless reports whether a call passes the SDK's checks for the [sessionless] version.
func (c plainCall) validSessionless(h http.Header, meta sdk.Meta) bool {
	if h.Get("Mcp-Method") != "tools/call" || h.Get("Mcp-Name") != c.name {
		return false
	}
	if info, ok := meta[sdk.MetaKeyClientInfo]; ok && !fits[sdk.Implementation](info) {
		return false
	}
	if !fits[sdk.ClientCapabilities](meta[sdk.MetaKeyClientCapabilities]) {
		return false
	}
	return c.arguments == nil || parse(c.arguments, new(any)) // the SDK refuses a number out of range
}

// parse reports whether data is one value, with no member that v lacks.
func parse(data []byte, v any) bool {
	rest, err := json.Parse(data, v, json.DontMatchCaseInsensitiveStructFields|json.DisallowUnknownFields)
	return err == nil && len(rest) == 0
}

// fits reports whether a decoded value is a T.
func fits[T any](value any) bool {
	data, err := json.Append(nil, value, 0)
	if err == nil {
		_, err = json.Parse(data, new(T), json.DontMatchCaseInsensitiveStructFields|json.ZeroCopy)
	}
	return value != nil && err == nil
}

// plainID reports whether an id, which is valid JSON, is a string or a small whole number.
func plainID(id []byte) bool {
	const maxDigits = 15 // a float64 holds any such number exactly
	if len(id) == 0 {
		return false
	}
	return id[0] == '"' || len(id) <= maxDigits && len(bytes.Trim(id, "0123456789")) == 0
}
