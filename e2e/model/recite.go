//go:build e2e || slow

package model

import (
	"net/http"
	"strings"
)

// each sends an event for each piece, as it is made.
func (r recite) each(w http.ResponseWriter, event func(piece string) Object) {
	for _, piece := range r.pieces {
		stream(w, event(piece))
		_ = http.NewResponseController(w).Flush() // the client may have hung up
		r.pause()
	}
}

func (d *anthropic) recite(w http.ResponseWriter, id string, r recite) {
	usage, index := Object{"input_tokens": 1, "output_tokens": 1}, 0
	start := func(block Object) Object {
		return Object{"type": "content_block_start", "index": index, "content_block": block}
	}
	delta := func(delta Object) Object {
		return Object{"type": "content_block_delta", "index": index, "delta": delta}
	}
	stream(w, Object{"type": "message_start", "message": Object{
		"id":      "msg_" + id,
		"type":    "message",
		"role":    "assistant",
		"model":   d.Model,
		"content": []Object{},
		"usage":   usage,
	}})
	if r.thought != "" {
		stream(w,
			start(Object{"type": "thinking", "thinking": ""}),
			delta(Object{"type": "thinking_delta", "thinking": r.thought}),
			delta(Object{"type": "signature_delta", "signature": "scripted"}),
			Object{"type": "content_block_stop", "index": index},
		)
		index++
	}
	stream(w, start(Object{"type": "text", "text": ""}))
	r.each(w, func(piece string) Object { return delta(Object{"type": "text_delta", "text": piece}) })
	stream(w,
		Object{"type": "content_block_stop", "index": index},
		Object{"type": "message_delta", "delta": Object{"stop_reason": "end_turn"}, "usage": usage},
		Object{"type": "message_stop"},
	)
}

func (*openAI) recite(w http.ResponseWriter, id string, r recite) {
	response := Object{"id": "resp_" + id, "usage": Object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
	stream(w, Object{"type": "response.created", "response": response})
	if r.thought != "" {
		item := Object{"type": "reasoning", "id": "rs_" + id, "summary": []Object{}}
		stream(w,
			Object{"type": "response.output_item.added", "item": item},
			Object{"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": r.thought},
		)
		item["summary"] = []Object{{"type": "summary_text", "text": r.thought}}
		stream(w, Object{"type": "response.output_item.done", "item": item})
	}
	item := Object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []Object{}}
	stream(w, Object{"type": "response.output_item.added", "item": item})
	r.each(w, func(piece string) Object { return Object{"type": "response.output_text.delta", "delta": piece} })
	item["content"] = []Object{{"type": "output_text", "text": strings.Join(r.pieces, "")}}
	stream(w, Object{"type": "response.output_item.done", "item": item},
		Object{"type": "response.completed", "response": response})
}

func (*gemini) recite(w http.ResponseWriter, _ string, r recite) {
	chunk := func(part Object) Object {
		return Object{"candidates": []Object{{"content": Object{"role": "model", "parts": []Object{part}}}}}
	}
	if r.thought != "" {
		stream(w, chunk(Object{"text": r.thought, "thought": true}))
	}
	r.each(w, func(piece string) Object { return chunk(Object{"text": piece}) })
	stream(w, Object{
		"candidates": []Object{
			{"content": Object{"role": "model", "parts": []Object{{"text": ""}}}, "finishReason": "STOP"},
		},
		"usageMetadata": Object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	})
}
