package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Busy returns for how long a process's living threads have run. It is far finer
// than [CPU], and likewise 0 but on Linux.
func Busy(pid int) (total time.Duration) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // the pattern is valid
	for _, file := range files {
		var ran time.Duration
		stat, _ := os.ReadFile(file) // the thread may have ended
		_, _ = fmt.Sscan(string(stat), &ran)
		total += ran
	}
	return total
}

// CPU returns the seconds of CPU that a process has used, with or without its
// children, living or ended. Only Linux tells; elsewhere it is 0.
func CPU(pid int, children bool) (seconds float64) {
	// These count the fields that follow the name, in /proc/PID/stat.
	const parent, ownTimes, childTimes, end, ticks = 1, 11, 13, 15, 100
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, file := range files {
		stat, _ := os.ReadFile(file) // the process may have ended
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) < end ||
			file != fmt.Sprintf("/proc/%d/stat", pid) && (!children || fields[parent] != strconv.Itoa(pid)) {
			continue
		}
		times := fields[ownTimes:childTimes]
		if children {
			times = fields[ownTimes:end]
		}
		for _, field := range times {
			n, _ := strconv.ParseFloat(field, 64)
			seconds += n / ticks
		}
	}
	return seconds
}
