package playbook

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/playbook/fileset"
	"huddle/internal/playbook/rules"
)

// An Overview is the playbook as the dashboard shows it. Each thing that the person can
// act on has a [Version], and all of it comes from one reading of the board.
type Overview struct {
	Status
	Needs        []ShownNeed   `json:"needs"`
	Decisions    []Decision    `json:"decisions"`
	HaltsVersion Version       `json:"halts_version"` // one for all, since to resume may lift several
	Permissions  Permissions   `json:"terms"`
	Phases       []rules.Phase `json:"-"`

	digests map[string]string // digests of files' contents, cached by a hash of their names, sizes and times
}

// A ShownNeed is a [Need] with the version and the files that a decision on it would apply to.
type ShownNeed struct {
	Need
	Version Version `json:"version"`

	// For an approval: how many files it would sign, and those of them that changed last.
	FileCount  int            `json:"file_count,omitempty"`
	Files      []fileset.File `json:"files,omitempty"`
	FilesError string         `json:"files_error,omitempty"` // why they cannot be read, and so cannot be signed
}

// maxShownFiles bounds [ShownNeed.Files].
const maxShownFiles = 20

// A Version identifies exactly what the person was shown of a need, or of the halts.
type Version struct {
	State string `json:"state"`          // a hash of what the board says of it
	Seal  string `json:"seal,omitempty"` // for an approval, the [rules.Approval.Seal] that it would have
}

var errChanged = fault.New(fault.Refused,
	"that has changed since it was shown, or has been done already: look at it again")

// IfUnchanged returns a playbook whose changes are refused unless a version from an
// [Overview] is still current. A change alters the version of what it acts on, so a
// repeat is refused too.
func (pb *Playbook) IfUnchanged(v Version) *Playbook {
	guarded := *pb
	guarded.shown = &v
	return &guarded
}

// checkShown enforces [Playbook.IfUnchanged], except for the seal. [Playbook.Decide]
// checks that, on the same reading of the files that it signs.
func (pb *Playbook) checkShown(ctx context.Context, b *rules.Board) error {
	if pb.shown == nil || pb.shown.State == hashJSON(b.Halts) {
		return nil
	}
	if slices.ContainsFunc(decisions(b), func(d Decision) bool { return d.Version == *pb.shown }) {
		return nil
	}
	needs, err := pb.needs(ctx, b)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(needs, func(n Need) bool { return stateHash(b, n) == pb.shown.State }) {
		return errChanged
	}
	return nil
}

// stateHash returns a need's [Version.State]. It leaves out the need's line, which moves
// when other rows are added.
func stateHash(b *rules.Board, n Need) string {
	state := struct {
		Kind              NeedKind
		ID, Product, Text string
		Handoff           rules.Handoff
		Question          string
		Decisions         int
	}{
		Kind:    n.Kind,
		ID:      n.ID,
		Product: n.Product,
		Text:    n.Text,
	}
	if i := slices.IndexFunc(b.Handoffs, func(h rules.Handoff) bool { return h.ID == n.ID }); i >= 0 {
		state.Handoff = b.Handoffs[i]
		state.Handoff.Place = rules.Place{}
	}
	if i := slices.IndexFunc(b.Escalations, func(e rules.Escalation) bool { return e.ID == n.ID }); i >= 0 {
		state.Question = b.Escalations[i].Question
	}
	if n.Kind == NeedApproval {
		state.Decisions = b.PersonsDecisions(n.Product)
	}
	return hashJSON(state)
}

func hashJSON[T any](value T) string {
	data, _ := json.Marshal(value) // callers pass only plain data
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Overview returns the current overview. Files with the same size and time as in the previous one,
// which may be nil, are not read again. If their contents did change, a decision on them is refused.
func (pb *Playbook) Overview(ctx context.Context, previous *Overview) (*Overview, error) {
	b, err := pb.load(ctx)
	if err != nil {
		return nil, err
	}
	o := &Overview{Needs: []ShownNeed{}, HaltsVersion: Version{State: hashJSON(b.Halts)}, digests: map[string]string{}}
	if o.Status, err = pb.status(ctx, b); err != nil {
		return nil, err
	}
	if o.Permissions, err = pb.permissions(b); err != nil {
		return nil, err
	}
	o.Phases = b.Plan.Phases
	o.Decisions = decisions(b)
	for _, n := range o.Status.Needs {
		shown := ShownNeed{Need: n, Version: Version{State: stateHash(b, n)}}
		if n.Kind == NeedApproval {
			if err := pb.addFiles(ctx, b, &shown, o, previous); err != nil {
				shown.FilesError = err.Error()
				shown.Version.Seal = ""
			}
		}
		o.Needs = append(o.Needs, shown)
	}
	return o, nil
}

// addFiles fills in the seal and the files of a need for approval.
func (pb *Playbook) addFiles(ctx context.Context, b *rules.Board, n *ShownNeed, o, previous *Overview) (err error) {
	evidence := pb.evidence(ctx, b)
	evidence.Digest = func(covers func(string) bool) (string, error) {
		set, err := pb.judgedFiles(ctx, b)
		if err != nil {
			return "", err
		}
		files, version, err := set.Describe(ctx, covers)
		if err != nil {
			return "", err
		}
		slices.SortStableFunc(files, func(a, b fileset.File) int { return b.Modified.Compare(a.Modified) })
		n.FileCount = len(files)
		n.Files = slices.Clone(files[:min(len(files), maxShownFiles)])
		key := hashJSON(version)
		if previous != nil && previous.digests[key] != "" {
			o.digests[key] = previous.digests[key]
		} else {
			o.digests[key], err = set.Digest(ctx, covers)
		}
		return o.digests[key], err
	}
	n.Version.Seal, err = b.PersonSeal(n.Product, evidence)
	return err
}
