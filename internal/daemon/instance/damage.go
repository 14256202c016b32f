package instance

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
)

// damageFile, in the state folder, holds the latest [DamageError] until a backup is restored.
const damageFile = "damage.json"

// DamageError records that a damaged database was set aside, and an empty one started.
type DamageError struct {
	DB    string    `json:"db"`
	Kept  string    `json:"kept"` // where the damaged file is now
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
}

// Error says what has happened, and how to go on.
func (d *DamageError) Error() string {
	const format = "the database was damaged (%s), so on %s it was set aside as %s and an empty one was started. " +
		"Earlier notes, tickets, tasks and members' tokens are missing. " +
		"To bring a backup back, run huddle restore --replace FILE. " +
		"To go on without one, move the damaged file elsewhere"
	return fmt.Sprintf(format, d.Cause, d.At.Local().Format("2 Jan at 15:04"), d.Kept)
}

// RecordDamage has [UnresolvedDamage] report that a database is being set aside.
func RecordDamage(home config.Home, d DamageError) error {
	data, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return atomicfile.Write(home.Path(damageFile), data, 0o600)
}

// UnresolvedDamage returns the [DamageError] that the person has yet to deal with, or nil.
// They do so by restoring a backup, or by moving the damaged file.
func UnresolvedDamage(home config.Home) error {
	if d, ok := readDamage(home); ok {
		return &d
	}
	return nil
}

// ResolveDamage notes that a backup has been restored into a database. That ends the
// reports of [UnresolvedDamage], if they are about that database.
func ResolveDamage(home config.Home, db string) {
	if d, ok := readDamage(home); ok && sameFile(d.DB, db) {
		_ = os.Remove(home.Path(damageFile)) // at worst, the reports go on
	}
}

func readDamage(home config.Home) (d DamageError, unresolved bool) {
	data, err := os.ReadFile(home.Path(damageFile))
	if err != nil || json.Unmarshal(data, &d) != nil {
		return DamageError{}, false
	}
	_, err = os.Stat(d.Kept)
	return d, err == nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
