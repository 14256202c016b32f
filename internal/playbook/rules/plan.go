package rules

import (
	"cmp"
	_ "embed" // for the default plan
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"huddle/internal/config"
	"huddle/internal/playbook/markdown"
)

// DefaultPlan is the text of the plan that holds where a folder has none. It
// also gives the phases of a plan that names none.
//
//go:embed playbook.toml
var DefaultPlan string

// What a plan's settings are when it leaves them out.
const (
	DefaultTurnTTL     = time.Hour
	DefaultTimeLimit   = 30 * time.Minute
	DefaultDailyTokens = 2_000_000
	DefaultAtOnce      = 3
	DefaultPeer        = "claude"
)

// A Plan is the contents of [PlanFile]: the phases, gates and schedules, which PA·co describes only in
// prose.
type Plan struct {
	Timezone    string              `toml:"timezone"`
	TurnTTL     config.Duration     `toml:"turn_ttl"`
	TimeLimit   config.Duration     `toml:"time_limit"`
	DailyTokens int64               `toml:"daily_tokens"`
	Peer        string              `toml:"peer"`
	AtOnce      int                 `toml:"at_once"` // how many agents may run side by side
	Fixers      []string            `toml:"fixers"`  // who drops other work for a P0 or P1; empty means everyone
	Remote      []string            `toml:"remote"`  // peers that a handoff may be sent to
	Signers     []string            `toml:"signers"` // public keys of the person's other machines
	Phases      []Phase             `toml:"phase"`
	Schedules   map[string]Schedule `toml:"schedule"`

	zone *time.Location
	text string
}

// A Phase is one step of the pipeline.
type Phase struct {
	Name   string   `toml:"name"`
	Also   []string `toml:"also"`   // other names that the files may use for it
	Agents []string `toml:"agents"` // agents, departments or "*"
	Turns  []string `toml:"turns"`  // agents that work one after the other
	Gates  []Gate   `toml:"gates"`  // all must hold for a product to leave the phase
}

// A Gate is one condition. Exactly one of its first four fields is set.
type Gate struct {
	Exists   []string `toml:"exists"`   // globs, of which one must match a file
	Command  string   `toml:"command"`  // must exit 0
	Approval string   `toml:"approval"` // an agent, or [Person]
	Verdict  string   `toml:"verdict"`  // a peer, whose verdict must be a pass
	Criteria string   `toml:"criteria"` // for the verdict
	Of       []string `toml:"of"`       // globs of the files that are approved or judged
}

// A Schedule says when and where one agent runs.
type Schedule struct {
	Cron       string          `toml:"cron"` // "" follows the agent's expected_frequency; "never" turns that off
	AfterPhase bool            `toml:"after_phase"`
	Peer       string          `toml:"peer"`
	Model      string          `toml:"model"` // in place of the agent file's
	TimeLimit  config.Duration `toml:"time_limit"`
}

func (g Gate) String() string {
	switch {
	case g.Command != "":
		return "`" + g.Command + "` passes"
	case g.Verdict != "":
		return g.Verdict + "'s verdict is pass"
	case g.ForPerson():
		return "the person says go"
	case g.Approval != "":
		return g.Approval + " approves"
	}
	return strings.Join(g.Exists, " or ") + " exists"
}

// ForPerson reports whether only the person can open the gate.
func (g Gate) ForPerson() bool { return IsPerson(g.Approval) }

func (g Gate) isCommand() bool { return g.Command != "" }

// Globs returns patterns with the product's name in place of {product}.
func Globs(patterns []string, product string) []string {
	var literal strings.Builder
	for _, r := range product {
		if strings.ContainsRune(`*?[]{},\`, r) {
			literal.WriteByte('\\')
		}
		literal.WriteRune(r)
	}
	globs := make([]string, len(patterns))
	for i, p := range patterns {
		globs[i] = path.Clean(strings.ReplaceAll(p, "{product}", literal.String()))
	}
	return globs
}

// Covers returns a function that reports whether the gate, for a product, applies to a file. It never
// applies to the playbook's state files, since every step changes them, or to the files of other
// products.
func (g Gate) Covers(product string) func(file string) bool {
	of := g.Of
	if len(of) == 0 {
		of = []string{"**"}
	}
	globs := Globs(of, product)
	return func(file string) bool {
		parts := strings.SplitN(file, "/", 3) // products/NAME/rest
		inOtherProduct := len(parts) == 3 && parts[0] == "products" && parts[1] != product
		if HoldsState(file) || inOtherProduct {
			return false
		}
		return slices.ContainsFunc(globs, func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
		})
	}
}

// Local returns a time in the plan's zone. Without one it is left as it is.
func (p *Plan) Local(t time.Time) time.Time {
	if p.zone == nil {
		return t
	}
	return t.In(p.zone)
}

// phaseIndex returns the index of the phase with this name or alias, or -1.
func (p *Plan) phaseIndex(name string) int {
	key := markdown.Key(name)
	return slices.IndexFunc(p.Phases, func(ph Phase) bool {
		return markdown.Key(ph.Name) == key || hasName(ph.Also, key)
	})
}

// placeOf returns where text is first written in the plan, or the plan's first line.
func (p *Plan) placeOf(text string) Place {
	before, _, found := strings.Cut(p.text, text)
	if !found {
		before = ""
	}
	return Place{PlanFile, strings.Count(before, "\n") + 1}
}

func (b *Board) readPlan() {
	text, ok := b.readFile(PlanFile)
	if !ok {
		text = DefaultPlan
	}
	p := &b.Plan
	p.text = strings.TrimPrefix(text, "\ufeff")
	line, err := config.Decode([]byte(p.text), p)
	if err != nil {
		b.fail(Place{PlanFile, max(line, 1)}, "%v", err)
	}
	if len(p.Phases) == 0 {
		var standard Plan
		_ = toml.Unmarshal([]byte(DefaultPlan), &standard) // the tests read it
		p.Phases = standard.Phases
	}
	p.TurnTTL.Duration = cmp.Or(p.TurnTTL.Duration, DefaultTurnTTL)
	p.TimeLimit.Duration = cmp.Or(p.TimeLimit.Duration, DefaultTimeLimit)
	p.Peer = cmp.Or(p.Peer, DefaultPeer)
	if p.DailyTokens < 0 {
		b.fail(p.placeOf("daily_tokens"), "daily_tokens must be above 0")
	}
	if p.AtOnce < 0 {
		b.fail(p.placeOf("at_once"), "at_once must be above 0")
	}
	p.DailyTokens = cmp.Or(p.DailyTokens, DefaultDailyTokens)
	p.AtOnce = cmp.Or(p.AtOnce, DefaultAtOnce)
	if p.Timezone != "" {
		if p.zone, err = time.LoadLocation(p.Timezone); err != nil {
			b.fail(p.placeOf(p.Timezone), `%q is not a time zone; write it like "Europe/Lisbon"`, p.Timezone)
		}
	}
	for i, ph := range p.Phases {
		if markdown.Key(ph.Name) == "" || p.phaseIndex(ph.Name) != i {
			b.fail(p.placeOf(`"`+ph.Name+`"`), "phase %d needs a name of its own", i+1)
		}
		for n, g := range ph.Gates {
			if err := g.validate(); err != nil {
				b.fail(p.placeOf(`"`+ph.Name+`"`), "gate %d of %s: %v", n+1, ph.Name, err)
			}
		}
	}
}

func (g Gate) validate() error {
	kinds := []string{strings.Join(g.Exists, ""), g.Command, g.Approval, g.Verdict}
	if len(slices.DeleteFunc(kinds, func(s string) bool { return s == "" })) != 1 {
		return errors.New("give one of exists, command, approval and verdict")
	}
	if (g.Verdict == "") != (g.Criteria == "") {
		return errors.New("verdict and criteria go together")
	}
	for _, glob := range Globs(slices.Concat(g.Exists, g.Of), "p") {
		if !doublestar.ValidatePattern(glob) || path.IsAbs(glob) || strings.HasPrefix(glob, "..") {
			return fmt.Errorf("%q is not a pattern of files inside the playbook's folder", glob)
		}
	}
	return nil
}
