package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"huddle/internal/fault"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// A Recovery says how [OpenOrRecover] deals with a damaged SQLite file.
type Recovery struct {
	// Owned says that no other program uses the path. A file there that is damaged
	// beyond recognition is then taken for Huddle's.
	Owned bool

	// Record is told where the file will be kept, and what is wrong with it. If it
	// fails, the file stays where it is.
	Record func(kept, cause string) error
}

// A damageError says that a SQLite file is corrupt. A full disk, a missing permission
// and a newer format are never that.
type damageError struct{ cause string }

func (e *damageError) Error() string { return "the database is damaged: " + e.cause }

const (
	// suspectSuffix names an empty file beside a database in which a query has met
	// damage. It has the next [OpenOrRecover] check that database, whatever its size.
	suspectSuffix = ".suspect"

	// maxCheckedAtOpen is the size of the largest file that is read through at every start.
	maxCheckedAtOpen = 32 << 20
)

// asDamage returns the damage that an error reports, or nil.
func asDamage(err error) *damageError {
	const primaryCode = 0xff
	if e, ok := errors.AsType[*driver.Error](err); ok {
		if code := e.Code() & primaryCode; code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB {
			return &damageError{e.Error()}
		}
	}
	damage, _ := errors.AsType[*damageError](err)
	return damage
}

// diagnose notes damage that a query has met, and says how to go on.
func (e *sqlite) diagnose(err error) error {
	damage := asDamage(err)
	if damage == nil {
		return err
	}
	const steps = "Save each team that can still be read with huddle backup --team NAME FILE. " +
		"Then run huddle stop: the next hub sets %s aside, and huddle restore --replace FILE brings a backup back"
	advice := fault.New(fault.Unavailable, "%w. "+steps, damage, e.path)
	if e.damage.Swap(&advice) == nil {
		_ = os.WriteFile(e.path+suspectSuffix, nil, 0o600) // without it, only a small file is checked
	}
	return advice
}

// Damage returns the damage that a query has met since the store was opened, or nil.
func (s *Store) Damage() error {
	if e, ok := s.engine.(*sqlite); ok && e.damage.Load() != nil {
		return *e.damage.Load()
	}
	return nil
}

// checkPages reads the whole database, and returns the first damage that it finds.
func checkPages(ctx context.Context, q querier) error {
	var result string
	if err := q.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&result); err != nil || result == "ok" {
		return err
	}
	return &damageError{"some of its pages are corrupt"}
}

// findDamage returns what is wrong with the file, or nil if it is sound, is not there,
// or is not this program's to judge.
func (e *sqlite) findDamage(ctx context.Context, owned bool) (*damageError, error) {
	info, err := os.Stat(e.path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil // opening the file creates it, or reports the error
	}
	if info.Size() <= 1 { // SQLite would take it for a new database, and delete its journal
		if e.usedBefore {
			return &damageError{"the file is empty"}, nil
		}
		return nil, nil
	}
	db, err := connect(e.path, 1, "mode=ro")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	_, err = readFormat(ctx, db)
	_, markErr := os.Stat(e.path + suspectSuffix)
	suspect := markErr == nil
	if err == nil && (suspect || info.Size() <= maxCheckedAtOpen) {
		err = checkPages(ctx, db)
	}
	damage := asDamage(err)
	if damage == nil { // opening the file meets any other error too, and words it better
		return nil, nil
	}
	if ours, unreadable := isOurs(e.path, owned); !ours {
		return nil, errors.Join(err, unreadable)
	}
	return damage, nil
}

// isOurs judges by its bytes whether a file that SQLite cannot read was a database in
// one of this program's formats. See https://sqlite.org/fileformat.html.
func isOurs(path string, owned bool) (bool, error) {
	const (
		magic                  = "SQLite format 3\x00"
		userVersionAt, appIDAt = 60, 68
		headerSize             = 100
		ourIndex               = "restored_events" // every format has it
	)
	start, err := readStart(path)
	if err != nil {
		return false, err
	}
	journal, _ := readStart(path + "-wal") // there may be none
	named := bytes.Contains(start, []byte(ourIndex)) || bytes.Contains(journal, []byte(ourIndex))
	if len(start) < headerSize || !bytes.HasPrefix(start, []byte(magic)) {
		return owned || named && bytes.IndexByte(start, 0) >= 0, nil // a text file may mention the name too
	}
	switch binary.BigEndian.Uint32(start[appIDAt:]) {
	case applicationID:
		err := checkFormat(int(binary.BigEndian.Uint32(start[userVersionAt:])))
		return err == nil, err
	case 0: // until the first checkpoint, the id is only in the journal
		return named, nil
	}
	return false, nil
}

// readStart returns as much of a file as holds a database's header and schema.
func readStart(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 1<<20))
}

// setAsideIfDamaged renames a damaged file and its journal, which makes room for a new database.
func (e *sqlite) setAsideIfDamaged(ctx context.Context, r *Recovery) error {
	damage, err := e.findDamage(ctx, r.Owned)
	if err != nil {
		return err
	}
	if damage != nil {
		kept := unusedName(e.path)
		if err := r.Record(kept, damage.cause); err != nil {
			return fmt.Errorf("%w, and cannot be set aside: %w", damage, err)
		}
		// The journal goes first, since SQLite deletes one that it finds beside a new database.
		for _, suffix := range []string{"-wal", "-shm", ""} {
			if err := os.Rename(e.path+suffix, kept+suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("%w, and cannot be set aside: %w", damage, err)
			}
		}
	}
	_ = os.Remove(e.path + suspectSuffix) // there is seldom one
	return nil
}

// unusedName returns a name for a damaged file that no earlier one has.
func unusedName(path string) string {
	for n := 1; ; n++ {
		name := fmt.Sprint(path, ".damaged-", n)
		_, fileErr := os.Lstat(name)
		_, journalErr := os.Lstat(name + "-wal")
		if fileErr != nil && journalErr != nil {
			return name
		}
	}
}
