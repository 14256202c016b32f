package setup

import (
	"os"
	"os/exec"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/install"
	"huddle/internal/version"
)

// A program is the copy of Huddle that the clients' launchers run. It is stored in
// [install.ProgramFile], a field to a line.
type program struct{ path, version string }

// readProgram returns the recorded program, or false if the home has none.
func readProgram(home config.Home) (program, bool) {
	data, err := os.ReadFile(home.Path(install.ProgramFile))
	path, rest, _ := strings.Cut(string(data), "\n")
	return program{path, strings.TrimSpace(rest)}, err == nil
}

func (p program) write(home config.Home) error {
	return atomicfile.Write(home.Path(install.ProgramFile), []byte(p.path+"\n"+p.version+"\n"), 0o600)
}

// isAt reports whether the program is the file at path, perhaps through a link.
func (p program) isAt(path string) bool { return repo.Resolve(p.path) == repo.Resolve(path) }

// FollowUpgrade has the clients run this program from now on, if the one that they ran is gone or is
// an earlier version. It does nothing before "huddle init".
func FollowUpgrade(home config.Home) {
	recorded, ok := readProgram(home)
	if !ok {
		return
	}
	self := program{executable(), version.String()}
	_, err := exec.LookPath(recorded.path)
	later := version.Installed().Supersedes(version.Build{Version: recorded.version})
	switch {
	case builtByGoRun(self.path):
		return
	case recorded.isAt(self.path):
		self.path = recorded.path // It may be a package manager's link, which lasts longer.
	case err == nil && !later:
		return
	}
	if self != recorded {
		_ = self.write(home) // If this fails, the launchers still look on PATH, and doctor reports it.
	}
}

// checkProgram checks that the launchers run this program, if there are any.
func (s Setup) checkProgram(checks *checklist) {
	if recorded, ok := readProgram(s.Home); ok {
		err := errorUnless(recorded.isAt(BinaryPath(s.Home)), "they run %s", recorded.path)
		checks.add("clients", "they run this copy of Huddle", err, "Run huddle init with the copy that you want.")
	}
}
