package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

func TestExportOnceAndContinuously(t *testing.T) {
	m := huddletest.New(t)
	m.Setenv("SUBSTRATE_LOCAL_ROOT", "substrate")
	m.Serve()
	wantOutcome(t, m.Huddle(m.Home, "export", "once"), 0, "nothing to export")
	m.Run(m.Home, "huddle", "tickets", "open", "Renew the certificate.")

	wantOutcome(t, m.Huddle(m.Home, "export", "once"), 0, "1 ticket", "2 files changed")
	wantOutcome(t, m.Huddle(m.Home, "export", "once"), 0, "0 files changed")
	for _, dir := range []string{"once", "substrate"} {
		testbed.Eventually(t, "the ticket is in "+dir, func() bool {
			page, _ := os.ReadFile(filepath.Join(m.Home, dir, "tickets", "t1.md"))
			return strings.Contains(string(page), "Renew the certificate.")
		})
	}
}
