// Package model is a client for conversations with a language model that uses tools. It
// speaks Anthropic's API and OpenAI's, which Gemini and local servers also serve.
//
// A [Client] makes one attempt at each call. Waiting and trying again are its
// caller's choice, for which an [Error] has the facts.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"huddle/internal/fault"
)

// A Provider is a wire format, named after whoever published it.
type Provider string

// The providers.
const (
	Gemini    Provider = "gemini"
	OpenAI    Provider = "openai" // also Ollama, llama.cpp and the like
	Anthropic Provider = "anthropic"
)

// Config says which model to call, and where.
type Config struct {
	Provider  Provider
	Name      string
	URL       string // required. For OpenAI it holds the version, as in http://localhost:11434/v1
	Embedding string // the model for [Client.Embed]; "" means that there is none

	// Key is asked before each call, so that a key can be added or changed while
	// the client runs. Nil, or "", means that none is sent.
	Key func() (string, error)

	// Transport carries the requests. Nil means the network.
	Transport http.RoundTripper
}

// A Request is a conversation so far.
type Request struct {
	System    string
	Messages  []Message // the first and the last are the user's
	Tools     []Tool
	MaxTokens int // of the reply, its thinking included; zero means [DefaultMaxTokens]
}

// DefaultMaxTokens is the default of [Request.MaxTokens].
const DefaultMaxTokens = 4096

// A Message is one turn: the user's Text or Results, or the model's Text and Calls.
type Message struct {
	FromModel bool
	Text      string
	Calls     []Call
	Results   []Result // one for each call of the turn before, in order

	// native is the model's turn in its provider's form. It is sent back as it
	// came, since it may hold signed thinking that the provider checks.
	native []json.RawMessage
}

func (m Message) role() string {
	if m.FromModel {
		return "assistant"
	}
	return "user"
}

// A Tool is something that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"` // JSON Schema of an object
}

// A Call is the model's request to use a tool.
type Call struct {
	ID        string // "" where the provider matches results by order
	Name      string
	Arguments json.RawMessage // as the model wrote them, so perhaps not JSON at all
}

// A Result answers a [Call].
type Result struct {
	Call   Call
	Text   string
	Failed bool
}

// textWithErrorMark returns the result's text for a format that has no field to say that a call failed.
func (r Result) textWithErrorMark() string {
	if r.Failed {
		return "Error: " + r.Text
	}
	return r.Text
}

// A Reply is the model's turn. To go on, append its Message to the conversation.
type Reply struct {
	Message
	Stop   Stop
	Reason string // the provider's own word for Stop
	Usage  Usage
}

// A Stop says why a reply ended. Only a Finished one has calls.
type Stop string

// The ways in which a reply ends.
const (
	Finished  Stop = "finished"
	Truncated Stop = "truncated" // it ran out of tokens
	Refused   Stop = "refused"   // the model or a filter would not answer
	Malformed Stop = "malformed" // the provider could not read the model's tool call
)

// Usage counts tokens. Input includes those read from a cache, and Output those
// spent on thinking.
type Usage struct{ Input, Output int }

// A Client calls one model. It is safe for concurrent use.
type Client struct {
	config    Config
	dialect   dialect
	transport *transport
}

// A dialect translates requests and replies to and from one provider's format.
type dialect interface {
	complete(context.Context, Request) (Reply, error)
}

// An embedder is a dialect that has embeddings.
type embedder interface {
	embed(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error)
}

// New returns a client. It sends nothing, and takes no setting from the
// environment but the HTTP proxy.
func New(config Config) (*Client, error) {
	if config.URL == "" || config.Name == "" {
		return nil, fault.New(fault.Invalid, "a model needs a name and a URL")
	}
	c := &Client{config: config, transport: newTransport(config)}
	web := &http.Client{Transport: c.transport}
	switch config.Provider {
	case Gemini:
		config.URL = geminiURL(config.URL)
		c.config = config
		c.dialect = &openAI{config: config, web: web}
	case OpenAI:
		c.dialect = &openAI{config: config, web: web}
	case Anthropic:
		c.dialect = &anthropic{config: config, web: web}
	default:
		return nil, fault.New(fault.Invalid,
			"the model's provider must be gemini, openai or anthropic, not %q", config.Provider)
	}
	return c, nil
}

// Close closes the client's idle connections.
func (c *Client) Close() { (&http.Client{Transport: c.transport.base}).CloseIdleConnections() }

// Name returns the model's name.
func (c *Client) Name() string { return c.config.Name }

// Provider returns the model's provider.
func (c *Client) Provider() Provider { return c.config.Provider }

// Ready reports why no call could be made, such as a missing key, or nil.
func (c *Client) Ready() error {
	_, err := c.transport.key()
	return err
}

// Complete asks for the model's next turn. Its error is an [*Error].
func (c *Client) Complete(ctx context.Context, r Request) (Reply, error) {
	r.MaxTokens = cmp.Or(r.MaxTokens, DefaultMaxTokens)
	reply, err := c.dialect.complete(ctx, r)
	if err != nil {
		return Reply{}, c.transport.explain(ctx, err).withSettingHint("name")
	}
	reply.FromModel = true
	// Some local servers count no tokens, and the budget must apply to them too.
	if u := reply.Usage; u == (Usage{}) || min(u.Input, u.Output) < 0 {
		reply.Usage = Usage{r.Tokens(), Tokens(reply.size())}
	}
	if reply.Stop != Finished { // a call that was cut short may still parse
		reply.Calls = nil
		reply.native = nil
	}
	return reply, nil
}

// Embeds reports whether [Client.Embed] can be called.
func (c *Client) Embeds() bool {
	_, ok := c.dialect.(embedder)
	return ok && c.config.Embedding != ""
}

// MaxEmbedded is how many texts every provider takes in one call.
const MaxEmbedded = 100

// Embed returns a vector for each of up to [MaxEmbedded] texts.
func (c *Client) Embed(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error) {
	if !c.Embeds() {
		return nil, 0, fault.New(fault.Invalid, "no embedding model is set for %s", c.config.Name)
	}
	vectors, tokens, err = c.dialect.(embedder).embed(ctx, texts)
	if err == nil && len(vectors) != len(texts) {
		err = fmt.Errorf("%d embeddings came for %d texts", len(vectors), len(texts))
	}
	if err != nil {
		return nil, 0, c.transport.explain(ctx, err).withSettingHint("embedding_model")
	}
	if tokens <= 0 {
		tokens = 0
		for _, text := range texts {
			tokens += Tokens(len(text))
		}
	}
	return vectors, tokens, nil
}

// Tokens estimates the tokens in so many bytes of text, erring on the high side.
func Tokens(bytes int) int { return (bytes + 2) / 3 }

// Tokens estimates the request's input.
func (r Request) Tokens() int {
	size := len(r.System)
	for _, m := range r.Messages {
		size += m.size()
	}
	for _, t := range r.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return Tokens(size)
}

func (m Message) size() int {
	size := len(m.Text)
	for _, c := range m.Calls {
		size += len(c.Name) + len(c.Arguments)
	}
	for _, r := range m.Results {
		size += len(r.Text)
	}
	return size
}

// empty reports whether a turn says nothing. Models send such turns, and
// providers refuse to be sent them.
func (m Message) empty() bool { return m.size() == 0 && len(m.Results) == 0 }
