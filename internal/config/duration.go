package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Duration is written as "90s", "30m" or "1h30m", or as a number of seconds.
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	s := strings.ReplaceAll(string(text), " ", "")
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	if d.Duration, err = time.ParseDuration(s); err != nil || d.Duration <= 0 {
		return fmt.Errorf(`%q is not a length of time: write it like "30m" or "2h", or in seconds`, text)
	}
	return nil
}
