package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"sync"

	"huddle/internal/bridge"
)

// A permissionPrompt asks the person at the terminal about a peer's permission requests, one at a time.
type permissionPrompt struct {
	app *app

	reading sync.Once
	closed  chan struct{} // closed when standard input ends

	mu     sync.Mutex
	answer chan bool // for the latest question; it holds one answer
}

func (a *app) newPermissionPrompt() *permissionPrompt {
	return &permissionPrompt{app: a, closed: make(chan struct{})}
}

// decide is [bridge.Asker.Decide].
func (p *permissionPrompt) decide(ctx context.Context, t bridge.Task) bool {
	answer := make(chan bool, 1)
	p.mu.Lock()
	p.answer = answer
	p.mu.Unlock()

	act, details := t.Permission.Describe()
	fmt.Fprintf(p.app.err, "%s asks to: %s\n", t.Peer, escape(act))
	for _, detail := range details {
		fmt.Fprintf(p.app.err, "  %s\n", escape(detail))
	}
	fmt.Fprint(p.app.err, "Allow it once? [y/N] ")
	// A read cannot be interrupted, so this goroutine may last until the process ends.
	p.reading.Do(func() { go p.read() })
	select {
	case allow := <-answer:
		return allow
	case <-p.closed:
		return len(answer) > 0 && <-answer
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), bridge.ErrWithdrawn) {
			fmt.Fprintln(p.app.err, "\nThat was answered elsewhere, or withdrawn.")
		}
		return false
	}
}

// read gives each typed line to the latest question. So a line that is typed after a question was
// withdrawn cannot answer the next one.
func (p *permissionPrompt) read() {
	defer close(p.closed)
	for lines := bufio.NewScanner(p.app.in); lines.Scan(); {
		p.mu.Lock()
		select {
		case p.answer <- isYes(lines.Text()):
		default:
		}
		p.mu.Unlock()
	}
}
