package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// openAI speaks to an endpoint that follows OpenAI's API. It begins with the oldest
// form of request, which every such endpoint knows, and remembers each change that
// the endpoint asks for.
type openAI struct {
	config Config
	web    *http.Client

	// max_tokens is tried before its new name, since a server that knows only the old
	// one, as Ollama does, ignores the other without a word.
	maxTokensRenamed atomic.Bool

	// OpenAI's current models take tools on the Responses API, and on chat completions
	// only with reasoning off. The second is for a gateway that lacks the first.
	responsesAPI atomic.Bool
	reasoningOff atomic.Bool
}

func (o *openAI) complete(ctx context.Context, r Request) (Reply, error) {
	if o.responsesAPI.Load() {
		reply, err := o.respond(ctx, r)
		if !hasStatus(err, http.StatusNotFound) {
			return reply, err
		}
		o.responsesAPI.Store(false)
		o.reasoningOff.Store(true)
	}
	renamed := o.maxTokensRenamed.Load()
	off := o.reasoningOff.Load()
	reply, err := o.chat(ctx, r, renamed, off)
	switch {
	case !renamed && rejects(err, "max_completion_tokens"):
		o.maxTokensRenamed.Store(true)
	case !off && (rejects(err, "reasoning_effort") || rejects(err, "/responses")):
		o.responsesAPI.Store(true)
	default:
		if off && hasStatus(err, http.StatusBadRequest) {
			o.reasoningOff.Store(false) // the next call tries the Responses API again
		}
		return reply, err
	}
	return o.complete(ctx, r)
}

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == status
}

// rejects reports whether the endpoint called the request bad, and named a word in saying why.
func rejects(err error, word string) bool {
	return hasStatus(err, http.StatusBadRequest) && strings.Contains(err.Error(), word)
}

func (o *openAI) embed(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error) {
	type (
		request struct {
			Model string   `json:"model"`
			Input []string `json:"input"`
		}
		embedding struct {
			Index  int       `json:"index"` // Gemini leaves out a zero
			Vector []float32 `json:"embedding"`
		}
		response struct {
			Data  []embedding `json:"data"`
			Usage chatUsage   `json:"usage"`
		}
	)
	resp, err := post[response](ctx, o.web, o.config.URL, "/embeddings", request{o.config.Embedding, texts})
	slices.SortStableFunc(resp.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
	for _, e := range resp.Data {
		vectors = append(vectors, e.Vector)
	}
	return vectors, resp.Usage.Prompt, err
}

// geminiURL returns where Gemini serves OpenAI's API, given its host or that very address.
func geminiURL(base string) string {
	base = strings.TrimSuffix(base, "/")
	if strings.HasSuffix(base, "/openai") {
		return base
	}
	return strings.TrimSuffix(base, "/v1beta") + "/v1beta/openai"
}
