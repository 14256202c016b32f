package caller

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/hook"
)

const (
	visitsDir = "visits"

	// maxVisits bounds the requests that one hook makes.
	maxVisits = 8
)

// Visits is the record of the repositories that a conversation has worked in without
// having been started in them, as when it was started in the folder above. It is a file
// in the state folder, so that a hook can tell whether it has anything to report
// without asking a hub.
type Visits struct {
	Home    config.Home
	Client  hook.ClientName
	Session string
}

func (v Visits) path() string { return v.Home.Entry(visitsDir, string(v.Client)+":"+v.Session) }

// Load returns one checkout of each repository, starting with where it works now.
func (v Visits) Load() []repo.Checkout {
	var roots []string
	data, err := os.ReadFile(v.path())
	if err != nil || json.Unmarshal(data, &roots) != nil {
		return nil
	}
	var checkouts []repo.Checkout
	for _, root := range roots {
		if c, _ := repo.Find(root); c.Root == root { // Otherwise it has been deleted.
			checkouts = append(checkouts, c)
		}
	}
	return checkouts
}

// Save replaces the record.
func (v Visits) Save(checkouts []repo.Checkout) error {
	var roots []string
	for _, c := range checkouts[:min(len(checkouts), maxVisits)] {
		roots = append(roots, c.Root)
	}
	data, err := json.Marshal(roots)
	if err != nil {
		return err
	}
	if err := PrepareSessionDir(v.Home.Path(visitsDir)); err != nil {
		return err
	}
	return atomicfile.Write(v.path(), data, 0o600)
}

// Remove deletes the record, if there is one.
func (v Visits) Remove() { os.Remove(v.path()) }

// PrepareSessionDir makes a folder that holds a file for each session, and deletes the
// files that are a week old: a session that crashes leaves its own behind.
func PrepareSessionDir(dir string) error {
	const keep = 7 * 24 * time.Hour
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keep {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
	return err
}
