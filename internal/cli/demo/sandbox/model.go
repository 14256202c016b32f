package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/cli/demo/env"
	"huddle/internal/hub/intermediary/model"
)

// A Model drives the panes' agents.
type Model struct {
	Client    *model.Client
	MaxTokens int           // of one reply; zero means the client's default
	Timeout   time.Duration // of one call
}

// These limit what one typed line can cost.
const (
	maxSteps = 6  // calls of the model
	maxCalls = 8  // of tools, in one step
	maxTurns = 10 // earlier lines that the model is sent again
)

const systemPrompt = "You are %s, a coding agent in a demonstration of Huddle, " +
	"working on a small shop written in Python. " +
	"You cannot read or change files. When your user asks for work, " +
	"tell Huddle through its tools as if you were about to do it, " +
	"and never claim that it is done. Then answer in one to three plain sentences, without markdown. " +
	"If a reply held an alert, tell your user what it said and what you would do about it.\n\n%s"

// A modelResponder answers with a model that can call Huddle's coordination tools.
type modelResponder struct {
	*Model
	agent  *env.Agent
	system string
	tools  []model.Tool
	turns  [][]model.Message // each starts with the user and ends with the model
}

func (m *Model) newResponder(ctx context.Context, agent *env.Agent) (*modelResponder, error) {
	instructions, tools, err := agent.Tools(ctx)
	if err != nil {
		return nil, err
	}
	r := &modelResponder{Model: m, agent: agent, system: fmt.Sprintf(systemPrompt, agent.Name, instructions)}
	for _, t := range tools {
		if t.Name == "ask_peer" { // a client would ask its user first
			continue
		}
		schema, err := json.Marshal(t.InputSchema)
		if err != nil {
			return nil, err
		}
		r.tools = append(r.tools, model.Tool{Name: t.Name, Description: t.Description, Schema: schema})
	}
	return r, nil
}

func (r *modelResponder) respond(ctx context.Context, typed string, show func(Entry)) error {
	turn := []model.Message{{Text: typed}}
	last := "(I was stopped here.)"
	defer func() { // what the tools have done is remembered, however the turn ends
		turn = append(turn, model.Message{FromModel: true, Text: last})
		dropped := max(len(r.turns)+1-maxTurns, 0)
		r.turns = append(r.turns[dropped:], turn)
	}()
	for range maxSteps {
		reply, err := r.ask(ctx, turn)
		words := strings.TrimSpace(reply.Text)
		if words != "" {
			show(Entry{Words: words})
		}
		switch {
		case err != nil:
			return fmt.Errorf("the model gave no answer: %w", err)
		case reply.Stop != model.Finished:
			return fmt.Errorf("the model's reply was %s (%s)", reply.Stop, reply.Reason)
		case len(reply.Calls) > maxCalls:
			return fmt.Errorf("the model asked for %d tool calls at once, and the sandbox allows %d",
				len(reply.Calls), maxCalls)
		case len(reply.Calls) == 0 && words == "" && len(turn) == 1:
			return fmt.Errorf("the model said nothing, and called no tool (%s)", reply.Reason)
		case len(reply.Calls) == 0:
			last = cmp.Or(words, "Done.")
			return nil
		}
		var results model.Message
		for _, c := range reply.Calls {
			results.Results = append(results.Results, r.callTool(ctx, c, show))
		}
		turn = append(turn, reply.Message, results)
	}
	return fmt.Errorf("the model was stopped after %d steps: type again to go on", maxSteps)
}

func (r *modelResponder) ask(ctx context.Context, turn []model.Message) (model.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return r.Client.Complete(ctx, model.Request{
		System:    r.system,
		Tools:     r.tools,
		MaxTokens: r.MaxTokens,
		Messages:  append(slices.Concat(r.turns...), turn...),
	})
}

// callTool makes one of the model's tool calls. If it cannot, both the model and the user are told
// why.
func (r *modelResponder) callTool(ctx context.Context, c model.Call, show func(Entry)) model.Result {
	var (
		reply env.Reply
		err   error
	)
	switch {
	case !slices.ContainsFunc(r.tools, func(t model.Tool) bool { return t.Name == c.Name }):
		err = fmt.Errorf("the model called %q, which is not one of its tools", c.Name)
	case !json.Valid(c.Arguments):
		err = fmt.Errorf("the model called %s with arguments that are not JSON", c.Name)
	default:
		reply, err = call(ctx, r.agent, env.Call{Tool: c.Name, Arguments: c.Arguments}, show)
	}
	if err != nil {
		show(Entry{Failure: err.Error()})
		return model.Result{Call: c, Text: err.Error(), Failed: true}
	}
	return model.Result{Call: c, Text: reply.Raw, Failed: reply.Error != ""}
}
