package testbed

import (
	"testing"
	"time"
)

// Timeout is how long a test waits for what must happen. It is long enough that
// only a defect uses it up, however loaded the machine.
const Timeout = time.Minute

// Eventually polls until done reports true, and fails the test after [Timeout].
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Timeout); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
