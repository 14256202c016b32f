//go:build slow

package slow

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"huddle/internal/bridge/peer/peertest"
)

// A chatModel plays a script over OpenAI's chat completions, with OpenClaw's tools.
type chatModel struct {
	mu     sync.Mutex
	script []peertest.Step
	heard  string
	calls  int
}

func (m *chatModel) Play(steps ...peertest.Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = steps
}

func (m *chatModel) Heard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heard
}

// next returns the step for a request. One without tools is a chore, such as a title.
func (m *chatModel) next(body []byte) (peertest.Step, int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	if !strings.Contains(string(body), `"tools":`) || len(m.script) == 0 {
		return peertest.Step{Say: []string{"Nothing of note."}}, m.calls
	}
	step := m.script[0]
	m.heard = strings.Join(peertest.Strings(body), "\n")
	if !step.Fail { // which it must go on doing
		m.script = m.script[1:]
	}
	return step, m.calls
}

func (m *chatModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	step, n := m.next(body)
	if step.Fail {
		http.Error(w, peertest.JSON(`{"error":{"message":%s}}`, peertest.Failure), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice string, values ...any) {
		fmt.Fprintf(w, "data: %s\n\n", peertest.JSON(`{"id":"c","choices":[{"index":0,`+choice+`}]}`, values...))
		_ = http.NewResponseController(w).Flush()
	}
	if step.Think != "" {
		send(`"delta":{"reasoning_content":%s}`, step.Think)
	}
	for _, piece := range step.Say {
		send(`"delta":{"content":%s}`, piece)
		step.Pause(r.Context())
	}
	if step.Write != "" {
		step.Shell = "touch " + step.Write // only commands need approval
	}
	finish := "stop"
	if step.Shell != "" {
		finish = "tool_calls"
		send(`"delta":{"tool_calls":[{"index":0,"id":%s,"type":"function","function":{"name":"exec","arguments":%s}}]}`,
			fmt.Sprint("call", n), peertest.JSON(`{"command":%s}`, step.Shell))
	}
	send(`"delta":{},"finish_reason":%s`, finish)
	fmt.Fprint(
		w,
		`data: {"id":"c","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2,`+
			`"total_tokens":12}}`+"\n\ndata: [DONE]\n\n",
	)
}
