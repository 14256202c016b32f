package instance

import (
	"encoding/json"
	"os"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/proc"
	"huddle/internal/version"
)

const recordFile = "hub.json"

// A record is what the hub writes about itself in the state folder, where a client
// can read it with no round trip, and even if the hub has frozen.
type record struct {
	version.Build
	Process string `json:"process"` // as [proc.Process.ID] gives it
}

func writeRecord(home config.Home) error {
	self, _ := proc.Find(os.Getpid()) // if it cannot be found, the record names no running process
	data, err := json.Marshal(record{version.Installed(), self.ID()})
	if err != nil {
		return err
	}
	return atomicfile.Write(home.Path(recordFile), data, 0o600)
}

// readRecord returns the record of the latest hub, which may have ended since.
func readRecord(home config.Home) (r record, ok bool) {
	data, err := os.ReadFile(home.Path(recordFile))
	ok = err == nil && json.Unmarshal(data, &r) == nil
	return r, ok
}
