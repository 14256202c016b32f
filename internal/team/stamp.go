package team

import "time"

// A Stamp is a time in Unix milliseconds, or 0 for never. Claims are so many
// that the size of a [time.Time] would tell.
type Stamp int64

func StampOf(t time.Time) Stamp { return Stamp(t.UnixMilli()) }

func (s Stamp) Time() time.Time { return time.UnixMilli(int64(s)) }
