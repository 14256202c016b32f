package store

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// Contents count what has been read from a backup.
type Contents struct {
	Teams  []string `json:"teams"`
	Events int      `json:"events"`
	Tasks  int      `json:"tasks"`
	Tokens int      `json:"tokens"`
}

// Inspect reads a whole backup, and counts what it holds of a team or, for "", in
// all. It refuses one that is cut short, damaged or newer than this program.
func Inspect(r io.Reader, only string) (Contents, error) {
	return readBackup(r, only, func(*backupLine) error { return nil })
}

// IsBackup reports whether a file starts as a backup does, of any format.
func IsBackup(r io.Reader) bool {
	_, m, _ := openBackup(r)
	return m.Kind == backupKind
}

// readBackup passes on the lines of a team, or all of them. Only once it has returned
// nil is any of them known to be sound.
func readBackup(r io.Reader, only string, use func(*backupLine) error) (Contents, error) {
	dec, m, err := openBackup(r)
	if err != nil {
		return Contents{}, err
	}
	c := Contents{Teams: append([]string{}, m.Teams...)}
	if only != "" {
		if c.Teams = []string{only}; !slices.Contains(m.Teams, only) {
			return Contents{}, fault.New(fault.NotFound, "the backup has no team %q; it has %q", only, m.Teams)
		}
	}
	for {
		var line backupLine
		err := dec.Decode(&line)
		if errors.Is(err, io.EOF) {
			return c, nil
		}
		var of string
		if err == nil {
			of, err = line.check(m.Teams)
		}
		if err != nil {
			return Contents{}, fault.New(fault.Invalid, "the backup is cut short or damaged: %w", err)
		}
		if only != "" && of != only {
			continue
		}
		if err := use(&line); err != nil {
			return Contents{}, err
		}
		c.count(&line)
	}
}

func openBackup(r io.Reader) (dec *json.Decoder, m Manifest, err error) {
	zr, err := gzip.NewReader(r)
	if err == nil {
		dec = json.NewDecoder(zr)
		err = dec.Decode(&m)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, m, fault.New(fault.Invalid, "the backup is cut short, or is not one")
	case err != nil || m.Kind != backupKind:
		return nil, m, fault.New(fault.Invalid, "that is not a backup: give a file that huddle backup wrote, without unpacking it")
	case m.Format > Format:
		return nil, m, fault.New(fault.Invalid, "the backup cannot be read: %w", checkFormat(m.Format))
	}
	slices.Sort(m.Teams)
	m.Teams = slices.Compact(m.Teams)
	return dec, m, nil
}

// check returns the team that a line is of, which must be one of the manifest's.
func (l *backupLine) check(teams []string) (of string, err error) {
	switch {
	case l.Team != nil:
		of = l.Team.Name
		_, err = team.Restore(l.Team.Snapshot, team.Options{})
	case l.Event != nil:
		of, err = l.Event.Team, json.Unmarshal(l.Event.Body, new(team.Event))
	case l.Task != nil:
		of = text(l.Task.Task.Caller.Team)
	case l.TaskEvents != nil:
		of = l.TaskEvents.Team
	case l.Token != nil:
		of = l.Token.Team
	default:
		return "", errors.New("a line is of no known kind")
	}
	if _, listed := slices.BinarySearch(teams, of); !listed && (of != "" || l.Task == nil && l.TaskEvents == nil) {
		return "", errors.New("a line is of a team that it does not list")
	}
	return of, err
}

func (c *Contents) count(l *backupLine) {
	switch {
	case l.Event != nil:
		c.Events++
	case l.Task != nil:
		c.Tasks++
	case l.Token != nil:
		c.Tokens++
	}
}
