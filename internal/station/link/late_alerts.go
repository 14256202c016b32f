package link

import (
	"time"

	"huddle/internal/team"
)

// A lateReply holds alerts that came after their call had returned, until the agent's next
// call. That is how they get through a link that is always slower than a hook can wait.
type lateReply struct {
	team.Reply
	at time.Time
}

// lateReplyTTL is how long alerts are trusted to be up to date.
const lateReplyTTL = 10 * time.Minute

// keepLateReplyLocked deals with the alerts of a reply that nobody was waiting for.
func (l *Link) keepLateReplyLocked(c team.Call, reply team.Reply) {
	agent := agentKey(c.Who)
	if _, full := l.lateReplies[agent]; full || c.Carry != team.CarryAll || len(reply.Alerts) == 0 {
		l.settleLocked(reply.Receipt, false)
		return
	}
	l.lateReplies[agent] = lateReply{Reply: reply, at: time.Now()}
}

// takeLateReplyLocked returns an agent's late alerts, if its call can carry them.
func (l *Link) takeLateReplyLocked(agent string, carry team.Carry) team.Reply {
	t, ok := l.lateReplies[agent]
	if !ok || carry == team.CarryNone {
		return team.Reply{}
	}
	delete(l.lateReplies, agent)
	if carry != team.CarryAll || time.Since(t.at) > lateReplyTTL { // the hub is to choose, or word them anew
		l.settleLocked(t.Receipt, false)
		return team.Reply{}
	}
	return t.Reply
}
