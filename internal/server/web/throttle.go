package web

import (
	"math"
	"time"
)

// A throttle spaces a feed's frames by how busy its team has been. A quiet team is
// shown at once. A busy one's edits come faster than anyone can read, and each frame
// takes CPU from its agents, in the hub and in every page.
type throttle struct {
	at           time.Time
	all, notable float64 // changes a second
}

// note updates the moving averages with the changes since it was last called.
func (p *throttle) note(now time.Time, all, notable int) {
	const memory = 2 // seconds; a brief burst counts for little
	elapsed := max(now.Sub(p.at), time.Millisecond).Seconds()
	weight := 1 - math.Exp(-elapsed/memory)
	p.at = now
	p.all += weight * (float64(all)/elapsed - p.all)
	p.notable += weight * (float64(notable)/elapsed - p.notable)
}

// delays returns how long to wait after a frame: before one with a notable change, and
// before any other.
func (p *throttle) delays() (notable, routine time.Duration) {
	const least = 40 * time.Millisecond
	notable = min(max(time.Duration(p.notable)*time.Millisecond, least), time.Second)
	seconds := min(p.all*p.all/(100*100), 5) // unnoticed at 30 changes a second, and one at 100
	return notable, max(time.Duration(seconds*float64(time.Second)), notable)
}
