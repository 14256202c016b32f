package install

import (
	_ "embed"
	"path/filepath"
	"strings"
)

// ProgramFile is the file in the state folder whose first line is the path of the program that
// the launchers run. If that is gone, they look on PATH.
const ProgramFile = "program"

const launcherName = "huddle.sh"

//go:embed launcher.sh
var launcherTemplate string

// launcherPath returns the path of the client's launcher: the script that its settings name in
// place of the binary. It lies beside them, so that it lasts as long as they do.
func (p Profile) launcherPath() string { return filepath.Join(p.Folder, launcherName) }

// usesLauncher reports whether the client can be given a launcher. If not, its settings name the binary.
func (d *Draft) usesLauncher() bool {
	path := d.profile.launcherPath()
	writable := exists(path) || !readOnly(path)
	return writable && runsScripts(nearestFolder(path))
}

// program returns what the client's settings should run.
func (d *Draft) program() string {
	if d.usesLauncher() {
		return d.profile.launcherPath()
	}
	return d.Binary
}

func (d *Draft) writeLauncher() error {
	programFile := posix.quote(filepath.Join(d.StateDir, ProgramFile))
	script := strings.Replace(launcherTemplate, "PROGRAM_FILE", programFile, 1)
	return d.writeScript(d.profile.launcherPath(), script, true)
}
