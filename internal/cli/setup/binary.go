package setup

import (
	"crypto/sha256"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/repo"
)

// BinaryPath returns the path under which a client's config can rely on finding
// this program, once [Binary] has been called.
func BinaryPath(home config.Home) string {
	self := executable()
	if builtByGoRun(self) {
		return home.Path(filepath.Base(self))
	}
	return self
}

// Binary ensures that this program is at [BinaryPath], and returns that path. The binary of "go run" is soon
// deleted or evicted, so it is copied to the home.
func Binary(home config.Home) (string, error) {
	self := executable()
	lasting := BinaryPath(home)
	if self == lasting {
		return self, nil
	}
	data, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	if err := home.Create(); err != nil {
		return "", err
	}
	return lasting, atomicfile.Write(lasting, data, 0o700)
}

// executable returns this program's path as it is on PATH, or else as it was run. A package
// manager's link survives an upgrade; what it points at does not.
func executable() string {
	self, _ := os.Executable() // it works on every system that Huddle is built for
	for _, name := range []string{"huddle", os.Args[0]} {
		if named, err := exec.LookPath(name); err == nil && repo.Resolve(named) == repo.Resolve(self) {
			path, _ := filepath.Abs(named)
			return path
		}
	}
	return self
}

// builtByGoRun recognises the go command's work folder, and an entry of its
// cache, which is named by a SHA-256 sum and "-d".
func builtByGoRun(binary string) bool {
	dir := filepath.Dir(binary)
	sum, cached := strings.CutSuffix(filepath.Base(dir), "-d")
	inCache := cached && len(sum) == 2*sha256.Size
	return inCache || strings.Contains(dir, "go-build")
}
