package main

import (
	"regexp"
	"strconv"
	"testing"

	"huddle/internal/testbed/huddletest"
)

// Every hook waits for the initialisation of every package.
func TestPackagesDoLittleAtStartUp(t *testing.T) {
	t.Parallel()
	const mostBytes = 4 << 10 // less than most regular expressions take
	m := huddletest.New(t)
	m.Setenv("GODEBUG", "inittrace=1")
	trace := m.Huddle(m.Home, "version").Stderr
	inits := regexp.MustCompile(`init (huddle/\S+) .* (\d+) bytes`).FindAllStringSubmatch(trace, -1)
	if len(inits) == 0 {
		t.Fatalf("no package of Huddle's is in the trace:\n%s", trace)
	}
	for _, found := range inits {
		if size, _ := strconv.Atoi(found[2]); size > mostBytes {
			t.Errorf("%s allocates %d bytes at start-up: use lazy.Regexp or sync.OnceValue", found[1], size)
		}
	}
}
