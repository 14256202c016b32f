package bridge

import "context"

// Echo names the built-in peer that replies with its prompt, to check a
// connection. It is the default only if the user makes it so.
const Echo = "echo"

func echoSpec() Spec {
	const limit = 64
	return Spec{
		Name: Echo, Kind: Echo, Description: "Replies with the prompt, to check a connection",
		Peer: echo{}, Limit: limit,
	}
}

type echo struct{}

func (e echo) Open(context.Context, Options) (Conversation, error) { return e, nil }

func (echo) Prompt(_ context.Context, prompt []Part, out Listener) (Result, error) {
	for _, part := range prompt {
		out.Update(Update{Reply: &part})
	}
	return Result{}, nil
}

func (echo) Token() string { return "" }

func (echo) Close() error { return nil }
