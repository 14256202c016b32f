package repo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/atomicfile"
)

// MarkFile is the file, in a repository's common folder, that holds its marks: one on each line.
const MarkFile = "huddle-enrolled"

// A Mark is a line in [MarkFile] that ties a repository to one enrolment, and moves with the
// repository. It grants nothing by itself. A repository has several if it is enrolled in several state
// folders.
type Mark struct {
	ID        string // unique, and without spaces
	CommonDir string // as the enrolment spells it
}

// Marks returns the marks of the repository at commonDir. It returns none if they cannot be read.
func Marks(commonDir string) []Mark {
	data, err := os.ReadFile(filepath.Join(commonDir, MarkFile))
	if err != nil || commonDir == "" {
		return nil
	}
	var marks []Mark
	for line := range strings.Lines(string(data)) {
		if id, dir, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " "); ok {
			marks = append(marks, Mark{id, dir})
		}
	}
	return marks
}

// HasMark reports whether the repository at commonDir has the mark with an id.
func HasMark(commonDir, id string) bool {
	return slices.ContainsFunc(Marks(commonDir), func(m Mark) bool { return m.ID == id })
}

// AddMark gives a mark to the repository that it names, in place of any with its id.
func AddMark(m Mark) error {
	return writeMarks(m.CommonDir, append(marksExcept(m.CommonDir, m.ID), m))
}

// RemoveMark takes the mark with an id from the repository at commonDir.
func RemoveMark(commonDir, id string) error { return writeMarks(commonDir, marksExcept(commonDir, id)) }

func marksExcept(commonDir, id string) []Mark {
	return slices.DeleteFunc(Marks(commonDir), func(m Mark) bool { return m.ID == id })
}

func writeMarks(commonDir string, marks []Mark) error {
	path := filepath.Join(commonDir, MarkFile)
	if len(marks) == 0 {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	var text strings.Builder
	for _, m := range marks {
		text.WriteString(m.ID + " " + m.CommonDir + "\n")
	}
	return atomicfile.Write(path, []byte(text.String()), 0o644)
}
