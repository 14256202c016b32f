package model

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// Probe checks that the endpoint answers and accepts the key, and spends no tokens. It
// asks the endpoint to describe its models. Its error is an [*Error].
func (c *Client) Probe(ctx context.Context) error {
	web := &http.Client{Transport: c.transport}
	base, describe, complete := c.probePaths()
	err := getJSON(ctx, web, base+describe)
	if hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusMethodNotAllowed) ||
		hasStatus(err, http.StatusNotImplemented) {
		// Some gateways serve only completions. One that is there rejects a request with no messages.
		_, err = post[json.RawMessage](ctx, web, base, complete, map[string]string{"model": c.config.Name})
		if hasStatus(err, http.StatusBadRequest) || hasStatus(err, http.StatusUnprocessableEntity) {
			err = nil
		}
	}
	if err != nil {
		return c.transport.explain(ctx, err)
	}
	return nil
}

// probePaths returns the endpoint's base URL, and the paths under it that describe the
// model and that ask it for a turn.
func (c *Client) probePaths() (base, describe, complete string) {
	base = strings.TrimSuffix(c.config.URL, "/")
	if c.config.Provider == Anthropic {
		return strings.TrimSuffix(base, "/v1"), "/v1/models/" + c.config.Name, "/v1/messages"
	}
	return base, "/models", "/chat/completions"
}

// getJSON checks that a URL answers with JSON, which a web page at a wrong URL does not.
func getJSON(ctx context.Context, web *http.Client, url string) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	resp, err := web.Do(r)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if json.NewDecoder(resp.Body).Decode(new(json.RawMessage)) != nil {
		return errors.New("the answer is not JSON, so this is not a model's endpoint")
	}
	return nil
}
