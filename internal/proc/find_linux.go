package proc

import (
	"os"
	"strconv"
	"strings"
)

// Find looks up a running process.
func Find(pid int) (Process, bool) {
	// The layout is in proc_pid_stat(5). The name is in brackets and may hold anything.
	const state, parent, startTime = 0, 1, 19
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat := string(data)
	from := strings.IndexByte(stat, '(')
	to := strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[to+1:])
	if err != nil || from < 0 || len(fields) <= startTime || fields[state] == "Z" {
		return Process{}, false
	}
	p := Process{PID: pid, Name: stat[from+1 : to]}
	p.Parent, _ = strconv.Atoi(fields[parent])
	p.started, _ = strconv.ParseInt(fields[startTime], 10, 64)
	return p, true
}
