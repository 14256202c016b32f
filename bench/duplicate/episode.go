package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/duplicates"
	"huddle/internal/team/match"
	"huddle/internal/team/rules"
)

type episode struct {
	Project     string   `json:"project"`
	Active      []string `json:"active"`
	Probe       string   `json:"probe"`
	DuplicateOf *int     `json:"duplicate_of"`

	evidence []duplicates.Resemblance // of the probe; no weight bears on it
}

func read(path string) ([]*episode, error) {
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

// The agent that holds an active title is named for its index.
func holder(i int) team.Name { return team.Name(strconv.Itoa(i)) }

func (e *episode) duplicates(name team.Name) bool {
	return e.DuplicateOf != nil && name == holder(*e.DuplicateOf)
}

const everyone = math.MaxInt

// play runs the episode with at most so many of its titles, the duplicate among
// them. It returns what was weighed for the probe, and the probe's alerts.
func (e *episode) play(weights match.Weights, rivals int) ([]duplicates.Resemblance, []string, error) {
	t, now := rules.New(rules.Options{Sameness: weights}), time.Now()
	intend := func(name team.Name, text string) (team.Reply, error) {
		c, err := team.Call{Who: team.Who{Name: name}, Intent: &team.Intent{Text: text}}.Clean()
		if err != nil {
			return team.Reply{}, err
		}
		reply, _, err := t.Do(c, now)
		return reply, err
	}
	first := 0
	if e.DuplicateOf != nil {
		first = max(*e.DuplicateOf-rivals+1, 0)
	}
	for i := first; i < len(e.Active) && i-first < rivals; i++ {
		if _, err := intend(holder(i), e.Active[i]); err != nil {
			return nil, nil, err
		}
	}
	reply, err := intend("probe", e.Probe)
	return duplicates.Of(t.At(now), "probe"), reply.Alerts, err
}

type tally struct {
	found, duplicates, others int
	alarms                    []string
}

func measure(episodes []*episode, weights match.Weights, rivals int) (t tally, err error) {
	for _, e := range episodes {
		_, alerts, err := e.play(weights, rivals)
		if err != nil {
			return tally{}, err
		}
		if e.DuplicateOf == nil {
			if t.others++; len(alerts) > 0 {
				t.alarms = append(t.alarms, fmt.Sprintf("%s: %q: %s", e.Project, e.Probe, alerts[0]))
			}
		} else if t.duplicates++; len(alerts) > 0 && e.duplicates(team.Name(strings.Fields(alerts[0])[1])) {
			t.found++
		}
	}
	return t, nil
}

func (t *tally) add(u tally) {
	*t = tally{t.found + u.found, t.duplicates + u.duplicates, t.others + u.others, append(t.alarms, u.alarms...)}
}

func (t tally) String() string {
	share := func(n, of int) string {
		return fmt.Sprintf("%.1f%% (%d/%d)", 100*float64(n)/float64(max(of, 1)), n, of)
	}
	return share(t.found, t.duplicates) + "\t" + share(len(t.alarms), t.others)
}
