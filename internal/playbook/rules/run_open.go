package rules

import "io/fs"

// HasRuns reports whether there is a record of runs, without reading it.
func (b *Board) HasRuns() bool {
	info, err := fs.Stat(b.files, RunsFile)
	return err == nil && info.Size() > 0
}

// OpenRun returns the row of a run, and reports whether its end is still to be recorded there.
func (b *Board) OpenRun(r Run) (Run, bool) {
	row, found := lastRun(b.Runs(), func(o Run) bool {
		return o.Agent == r.Agent && o.Product == r.Product && o.Started.Equal(r.Started)
	})
	return row, found && (row.isRunning() || row.Outcome == Lost && row.Ended.IsZero())
}
