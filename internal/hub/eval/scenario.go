// Package eval plays scenarios through a hub of its own, and compares the alerts
// that agents get with those that the scenarios expect.
package eval

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/team"
)

// A Scenario is what some agents do, in order, and what they should be told.
type Scenario struct {
	Name       string `toml:"name"`
	NeedsModel bool   `toml:"needs_model"` // rules alone are not expected to pass it
	Steps      []Step `toml:"steps"`
	Expect     []Want `toml:"expect"` // empty for silence; any other alert is a false alarm
	Allow      []Want `toml:"allow"`  // neither needed nor false
}

// A Want describes an alert.
type Want struct {
	Agent team.Name      `toml:"agent" json:"agent"` // who gets it; the person gets tickets and messages
	Kind  team.AlertKind `toml:"kind"  json:"kind"`
	From  team.Name      `toml:"from"  json:"from,omitempty"` // whom it must name, if anyone
}

//go:embed scenarios/*.toml
var builtIn embed.FS

// BuiltIn returns Huddle's own scenarios. They are model-labelled.
func BuiltIn() ([]Scenario, error) {
	paths, err := fs.Glob(builtIn, "scenarios/*.toml")
	if err != nil {
		return nil, err
	}
	return load(paths, builtIn.Open)
}

// Load reads files of scenarios. Any fault in one is [fault.Invalid], and says where it is.
func Load(paths ...string) ([]Scenario, error) {
	return load(paths, func(path string) (fs.File, error) { return os.Open(path) })
}

func load(paths []string, open func(string) (fs.File, error)) (all []Scenario, err error) {
	named := make(map[string]bool)
	for _, path := range paths {
		scenarios, err := readFile(path, open)
		if err != nil {
			return nil, fault.New(fault.Invalid, "%w", err)
		}
		for i, s := range scenarios {
			err := s.check()
			if named[s.Name] {
				err = errors.New("an earlier scenario has that name")
			}
			if err != nil {
				return nil, fault.New(fault.Invalid, "%s: scenario %d, %q: %w", path, i+1, s.Name, err)
			}
			named[s.Name] = true
		}
		all = append(all, scenarios...)
	}
	return all, nil
}

func readFile(path string, open func(string) (fs.File, error)) ([]Scenario, error) {
	const maxBytes = 8 << 20
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(config.Text(f), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is over %d MiB: split it", path, maxBytes>>20)
	}
	var file struct {
		Scenarios []Scenario `toml:"scenario"`
	}
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return nil, fmt.Errorf("%s:%d: there is no key %q here: huddle eval --help lists them", path, line,
			key[len(key)-1])
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return nil, fmt.Errorf("%s:%d: %s", path, line, describeDecodeError(bad))
	}
	if err == nil && len(file.Scenarios) == 0 {
		err = errors.New("there is no [[scenario]] in it")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.Scenarios, nil
}

// describeDecodeError says what a value should have been without naming Go's types.
func describeDecodeError(err *toml.DecodeError) string {
	_, field, _ := strings.Cut(err.Error(), " into struct field ")
	_, goType, typed := strings.Cut(field, " of type ")
	switch {
	case !typed:
		return strings.TrimPrefix(err.Error(), "toml: ")
	case goType == "bool":
		return "expected true or false"
	case strings.HasPrefix(goType, "[]"):
		return "expected a list, in [ ]"
	}
	return "expected text, in quotation marks"
}

func (s Scenario) check() error {
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("give it a name")
	case len(s.Steps) == 0:
		return errors.New("give it steps")
	case s.Expect == nil:
		return errors.New("say what it should give: expect = [] for silence")
	}
	agents := []team.Name{team.Person}
	for i, step := range s.Steps {
		if _, err := step.call(); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		agents = append(agents, step.Agent)
	}
	for _, w := range slices.Concat(s.Expect, s.Allow) {
		if err := w.check(agents); err != nil {
			return err
		}
	}
	return nil
}

// kinds returns the kinds of alert that need no checkout.
func kinds() []team.AlertKind {
	return []team.AlertKind{
		team.Overlap, team.Duplicate, team.Related, team.Context, team.TicketAlert, team.MessageAlert,
		team.Directive,
	}
}

func (w Want) check(agents []team.Name) error {
	acts := func(name team.Name) bool {
		return slices.ContainsFunc(agents, func(n team.Name) bool { return same(n, name) })
	}
	switch {
	case !slices.Contains(kinds(), w.Kind):
		return fmt.Errorf("the kind of an alert must be one of %v, not %q", kinds(), w.Kind)
	case !acts(w.Agent):
		return fmt.Errorf("an alert is for the agent %q, who takes no step", w.Agent)
	case w.From != "" && !acts(w.From):
		return fmt.Errorf("an alert is from %q, who takes no step", w.From)
	}
	return nil
}

func same(a, b team.Name) bool { return strings.EqualFold(string(a), string(b)) }
