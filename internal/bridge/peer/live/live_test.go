package live_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/live"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
	"huddle/internal/station/hook"
)

// playClient plays a client and its station: it takes each prompt, and gives it a turn.
func playClient(t *testing.T, f peertest.Fake) *live.Peer {
	t.Helper()
	bell := make(chan struct{}, 1)
	peer := live.New("mine", func() {
		select {
		case bell <- struct{}{}:
		default:
		}
	})
	var client sync.WaitGroup
	t.Cleanup(client.Wait)
	client.Go(func() {
		for t.Context().Err() == nil {
			e := peer.Take()
			if e == nil {
				select {
				case <-bell:
				case <-t.Context().Done():
				}
				continue
			}
			var said string
			err := f.Turn(t.Context(), "only", []string{e.Text}, peertest.Wire{
				Say: func(text string) { said += text },
				Use: func(path string, run func()) {
					permission := bridge.Permission{Tool: bridge.ToolCall{Title: path}}
					if allow, _ := peer.Permit(t.Context(), permission); allow {
						run()
					}
				},
			})
			if err != nil {
				e.Fail(err, false)
			}
			peer.Ended(live.Ending{Message: said})
		}
	})
	return peer
}

func TestContract(t *testing.T) {
	t.Parallel()
	var peers sync.Map
	peertest.Live(t, peertest.Subject{
		Remote:  true,
		Asks:    true,
		Refuses: []peerkit.Option{peerkit.Model, peerkit.ReadOnly, peerkit.Allow, peerkit.Deny},
		Install: func(t *testing.T, s peertest.Setting) peertest.Rig {
			t.Helper()
			f := peertest.NewFake(t, s)
			peers.Store(t.Name(), playClient(t, f))
			return f.Server(t.Name(), nil)
		},
		New: func(target []string) bridge.Peer {
			peer, _ := peers.Load(target[0])
			return peer.(*live.Peer)
		},
	})
}

// ask returns a channel that gets the reply, or else the error.
func ask(ctx context.Context, d *live.Peer, prompt string) <-chan string {
	outcome := make(chan string, 1)
	go func() {
		var out peertest.Recorder
		c, err := d.Open(ctx, bridge.Options{})
		if err == nil {
			_, err = c.Prompt(ctx, peertest.Text(prompt), &out)
		}
		if err != nil {
			out.Reply = "error: " + err.Error()
		}
		outcome <- out.Reply
	}()
	synctest.Wait()
	return outcome
}

func TestLimits(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := live.New(strings.Repeat("n", 32), func() {})
		long := strings.Repeat("x", live.MaxPrompt+1)
		if got := <-ask(t.Context(), d, long); !strings.Contains(got, "takes up to 8500") {
			t.Errorf("a prompt over the limit got %q", got)
		}
		outcome := ask(t.Context(), d, strings.Repeat("x", live.MaxPrompt))
		if size := len(d.Take().Text); size > hook.MaxContext {
			t.Errorf("the longest prompt takes %d bytes, which is too many for a hook", size)
		}
		time.Sleep(live.ReplyTimeout)
		if got := <-outcome; !strings.Contains(got, "did not answer in 30 minutes") {
			t.Errorf("an unanswered prompt got %q", got)
		}
	})
}

// TestAReplyIsAlwaysThatOfItsOwnTurn has callers and the user act at random.
func TestAReplyIsAlwaysThatOfItsOwnTurn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		random, d := rand.New(rand.NewPCG(1, 2)), live.New("mine", func() {})
		ctx, cancel := context.WithCancel(t.Context())
		outcomes := make(map[string]<-chan string)
		var turn string // what the turn under way will answer
		for i := range 3_000 {
			switch random.IntN(6) {
			case 0:
				prompt := fmt.Sprint("prompt ", i)
				outcomes[prompt] = ask(ctx, d, prompt)
			case 1:
				turn = "for the user"
				d.Working("typed")
			case 2, 3:
				if e := d.Take(); e != nil && turn != "" {
					t.Fatalf("a prompt was taken during the turn %q", turn)
				} else if e != nil {
					turn = strings.Split(e.Text, "\n")[2]
				}
			default:
				how := live.Ending{Message: turn, Failed: random.IntN(8) == 0, Continues: random.IntN(8) == 0}
				if turn = ""; how.Continues {
					turn = "for an alert"
				}
				d.Ended(how)
			}
			synctest.Wait()
		}
		cancel()
		answered := 0
		for prompt, outcome := range outcomes {
			if got := <-outcome; got == prompt {
				answered++
			} else if !strings.HasPrefix(got, "error: ") {
				t.Errorf("%s got the reply %q", prompt, got)
			}
		}
		if answered < len(outcomes)/4 {
			t.Errorf("only %d of %d were answered", answered, len(outcomes))
		}
	})
}
