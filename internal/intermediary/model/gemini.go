package model

import (
	"context"
	"encoding/json"
	"net/http"

	"google.golang.org/genai"
)

// gemini speaks generateContent, through Google's SDK.
type gemini struct {
	config Config
	models *genai.Models
}

// newGemini sets all that the SDK would otherwise take from its own variables or
// from the machine's Google credentials. The transport puts in the real key.
func newGemini(ctx context.Context, config Config, web *http.Client) (*gemini, error) {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: "placeholder", HTTPClient: web,
		HTTPOptions: genai.HTTPOptions{BaseURL: config.URL, APIVersion: "v1beta"},
	})
	if err != nil {
		return nil, err
	}
	return &gemini{config, client.Models}, nil
}

func (g *gemini) complete(ctx context.Context, r Request) (Reply, error) {
	settings := &genai.GenerateContentConfig{
		MaxOutputTokens:       int32(r.MaxTokens),
		AutomaticContinuation: new(false), // its further requests would pass MaxTokens
	}
	if r.System != "" {
		settings.SystemInstruction = genai.NewContentFromText(r.System, genai.RoleUser)
	}
	var functions []*genai.FunctionDeclaration
	for _, t := range r.Tools {
		functions = append(functions, &genai.FunctionDeclaration{Name: t.Name, Description: t.Description, ParametersJsonSchema: t.Schema})
	}
	if len(functions) > 0 {
		settings.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	var contents []*genai.Content
	for _, m := range r.Messages {
		if m.empty() {
			continue
		}
		content, err := geminiContent(m)
		if err != nil {
			return Reply{}, err
		}
		contents = append(contents, content)
	}
	resp, err := g.models.GenerateContent(ctx, g.config.Name, contents, settings)
	if err != nil {
		return Reply{}, err
	}
	return geminiReply(resp)
}

func geminiContent(m Message) (*genai.Content, error) {
	content := &genai.Content{Role: genai.RoleUser}
	if m.FromModel {
		content.Role = genai.RoleModel
	}
	if m.native != nil {
		return content, json.Unmarshal(m.native, &content.Parts)
	}
	for _, r := range m.Results {
		field := "output"
		if r.Failed {
			field = "error"
		}
		response := &genai.FunctionResponse{ID: r.Call.ID, Name: r.Call.Name, Response: map[string]any{field: r.Text}}
		content.Parts = append(content.Parts, &genai.Part{FunctionResponse: response})
	}
	if m.Text != "" {
		content.Parts = append(content.Parts, genai.NewPartFromText(m.Text))
	}
	return content, nil
}

func geminiReply(resp *genai.GenerateContentResponse) (reply Reply, err error) {
	if u := resp.UsageMetadata; u != nil {
		reply.Usage = Usage{int(u.PromptTokenCount + u.ToolUsePromptTokenCount), int(u.CandidatesTokenCount + u.ThoughtsTokenCount)}
	}
	if f := resp.PromptFeedback; f != nil && f.BlockReason != "" {
		reply.Stop, reply.Reason = Refused, string(f.BlockReason)
		return reply, nil
	}
	if len(resp.Candidates) == 0 || resp.Candidates[0] == nil {
		return reply, errNoTurn
	}
	first := resp.Candidates[0]
	if reply.Stop, reply.Reason = geminiStop(first.FinishReason), string(first.FinishReason); first.Content == nil {
		return reply, nil
	}
	for _, part := range first.Content.Parts {
		switch {
		case part == nil || part.Thought:
		case part.FunctionCall != nil:
			call := Call{ID: part.FunctionCall.ID, Name: part.FunctionCall.Name, Arguments: json.RawMessage("{}")}
			if part.FunctionCall.Args != nil {
				call.Arguments, _ = json.Marshal(part.FunctionCall.Args) // they were decoded from JSON
			}
			reply.Calls = append(reply.Calls, call)
		default:
			reply.Text += part.Text
		}
	}
	reply.native, err = json.Marshal(first.Content.Parts)
	return reply, err
}

func geminiStop(reason genai.FinishReason) Stop {
	switch reason {
	case "", genai.FinishReasonStop, genai.FinishReasonUnspecified:
		return Finished
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		return Truncated
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonUnexpectedToolCall, genai.FinishReasonTooManyToolCalls,
		genai.FinishReasonMalformedResponse, genai.FinishReasonMissingThoughtSignature:
		return Malformed
	default: // the rest are filters
		return Refused
	}
}

func (g *gemini) embed(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error) {
	var contents []*genai.Content
	for _, text := range texts {
		contents = append(contents, genai.NewContentFromText(text, genai.RoleUser))
	}
	resp, err := g.models.EmbedContent(ctx, g.config.Embedding, contents, nil)
	if err != nil {
		return nil, 0, err
	}
	for _, e := range resp.Embeddings {
		if e != nil {
			vectors = append(vectors, e.Values)
		}
	}
	if resp.UsageMetadata != nil {
		tokens = int(resp.UsageMetadata.PromptTokenCount)
	}
	return vectors, tokens, nil
}
