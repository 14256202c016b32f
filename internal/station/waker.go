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

// waitsDir holds the request that ended the last turn of each conversation whose client has a
// [client.Waker]. Such a client's hooks cannot stay running, so the station waits in their place.
// After a restart, it resumes those waits from these files.
const waitsDir = "sleepers"

func (s *Station) waitFile(req *HookRequest) string {
	return s.list.Home.Entry(waitsDir, conversationKey(&req.Event, req.Checkout.CommonDir))
}

// updateWait starts a wait in the station when a turn ends, and deletes its saved request when the
// session ends. It does for a client with a [client.Waker] what [Station.Wait] does for a waiting
// hook.
func (s *Station) updateWait(h *hookCall, continues bool) {
	phase := h.Event.Phase
	switch {
	case phase == hook.End:
		os.Remove(s.waitFile(h.HookRequest))
	case phase == hook.TurnEnd && !continues:
		s.start(func() {
			s.saveWait(h.HookRequest)
			s.waitAndWake(h)
		})
	}
}

func (s *Station) saveWait(req *HookRequest) {
	if err := saveJSON(s.waitFile(req), req); err != nil {
		s.log.Warn("a restart will leave an agent asleep until its next turn", "error", err)
	}
}

// resumeWaits resumes the waits from before a restart. A wait whose agent is no longer idle ends at
// once.
func (s *Station) resumeWaits() {
	dir := s.list.Home.Path(waitsDir)
	files, _ := os.ReadDir(dir) // there may never have been one
	for _, file := range files {
		var req HookRequest
		path := filepath.Join(dir, file.Name())
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &req) != nil {
			continue // a write in progress
		}
		h, err := s.newHookCall(&req)
		if s.ctx.Err() != nil {
			return
		}
		info, _ := file.Info()
		expired := info == nil || time.Since(info.ModTime()) > team.MaxIdle
		if err != nil || expired || req.Who.Process != h.call.Who.Process {
			os.Remove(path) // its repository, its daemon or its user has gone
			continue
		}
		s.start(func() { s.waitAndWake(h) })
	}
}

// waitAndWake waits until there is a reason to wake an idle agent, and then starts a turn through its
// client.
func (s *Station) waitAndWake(h *hookCall) {
	reason, _ := s.awaitWakeReason(s.ctx, h) // on failure, the alerts wait for its next turn
	for reason.prompt != nil && s.sendPrompt(h, reason.prompt) {
		reason, _ = s.awaitWakeReason(s.ctx, h)
	}
	reply := reason.reply
	if len(reply.Alerts) == 0 {
		return
	}
	err := startTurn(s.ctx, h, formatReply(reply))
	_, _ = rpc.Settle.DoFor(
		s.ctx,
		s.hub,
		h.team,
		rpc.Settlement{Receipt: reply.Receipt, Carried: err == nil},
	) // at worst the lease runs out
	if err != nil && !errors.Is(err, client.ErrNotLoaded) {
		s.log.Warn("cannot wake an agent", "agent", reply.Agent, "error", err)
	}
}

// startTurn starts a turn with text in the conversation whose turn h has ended.
func startTurn(ctx context.Context, h *hookCall, text string) error {
	waker := clients.Capabilities(h.Event.Client).Waker
	if waker == nil { // A stored request may name any client.
		return client.ErrNotLoaded
	}
	ctx, cancel := context.WithTimeout(ctx, team.LeaseTime/2)
	defer cancel()
	for {
		err := waker.Wake(ctx, h.WakeAddress, h.Event.Session, text)
		if !errors.Is(err, client.ErrBusy) {
			return err
		}
		const busyDelay = 100 * time.Millisecond // it may still be finishing its last turn
		if !sleep.For(ctx, busyDelay) {
			return err
		}
	}
}
