package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strconv"

	"huddle/internal/fault"
)

// Format is the number of the last migration, which both databases and backups
// share. A released migration is never edited. A new kind of event needs one too,
// even if it is empty, so that an older program refuses what it would misread.
const Format = 5

//go:embed migrations
var migrationFiles embed.FS

// Each file's name starts with the four digits of the format that it leads to.
const (
	sqliteMigrations   = "migrations/*.sql"
	postgresMigrations = "migrations/postgres/*.sql"
)

func checkFormat(format int) error {
	if format > Format {
		return fault.New(fault.Unavailable,
			"it was written by a newer Huddle (format %d; this one reads up to %d): upgrade huddle", format, Format)
	}
	return nil
}

// migrate runs the scripts that follow a format. stamp is the statement that records
// a format, with %d for the number.
func migrate(ctx context.Context, tx *sql.Tx, scripts string, format int, stamp string) error {
	names, _ := fs.Glob(migrationFiles, scripts) // the pattern is valid
	for _, name := range names {
		next, _ := strconv.Atoi(path.Base(name)[:4])
		if next <= format {
			continue
		}
		script, err := migrationFiles.ReadFile(name)
		if err == nil {
			_, err = tx.ExecContext(ctx, string(script)+"\n"+fmt.Sprintf(stamp, next))
		}
		if err != nil {
			return fmt.Errorf("migrate with %s: %w", name, err)
		}
		format = next
	}
	if format != Format {
		return fmt.Errorf("there is no migration from format %d to %d", format, Format)
	}
	return nil
}
