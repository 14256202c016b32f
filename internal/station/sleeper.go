package station

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/rpc"
	"huddle/internal/sleep"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// sleepersDir holds, for each conversation of a client with a [client.Waker], the request that
// ended its last turn. Its hooks cannot stay behind, so the station waits in their place, and
// the next station needs these to take over.
const sleepersDir = "sleepers"

func (s *Station) sleeperFile(req *HookRequest) string {
	return s.list.Home.Entry(sleepersDir, conversationKey(&req.Event, req.Checkout.CommonDir))
}

// updateSleeper does for a client with a [client.Waker] what [Station.Wait] does for a waiting hook.
func (s *Station) updateSleeper(t *turn, goesOn bool) {
	switch phase := t.Event.Phase; {
	case phase == hook.End:
		os.Remove(s.sleeperFile(t.HookRequest))
	case phase == hook.TurnEnd && !goesOn:
		s.start(func() {
			s.rememberSleeper(t.HookRequest)
			s.wakeSleeper(t)
		})
	}
}

func (s *Station) rememberSleeper(req *HookRequest) {
	if err := record(s.sleeperFile(req), req); err != nil {
		s.log.Warn("a restart will leave an agent asleep until its next turn", "error", err)
	}
}

// resumeSleepers takes up the waits of the station that ran before this one. One
// whose agent is no longer idle ends at once.
func (s *Station) resumeSleepers() {
	dir := s.list.Home.Path(sleepersDir)
	files, _ := os.ReadDir(dir) // there may never have been one
	for _, file := range files {
		var req HookRequest
		path := filepath.Join(dir, file.Name())
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &req) != nil {
			continue // a write in progress
		}
		t, err := s.begin(&req)
		if s.ctx.Err() != nil {
			return
		}
		info, _ := file.Info()
		if err != nil || req.Who.Process != t.call.Who.Process || info == nil || time.Since(info.ModTime()) > team.MaxIdle {
			os.Remove(path) // its repository, its daemon or its user has gone
			continue
		}
		s.start(func() { s.wakeSleeper(t) })
	}
}

func (s *Station) wakeSleeper(t *turn) {
	why, _ := s.awaitSummons(s.ctx, t) // on failure, the alerts wait for its next turn
	for why.errand != nil && s.sendPrompt(t, why.errand) {
		why, _ = s.awaitSummons(s.ctx, t)
	}
	reply := why.reply
	if len(reply.Alerts) == 0 {
		return
	}
	err := startTurn(s.ctx, t, contextOf(reply))
	_, _ = rpc.Settle.DoFor(s.ctx, s.hub, t.team, rpc.Settlement{Receipt: reply.Receipt, Carried: err == nil}) // at worst the lease runs out
	if err != nil && !errors.Is(err, client.ErrNotLoaded) {
		s.log.Warn("cannot wake an agent", "agent", reply.Agent, "error", err)
	}
}

// startTurn starts a turn with text in the conversation whose turn t has ended.
func startTurn(ctx context.Context, t *turn, text string) error {
	waker := clients.Capabilities(t.Event.Client).Waker
	if waker == nil { // A stored request may name any client.
		return client.ErrNotLoaded
	}
	ctx, cancel := context.WithTimeout(ctx, team.LeaseTime/2)
	defer cancel()
	for {
		err := waker.Wake(ctx, t.WakeAddress, t.Event.Session, text)
		if !errors.Is(err, client.ErrBusy) {
			return err
		}
		if !sleep.For(ctx, 100*time.Millisecond) { // it may still be winding its turn up
			return err
		}
	}
}
