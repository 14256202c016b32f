package verify

import (
	"io"
	"os"
	"path/filepath"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/repo"
)

// An Artifact is a file or a diff.
type Artifact struct {
	Name, Text string

	// untracked is the path of a file that git does not track, and that the user did not name.
	untracked string
}

// An Omission is a file that belongs to the work, and that the judge is not given.
type Omission struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

// A Reason says why a file is left out. It reads as a sentence after the file's name.
type Reason string

// The reasons for an [Omission].
const (
	Secret    Reason = "looks like a secret"
	Generated Reason = "is generated"
	Large     Reason = "is untracked and large"
	Untracked Reason = "is untracked, so a teammate gets it only if you name it or git add it"
)

// Material is the work to be judged.
type Material struct {
	Artifacts []Artifact
	Omitted   []Omission
}

// AddFile adds a whole file, unless its name looks like that of a secret.
func (m *Material) AddFile(path string) error {
	artifact, err := File(path)
	if err != nil {
		return err
	}
	// A link is read through, so the name of its target counts too.
	if mask.SecretFile(filepath.ToSlash(path)) || mask.SecretFile(filepath.Base(repo.Resolve(path))) {
		m.omit(path, Secret)
		return nil
	}
	m.Artifacts = append(m.Artifacts, artifact)
	return nil
}

// omitUntracked leaves out the untracked files that the user did not name. Such a file
// may hold a secret that no pattern finds, so it is kept from other members' machines.
func (m *Material) omitUntracked() {
	var kept []Artifact
	for _, a := range m.Artifacts {
		if a.untracked == "" {
			kept = append(kept, a)
		} else {
			m.omit(a.untracked, Untracked)
		}
	}
	m.Artifacts = kept
}

func (m *Material) omit(path string, reason Reason) {
	m.Omitted = append(m.Omitted, Omission{path, reason})
}

// ReadArtifact reads an artifact from a stream.
func ReadArtifact(name string, r io.Reader) (Artifact, error) {
	data, err := io.ReadAll(io.LimitReader(config.Text(r), bridge.MaxPrompt+1))
	switch {
	case err != nil:
		return Artifact{}, fault.New(fault.Invalid, "cannot verify %s: %w", name, err)
	case len(data) > bridge.MaxPrompt:
		return Artifact{}, tooLarge(name)
	}
	return Artifact{Name: name, Text: string(data)}, nil
}

func tooLarge(name string) error {
	return fault.New(fault.Limit,
		"%s is over the limit of %d MiB for a prompt: verify less at a time", name, bridge.MaxPrompt>>20)
}

// File returns a file as an artifact.
func File(path string) (Artifact, error) {
	f, err := os.Open(path)
	if err != nil {
		return Artifact{}, fault.New(fault.Invalid, "cannot verify a file: %w", err)
	}
	defer f.Close()
	return ReadArtifact(path, f)
}
