package web

import (
	"math"
	"time"
)

// A pace spaces a feed's frames by how busy its team has lately been. A quiet team is
// shown at once. A busy one's edits come faster than anyone can read, and each frame
// takes CPU from its agents, in the hub and in every page.
type pace struct {
	at           time.Time
	all, notable float64 // changes a second
}

// note takes in the changes since it was last called.
func (p *pace) note(now time.Time, all, notable int) {
	const memory = 2 // seconds; a brief burst counts for little
	elapsed := max(now.Sub(p.at), time.Millisecond).Seconds()
	weight := 1 - math.Exp(-elapsed/memory)
	p.at = now
	p.all += weight * (float64(all)/elapsed - p.all)
	p.notable += weight * (float64(notable)/elapsed - p.notable)
}

// rests returns how long after a frame the next waits, if it has something notable
// to show, and if it has not.
func (p *pace) rests() (notable, routine time.Duration) {
	const least = 40 * time.Millisecond
	notable = min(max(time.Duration(p.notable)*time.Millisecond, least), time.Second)
	seconds := min(p.all*p.all/(100*100), 5) // unnoticed at 30 changes a second, and one at 100
	return notable, max(time.Duration(seconds*float64(time.Second)), notable)
}
