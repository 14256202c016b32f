//go:build e2e

package e2e

import (
	"testing"

	"huddle/e2e/browser"
)

// chromium is shared by all the tests, since it is slow to start.
var chromium browser.Browser

func TestMain(m *testing.M) {
	defer chromium.Close()
	m.Run()
}
