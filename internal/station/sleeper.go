package station

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/sleep"
	"huddle/internal/station/hook"
	"huddle/internal/station/wake"
	"huddle/internal/team"
)

// sleepersDir holds, for each Codex conversation, the request that ended its last turn.
// Codex's hooks cannot stay behind, so the station waits in their place, and the
// next station needs these to take over.
const sleepersDir = "sleepers"

func (s *Station) sleeperFile(req *HookRequest) string {
	return s.list.Home.Entry(sleepersDir, conversationKey(&req.Event, req.Checkout.CommonDir))
}

// tendCodex does for Codex what [Station.Wait] does for Claude Code.
func (s *Station) tendCodex(t *turn, goesOn bool) {
	switch phase := t.Event.Phase; {
	case phase == hook.End:
		os.Remove(s.sleeperFile(t.HookRequest))
	case phase == hook.TurnEnd && !goesOn:
		s.start(func() {
			s.rememberSleeper(t.HookRequest)
			s.wakeCodex(t)
		})
	}
}

func (s *Station) rememberSleeper(req *HookRequest) {
	if err := record(s.sleeperFile(req), req); err != nil {
		s.log.Warn("a restart will leave Codex asleep until its next turn", "error", err)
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
		s.start(func() { s.wakeCodex(t) })
	}
}

func (s *Station) wakeCodex(t *turn) {
	why, _ := s.awaitSummons(s.ctx, t) // on failure, the alerts wait for its next turn
	for why.errand != nil && s.sendCodex(t, why.errand) {
		why, _ = s.awaitSummons(s.ctx, t)
	}
	reply := why.reply
	if len(reply.Alerts) == 0 {
		return
	}
	err := startCodex(s.ctx, t, contextOf(reply))
	_ = s.hub.Settle(s.ctx, t.team, reply.Receipt, err == nil) // at worst the lease runs out
	if err != nil && !errors.Is(err, wake.ErrNotLoaded) {
		s.log.Warn("cannot wake Codex", "agent", reply.Agent, "error", err)
	}
}

// startCodex starts a turn with text in the conversation whose turn t has ended.
func startCodex(ctx context.Context, t *turn, text string) error {
	ctx, cancel := context.WithTimeout(ctx, team.LeaseTime/2)
	defer cancel()
	for {
		err := wake.Codex(ctx, t.CodexHome, t.Event.Session, text)
		if !errors.Is(err, wake.ErrBusy) {
			return err
		}
		if !sleep.For(ctx, 100*time.Millisecond) { // it may still be winding its turn up
			return err
		}
	}
}
