package team

import "time"

// A Stamp is a time in Unix milliseconds, or 0 for never. It is a third of the size of a [time.Time], which
// matters for things that a team has many of.
type Stamp int64

// StampOf converts a time to a Stamp.
func StampOf(t time.Time) Stamp { return Stamp(t.UnixMilli()) }

// Time converts the Stamp to a time.
func (s Stamp) Time() time.Time { return time.UnixMilli(int64(s)) }
