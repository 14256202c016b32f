package team

import (
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/team/bounded"
	"huddle/internal/team/quote"
)

// Limits on what is kept of a [Refusal].
const (
	MaxRefusalOutput = 2_000 // bytes, from the end
	maxRefusalNames  = 20    // of files, and of other branches
)

// Refusals are the branches that one landing could not land, which go back to their agents.
type Refusals struct {
	// Who ran the landing. If that is an agent, it has seen the result and is not told again.
	Who Who `json:"who"`

	Repository string    `json:"repository"` // its common folder
	Work       []Refusal `json:"work"`
}

// A Refusal says why a branch did not land.
type Refusal struct {
	Branch string        `json:"branch"`
	Commit string        `json:"commit"` // the one that was tried
	Target string        `json:"onto"`   // the branch that it was to land on
	Reason RefusalReason `json:"reason"`

	// With names the other branches that it conflicts or fails with. If there is none, the target alone is enough.
	With   []string `json:"with,omitempty"`
	Files  []string `json:"files,omitempty"`  // those that conflict
	Output string   `json:"output,omitempty"` // the end of what the failing tests printed
}

// A RefusalReason is one that the work's agent can do something about. The values are part of the stored format.
type RefusalReason string

// The reasons for a [Refusal].
const (
	RefusedForConflict RefusalReason = "conflict"
	RefusedForTests    RefusalReason = "failed"
)

// Returned says which agents know that a branch did not land.
type Returned struct {
	Branch string `json:"branch"`
	Agents []Name `json:"agents,omitempty"` // none if no agent is known to have worked on it
}

// Clean checks the refusals, masks their secrets and cuts them to size.
func (r Refusals) Clean() (Refusals, error) {
	var k cleaner
	k.required("the repository", r.Repository, 4*MaxTarget)
	if len(r.Work) > MaxWork {
		k.fail(fault.Limit, "at most %d branches can be sent back at once", MaxWork)
	}
	r.Work = slices.Clone(r.Work)
	for i := range r.Work {
		k.refusal(&r.Work[i])
	}
	return r, k.err
}

func (k *cleaner) refusal(r *Refusal) {
	if r.Reason != RefusedForConflict && r.Reason != RefusedForTests {
		k.fail(fault.Invalid, "%s is not a reason to send work back", quote.Text(string(r.Reason), MaxName))
	}
	k.required("the branch", r.Branch, MaxTarget)
	k.required("the target", r.Target, MaxTarget)
	k.length("the commit", r.Commit, MaxName)
	r.With = bounded.First(r.With, maxRefusalNames)
	r.Files = bounded.First(r.Files, maxRefusalNames)
	for _, name := range slices.Concat(r.With, r.Files) {
		k.length("a file or branch", name, 4*MaxTarget)
	}
	r.Output = LastLines(mask.Secrets(r.Output), MaxRefusalOutput)
}

// LastLines returns as many whole lines from the end of some output as fit in limit bytes. If none does, it
// returns the end of the last.
func LastLines(output string, limit int) string {
	output = strings.TrimSpace(output)
	if len(output) > limit {
		output = output[len(output)-limit:]
		if _, rest, ok := strings.Cut(output, "\n"); ok {
			output = rest
		}
	}
	return strings.ToValidUTF8(output, "")
}
