// Package reviewer is the demo's scripted peer: an A2A agent that judges the shop's
// refunds by trying them.
package reviewer

import (
	"context"
	"encoding/json"
	"iter"
	"log/slog"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// Handler serves the reviewer at a URL, and its card.
func Handler(url string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{
		Name:                "reviewer",
		Description:         "A script that checks refunds",
		Version:             "1",
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(url, a2a.TransportProtocolJSONRPC)},
		DefaultInputModes:   []string{"text/plain"},
		DefaultOutputModes:  []string{"text/plain"},
	}))
	handler := a2asrv.NewHandler(a2asrv.AgentExecutorFunc(review), a2asrv.WithLogger(slog.New(slog.DiscardHandler)))
	mux.Handle("/", a2asrv.NewJSONRPCHandler(handler))
	return mux
}

func review(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		var prompt strings.Builder
		for _, part := range task.Message.Parts {
			prompt.WriteString(part.Text())
		}
		finding, err := json.Marshal(Judge(prompt.String()))
		yield(a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(string(finding))), err)
	}
}
