package a2a

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	legacy "github.com/a2aproject/a2a-go/a2a"
	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/fault"
)

const cardPath = "/.well-known/agent-card.json"

// A client is the methods that a conversation uses, in either version. If the
// agent does not stream, a message yields one event.
type client interface {
	SendStreamingMessage(ctx context.Context, req *sdk.SendMessageRequest) iter.Seq2[sdk.Event, error]
	GetTask(ctx context.Context, req *sdk.GetTaskRequest) (*sdk.Task, error)
	CancelTask(ctx context.Context, req *sdk.CancelTaskRequest) (*sdk.Task, error)
}

// connect reads the agent's card, and chooses the latest version that it offers.
func (c *conversation) connect(ctx context.Context) (err error) {
	var options []agentcard.ResolveOption
	if !strings.HasSuffix(c.url, ".json") {
		options = append(options, agentcard.WithPath(cardPath))
	}
	if c.token != "" {
		options = append(options, agentcard.WithRequestHeader("Authorization", "Bearer "+c.token))
	}
	resolver := agentcard.Resolver{Client: c.http, CardParser: parseCard}
	if c.card, err = resolver.Resolve(ctx, c.url, options...); err != nil {
		if ctx.Err() != nil {
			return fault.New(fault.Unavailable, "%s at %s did not answer (%w)", name, c.url, ctx.Err())
		}
		return fault.New(fault.Unavailable,
			"cannot read the card of %s at %s (%w): check that it runs, and the peer's url and token", name, c.url,
			err)
	}
	c.client, err = a2aclient.NewFromCard(ctx, c.card,
		a2aclient.WithJSONRPCTransport(c.http), a2aclient.WithRESTTransport(c.http))
	if err == nil {
		return nil
	}
	for _, offered := range c.card.SupportedInterfaces {
		rest := offered.ProtocolBinding == sdk.TransportProtocolHTTPJSON
		rpc := offered.ProtocolBinding == sdk.TransportProtocolJSONRPC
		if strings.HasPrefix(string(offered.ProtocolVersion), "0.") && (rest || rpc) {
			c.client = legacyClient{
				http:    c.http,
				url:     offered.URL,
				token:   c.token,
				rest:    rest,
				streams: c.card.Capabilities.Streaming,
			}
			return nil
		}
	}
	return fault.New(fault.Refused, "cannot speak to %s at %s: %w", name, c.url, err)
}

// parseCard reads, from a card of either version, how to call the agent and what it takes.
func parseCard(data []byte) (*sdk.AgentCard, error) {
	var both struct {
		Capabilities        struct{ Streaming bool }
		DefaultInputModes   []string
		Skills              []struct{ InputModes []string }
		SupportedInterfaces []sdk.AgentInterface

		URL                  string
		PreferredTransport   legacy.TransportProtocol
		ProtocolVersion      sdk.ProtocolVersion
		AdditionalInterfaces []legacy.AgentInterface
	}
	if err := json.Unmarshal(data, &both); err != nil {
		return nil, err
	}
	card := &sdk.AgentCard{
		Capabilities:      sdk.AgentCapabilities{Streaming: both.Capabilities.Streaming},
		DefaultInputModes: both.DefaultInputModes,
	}
	for _, skill := range both.Skills {
		card.DefaultInputModes = append(card.DefaultInputModes, skill.InputModes...)
	}
	for _, offered := range both.SupportedInterfaces {
		card.SupportedInterfaces = append(card.SupportedInterfaces, &offered)
	}
	preferred := legacy.AgentInterface{URL: both.URL, Transport: both.PreferredTransport}
	for _, offered := range slices.Insert(both.AdditionalInterfaces, 0, preferred) {
		if offered.URL != "" {
			card.SupportedInterfaces = append(card.SupportedInterfaces, &sdk.AgentInterface{
				URL:             offered.URL,
				ProtocolBinding: cmp.Or(sdk.TransportProtocol(offered.Transport), sdk.TransportProtocolJSONRPC),
				ProtocolVersion: cmp.Or(both.ProtocolVersion, a2awire.LegacyVersion),
			})
		}
	}
	return card, nil
}
