package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"huddle/internal/fault"
)

// An Error is a call that got no reply. Its text never holds the key.
type Error struct {
	Status     int           // of the HTTP response; 0 if there was none, or it made no sense
	RetryAfter time.Duration // how long the provider asks to be left alone; 0 if it does not say
	Message    string
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Status, e.Message), ": ")
}

// Unwrap gives the error its [fault.Kind]: Invalid if sending the same request
// again would be no use, and otherwise Unavailable.
func (e *Error) Unwrap() error {
	switch e.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return fault.New(fault.Invalid, "%s", e.Message)
	default:
		return fault.New(fault.Unavailable, "%s", e.Message)
	}
}

// withSettingHint adds the setting that names the model to an error that says there is no such model.
func (e *Error) withSettingHint(setting string) *Error {
	if e.Status == http.StatusNotFound {
		e.Message += " (if the model has been retired or is misspelt, change " + setting +
			" under [model] in config.toml)"
	}
	return e
}

// errNoTurn is for a success that is not a model's, as from a wrong URL.
var errNoTurn = errors.New("the answer holds no turn of the model: check the model's url and provider")

func unreadable(err error) error { return fmt.Errorf("the answer cannot be read: %w", err) }

// An errorBody is what every provider puts in the field "error" of a body.
type errorBody struct {
	Code    json.RawMessage `json:"code"` // an HTTP status for Gemini and OpenRouter, and a word for OpenAI
	Message string          `json:"message"`
	Details []struct {
		RetryDelay string `json:"retryDelay"` // of Gemini's google.rpc.RetryInfo
	} `json:"details"`
}

// errorBodyIn returns the problem that a body reports, or nil.
func errorBodyIn(body []byte) *errorBody {
	var outer struct {
		Error json.RawMessage `json:"error"`
	}
	body = bytes.Trim(body, "[] \r\n") // Gemini wraps it in a list
	if json.Unmarshal(body, &outer) != nil {
		return nil
	}
	var text string // Ollama's is only that
	if json.Unmarshal(outer.Error, &text) == nil && text != "" {
		return &errorBody{Message: text}
	}
	var p *errorBody
	if json.Unmarshal(outer.Error, &p) != nil {
		return nil
	}
	return p
}

// asError returns the error for a problem, which may be nil, that came with the status 200.
// OpenRouter answers so once it has passed a request on.
func (p *errorBody) asError() *Error {
	e := &Error{Status: http.StatusBadGateway, Message: "the provider failed in the middle of its reply"}
	if p == nil {
		return e
	}
	e.Message = cmp.Or(p.Message, e.Message)
	if status, err := strconv.Atoi(string(p.Code)); err == nil && status >= http.StatusBadRequest {
		e.Status = status
	}
	return e
}

// failure reads an error response.
func failure(resp *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status says enough without it
	e := &Error{Status: resp.StatusCode, RetryAfter: retryAfter(resp.Header.Get("Retry-After")), Message: string(body)}
	if p := errorBodyIn(body); p != nil {
		e.Message = cmp.Or(p.Message, e.Message)
		for _, detail := range p.Details {
			delay, _ := time.ParseDuration(detail.RetryDelay)
			e.RetryAfter = max(e.RetryAfter, delay)
		}
	}
	if resp.StatusCode/100 == 3 {
		e.Message = "the endpoint redirects, which is not followed: set the model's url to where it is now"
	}
	return e
}

// retryAfter reads seconds or a date (RFC 9110, section 10.2.3).
func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
