package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// gemini is generateContent, of the Gemini API.
type gemini struct{}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text, ThoughtSignature string

		Thought      bool
		FunctionCall *struct {
			ID, Name string
			Args     object
		}
		FunctionResponse *struct {
			ID, Name string
			Response struct{ Output, Error string }
		}
	}
}

func (gemini) read(h http.Header, r *Request) error {
	var (
		body struct {
			Contents          []geminiContent
			SystemInstruction geminiContent
			GenerationConfig  struct{ MaxOutputTokens int }
			Tools             []struct {
				FunctionDeclarations []struct {
					Name, Description    string
					ParametersJSONSchema object
				}
			}
		}
		method bool
	)
	err := strictly([]byte(r.Body), &body)
	r.Model, method = strings.CutSuffix(r.Model, ":generateContent")
	r.Key, r.MaxTokens = h.Get("X-Goog-Api-Key"), body.GenerationConfig.MaxOutputTokens
	err = cmp.Or(err, require(method && len(body.Contents) > 0, "the method generateContent, and contents"))
	for _, part := range body.SystemInstruction.Parts {
		r.System += part.Text
	}
	for _, t := range body.Tools {
		for _, f := range t.FunctionDeclarations {
			err = cmp.Or(err, r.declare(f.Name, f.ParametersJSONSchema))
		}
	}
	var owed []string
	for i, c := range body.Contents {
		err = cmp.Or(err, require(len(c.Parts) > 0 && (c.Role == "user" || c.Role == "model" && i < len(body.Contents)-1), "turns with parts, the user's last"))
		var answered, asked []string
		r.Results = nil
		for _, part := range c.Parts {
			if call := part.FunctionCall; call != nil {
				err = cmp.Or(err, require(len(asked) > 0 || part.ThoughtSignature == signature, "the thoughtSignature that came with a turn's first call"))
				asked = append(asked, call.ID+" "+call.Name)
			} else if f := part.FunctionResponse; f != nil {
				answered, r.Results = append(answered, f.ID+" "+f.Name), append(r.Results, f.Response.Output+f.Response.Error)
			}
			r.Prompt = cmp.Or(r.Prompt, part.Text)
		}
		err, owed = cmp.Or(err, require(slices.Equal(answered, owed), "a functionResponse straight after each functionCall")), asked
	}
	return err
}

func (gemini) reply(s Step, turn int) object {
	usage := object{
		"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens / 2, "thoughtsTokenCount": OutputTokens / 2,
		"totalTokenCount": InputTokens + OutputTokens,
	}
	if s.Refused {
		return object{"promptFeedback": object{"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": usage}
	}
	parts, reason := []object{{"text": "Hm.", "thought": true}}, "STOP"
	if s.Text != "" {
		parts = append(parts, object{"text": s.Text})
	}
	for i, c := range s.Calls {
		var args object
		if json.Unmarshal([]byte(c.Arguments), &args) != nil {
			return object{"candidates": []object{{"finishReason": "MALFORMED_FUNCTION_CALL"}}, "usageMetadata": usage}
		}
		part := object{"functionCall": object{"id": callID(turn, i), "name": c.Name, "args": args}}
		if i == 0 {
			part["thoughtSignature"] = signature
		}
		parts = append(parts, part)
	}
	if s.Truncated {
		reason = "MAX_TOKENS"
	}
	return object{"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": reason}}, "usageMetadata": usage}
}

func (gemini) failure(_ http.Header, s Step) object {
	status := object{"code": s.Status, "message": s.Text, "status": "UNKNOWN"}
	if s.RetryAfter > 0 {
		status["status"] = "RESOURCE_EXHAUSTED"
		status["details"] = []object{{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": strconv.Itoa(s.RetryAfter) + "s"}}
	}
	return object{"error": status}
}

func geminiEmbeddings(body string) (texts []string, answer func([][]float32) object, err error) {
	var batch struct {
		Requests []struct {
			Model   string
			Content geminiContent
		}
	}
	err = strictly([]byte(body), &batch)
	for _, r := range batch.Requests {
		if err = cmp.Or(err, require(strings.HasPrefix(r.Model, "models/") && len(r.Content.Parts) == 1, "a model and one text in each")); err == nil {
			texts = append(texts, r.Content.Parts[0].Text)
		}
	}
	return texts, func(vectors [][]float32) object {
		var all []object
		for _, vector := range vectors {
			all = append(all, object{"values": vector})
		}
		return object{"embeddings": all, "usageMetadata": object{"promptTokenCount": len(all)}}
	}, err
}
