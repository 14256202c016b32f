package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

const peerName = "streamer"

// servePeer is an ACP agent that does as little as it can. To "ticks N" it replies
// with the time, N times, a millisecond apart; to "kilobytes N", with N chunks of
// that size at once.
func servePeer() {
	for in := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Params struct{ Prompt []struct{ Text string } }
		}
		if in.Decode(&request) != nil {
			return
		}
		for _, part := range request.Params.Prompt {
			reply(part.Text)
		}
		if request.ID != nil { // one result serves for every method
			fmt.Printf(
				`{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":1,"sessionId":"s","stopReason":"end_turn"}}`+"\n",
				request.ID,
			)
		}
	}
}

func reply(prompt string) {
	kind, n, text := "", 0, strings.Repeat("x", 1000)
	_, _ = fmt.Sscan(prompt, &kind, &n) // any other prompt gets no reply
	for range n {
		if kind == "ticks" {
			time.Sleep(time.Millisecond)
			text = fmt.Sprint(time.Now().UnixNano())
		}
		fmt.Printf(
			`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s",`+
				`"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"%s"}}}}`+"\n",
			text,
		)
	}
}
