//go:build e2e && unix

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed/huddletest"
)

// TestArchiveInstallsAndTakesOver follows the README from a release archive, in a home
// where another build's hub is running.
func TestArchiveInstallsAndTakesOver(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Link("tar", "gzip", "sha256sum")
	downloads := filepath.Join(m.Home, "Downloads")
	dist := huddletest.Go(t.Context(), "run", "./deploy/dist", "-out", downloads, "-platforms",
		runtime.GOOS+"/"+runtime.GOARCH)
	dist.Dir = ".."
	printed, err := dist.Output()
	if err != nil {
		t.Fatalf("%s: %v", dist, err)
	}
	archive := strings.TrimSpace(string(printed))
	root := m.Repo("shop", map[string]string{"limits.py": "LIMIT = 10\n"})
	m.Run(root, "huddle", "tickets", "open", "Renew the certificate.")
	before, _ := m.Info()

	m.Run(downloads, "sha256sum", "-c", "SHA256SUMS")
	m.Run(downloads, "tar", "-xzf", archive)
	unpacked := strings.TrimSuffix(archive, ".tar.gz")
	notices, _ := os.ReadFile(filepath.Join(unpacked, "NOTICES"))
	if !strings.Contains(string(notices), "==== modernc.org/sqlite: LICENSE") {
		t.Error("the archive lacks the licences of what it links")
	}
	if err := os.Rename(filepath.Join(unpacked, "huddle"), filepath.Join(m.Bin, "huddle")); err != nil {
		t.Fatal(err)
	}

	m.Run(root, "huddle", "init")
	m.Session(claude.Name, "one", m.Worktree(root, "upload")).Write("limits.py", "LIMIT = 4096\n")
	two := m.Session(claude.Name, "two", m.Worktree(root, "search"))
	if said := two.Write("limits.py", "LIMIT = 20\n"); !said.Told("[conflict]", "LIMIT = 4096") {
		t.Errorf("the second agent was told %+v", said)
	}
	if after, _ := m.Info(); after.PID == before.PID ||
		!strings.Contains(m.Run(root, "huddle", "status"), "Renew the certificate.") {
		t.Errorf("the hub was %+v and is %+v:\n%s", before, after, m.Run(root, "huddle", "status"))
	}
}
