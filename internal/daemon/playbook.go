package daemon

import (
	"errors"
	"os"
	"path/filepath"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/playbook"
	"huddle/internal/playbook/connect"
)

// playbooksDir, in the state folder, names the folder of each team's playbook.
const playbooksDir = "ui-playbooks"

// ShowPlaybook has the dashboard show the playbook in a folder as a team's, whenever
// there is one. A folder that has none yet does not take the place of one that has.
func ShowPlaybook(home config.Home, teamName, dir string) error {
	path := home.Entry(playbooksDir, teamName)
	if last, err := os.ReadFile(path); err == nil && hasPlaybook(string(last)) && !hasPlaybook(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(dir), 0o600)
}

func hasPlaybook(dir string) bool {
	_, ok := playbook.Find(dir)
	return ok
}

// playbookOf is [web.Options.Playbook].
func (d *daemon) playbookOf(teamName string) (*playbook.Playbook, error) {
	dir, err := os.ReadFile(d.Home.Entry(playbooksDir, teamName))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !hasPlaybook(string(dir)) {
		return nil, nil
	}
	return playbook.Open(string(dir),
		playbook.Options{Home: d.Home, Person: true, Alert: connect.Alerter(d.teams, d.Home)})
}
