package roll

import "encoding/hex"

// Holder returns a member's seat in a team, or nil. The mark tells its present token
// from any other that it has had, and does not give the token away.
func (r *Roll) Holder(name, teamName string) (_ *Seat, mark string) {
	for h, seat := range *r.seats.Load() {
		if seat.Name == name && seat.Team == teamName {
			return seat, hex.EncodeToString(h[:8])
		}
	}
	return nil, ""
}
