package store

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"slices"

	"github.com/segmentio/encoding/json"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// Contents count what has been read from a backup.
type Contents struct {
	Teams  []string `json:"teams"`
	Events int      `json:"events"`
	Tasks  int      `json:"tasks"`
	Tokens int      `json:"tokens"`

	// LeftOut names, as NAME in TEAM, the members whose tokens were not restored because
	// the hub has revoked or replaced them.
	LeftOut []string `json:"left_out,omitempty"`
}

// Inspect reads a whole backup, and counts what it holds of a team or, for "", in
// all. It refuses one that is cut short, damaged or newer than this program.
func Inspect(r io.Reader, only string) (Contents, error) {
	return readBackup(r, only, (*backupLine).check)
}

// IsBackup reports whether a file starts as a backup does, of any format.
func IsBackup(r io.Reader) bool {
	_, m, _ := openBackup(r)
	return m.Kind == backupKind
}

// readBackup passes on the lines of a team, or all of them. Only once it has returned
// nil is any of them known to be sound.
func readBackup(r io.Reader, only string, use func(*backupLine) error) (Contents, error) {
	lines, m, err := openBackup(r)
	if err != nil {
		return Contents{}, err
	}
	c := Contents{Teams: append([]string{}, m.Teams...)}
	if only != "" {
		c.Teams = []string{only}
		if !slices.Contains(m.Teams, only) {
			return Contents{}, fault.New(fault.NotFound, "the backup has no team %q; it has %q", only, m.Teams)
		}
	}
	for {
		var line backupLine
		err := decodeLine(lines, &line)
		if errors.Is(err, io.EOF) {
			return c, nil
		}
		var of string
		if err == nil {
			of, err = line.teamAmong(m.Teams)
		}
		if err != nil {
			return Contents{}, damaged(err)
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

func damaged(err error) error {
	return fault.New(fault.Invalid, "the backup is cut short or damaged: %w", err)
}

// decodeLine fails with [io.EOF] only at the end of the last line.
func decodeLine[T any](lines *bufio.Reader, into *T) error {
	line, err := lines.ReadBytes('\n')
	if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
		return err
	}
	return json.Unmarshal(line, into)
}

func openBackup(r io.Reader) (lines *bufio.Reader, m backupHeader, err error) {
	zr, err := gzip.NewReader(r)
	if err == nil {
		lines = bufio.NewReader(zr)
		err = decodeLine(lines, &m)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, m, fault.New(fault.Invalid, "the backup is cut short, or is not one")
	case err != nil || m.Kind != backupKind:
		return nil, m, fault.New(fault.Invalid,
			"that is not a backup: give a file that huddle backup wrote, without unpacking it")
	case m.Format > Format:
		return nil, m, fault.New(fault.Invalid, "the backup cannot be read: %w", checkFormat(m.Format))
	}
	slices.Sort(m.Teams)
	m.Teams = slices.Compact(m.Teams)
	return lines, m, nil
}

// check refuses a line from which its team could not be loaded.
func (l *backupLine) check() (err error) {
	switch {
	case l.Team != nil:
		_, err = rules.Restore(l.Team.Snapshot, rules.Options{})
	case l.Event != nil:
		err = json.Unmarshal(l.Event.Body, new(team.Event))
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

// teamAmong returns the team that a line is of, which must be one of the header's.
func (l *backupLine) teamAmong(teams []string) (of string, err error) {
	switch {
	case l.Team != nil:
		of = l.Team.Name
	case l.Event != nil:
		of = l.Event.Team
	case l.Task != nil:
		of = text(l.Task.Task.Caller.Team)
	case l.TaskEvents != nil:
		of = l.TaskEvents.Team
	case l.Token != nil:
		of = l.Token.Team
	case l.Message != nil:
		of = l.Message.Team
	case l.Notice != nil:
		of = l.Notice.Team
	default:
		return "", errors.New("a line is of no known kind")
	}
	ofTask := l.Task != nil || l.TaskEvents != nil || l.Message != nil // a task need not have a team
	if _, listed := slices.BinarySearch(teams, of); !listed && (of != "" || !ofTask) {
		return "", errors.New("a line is of a team that it does not list")
	}
	return of, nil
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
