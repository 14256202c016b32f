package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"

	"huddle/internal/team"
	"huddle/internal/team/duplicates"
	"huddle/internal/team/match"
)

// An episode is a team's intents, and one more that may duplicate one of them.
type episode struct {
	Project     string   `json:"project"`
	Active      []string `json:"active"`
	Probe       string   `json:"probe"`
	DuplicateOf *int     `json:"duplicate_of"`

	evidence []duplicates.Resemblance // for the probe; no weight bears on it
}

func readEpisodes(path string) ([]*episode, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var all []*episode
	for dec := json.NewDecoder(f); dec.More(); {
		e := new(episode)
		if err := dec.Decode(e); err != nil {
			return nil, fmt.Errorf("%s: episode %d: %w", path, len(all)+1, err)
		}
		if d := e.DuplicateOf; d != nil && (*d < 0 || *d >= len(e.Active)) {
			return nil, fmt.Errorf("%s: episode %d: duplicate_of is not an index into active", path, len(all)+1)
		}
		all = append(all, e)
	}
	return all, nil
}

// holder names the agent that holds an active title for its index.
func holder(i int) team.Name { return team.Name(strconv.Itoa(i)) }

func (e *episode) isDuplicate(name team.Name) bool {
	return e.DuplicateOf != nil && name == holder(*e.DuplicateOf)
}

// play runs the episode in a team of at most the given size, which includes the duplicate.
func (e *episode) play(weights match.Weights, size int) (outcome, error) {
	first := 0
	if e.DuplicateOf != nil {
		first = max(*e.DuplicateOf-size+2, 0)
	}
	var calls []team.Call
	for i := first; i < len(e.Active) && len(calls) < size-1; i++ {
		calls = append(calls, intend(holder(i), e.Active[i]))
	}
	return play(weights, append(calls, intend("probe", e.Probe)))
}

// A tally counts what the probes of some episodes were told.
type tally struct {
	withDuplicate, named, namedAsDuplicate int
	withNone, spoken, calledDuplicate      int
}

func (t *tally) measure(episodes []*episode, weights match.Weights, size int) error {
	for _, e := range episodes {
		o, err := e.play(weights, size)
		if err != nil {
			return err
		}
		if e.DuplicateOf == nil {
			t.withNone++
			t.spoken += count(len(o.duplicates)+len(o.related) > 0)
			t.calledDuplicate += count(len(o.duplicates) > 0)
			continue
		}
		t.withDuplicate++
		t.named += count(slices.ContainsFunc(slices.Concat(o.duplicates, o.related), e.isDuplicate))
		t.namedAsDuplicate += count(slices.ContainsFunc(o.duplicates, e.isDuplicate))
	}
	return nil
}

const tallyHeader = "duplicate named\tas [duplicate]\tspoke with none\tas [duplicate]"

func (t *tally) String() string {
	return share(t.named, t.withDuplicate) + "\t" + share(t.namedAsDuplicate, t.withDuplicate) + "\t" +
		share(t.spoken, t.withNone) + "\t" + share(t.calledDuplicate, t.withNone)
}

func (t *tally) add(u tally) {
	t.withDuplicate += u.withDuplicate
	t.named += u.named
	t.namedAsDuplicate += u.namedAsDuplicate
	t.withNone += u.withNone
	t.spoken += u.spoken
	t.calledDuplicate += u.calledDuplicate
}
