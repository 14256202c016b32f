package huddletest

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"huddle/internal/daemon/instance"
)

// racing reports whether the test was built with the race detector. The program
// under test then is too, since most of the goroutines are in its hub.
func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// watchForRaces fails the test if any of the Machine's programs finds a race. A
// hub that a client starts is not given GORACE, and reports to its log.
func (m *Machine) watchForRaces() {
	prefix := filepath.Join(m.Home, "race")
	m.Env = append(m.Env, `GORACE=atexit_sleep_ms=0 log_path="`+prefix+`"`)
	m.tb.Cleanup(func() {
		reports, _ := filepath.Glob(prefix + ".*") // the pattern is valid
		for _, file := range append(reports, m.State().Path(instance.LogFile)) {
			if text, _ := os.ReadFile(file); strings.Contains(string(text), "DATA RACE") {
				m.tb.Errorf("%s", text)
			}
		}
	})
}
