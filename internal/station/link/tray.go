package link

import (
	"time"

	"huddle/internal/team"
)

// A tray holds alerts that came after their call had returned, for the agent's next.
// It is how they get through a link that is always slower than a hook can wait.
type tray struct {
	team.Reply
	at time.Time
}

// trayLife is how long alerts are trusted to be up to date.
const trayLife = 10 * time.Minute

// keepLocked deals with the alerts of a reply that nobody was waiting for.
func (l *Link) keepLocked(c team.Call, reply team.Reply) {
	agent := agentKey(c.Who)
	if _, full := l.trays[agent]; full || c.Carry != team.CarryAll || len(reply.Alerts) == 0 {
		l.settleLocked(reply.Receipt, false)
		return
	}
	l.trays[agent] = tray{reply, time.Now()}
}

// takeTrayLocked returns an agent's late alerts, if its call can carry them.
func (l *Link) takeTrayLocked(agent string, carry team.Carry) team.Reply {
	t, ok := l.trays[agent]
	if !ok || carry == team.CarryNone {
		return team.Reply{}
	}
	delete(l.trays, agent)
	if carry != team.CarryAll || time.Since(t.at) > trayLife { // the hub is to choose, or word them anew
		l.settleLocked(t.Receipt, false)
		return team.Reply{}
	}
	return t.Reply
}
