package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"huddle/internal/cache"
	"huddle/internal/conflict/merge"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/team"
)

// A SurveyPatch is a survey, given as its difference from one that the hub has kept. A
// survey lists every changed file and is sent at every edit, so it can be far larger than
// the edit.
type SurveyPatch struct {
	Base  string      `json:"base"` // as [BundleReply.SurveyKept] gave it
	Edits merge.Patch `json:"edits"`
}

const (
	minPatchedSurvey = 4 << 10  // bytes; a smaller survey is always sent whole
	maxKeptSurveys   = 64 << 20 // bytes, for all members
)

// surveyText returns a survey as JSON with a line for each value, which patches well.
func surveyText(s *team.Survey) []byte {
	text, _ := json.MarshalIndent(s, "", "") // a survey always encodes
	return text
}

func surveyDigest(text []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(text)) }

// A surveyBase is the last survey that a client sent whole, and that the hub has kept.
type surveyBase struct {
	mu     sync.Mutex
	text   []byte
	digest string
	spent  int // bytes of the patches against it so far
}

// patch returns the patch for a survey's text, or nil if the survey is better sent whole.
// Patches grow as the base ages, so it is renewed once they have cost as much as it did.
func (b *surveyBase) patch(text []byte) *SurveyPatch {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.text == nil || len(text) < minPatchedSurvey {
		return nil
	}
	edits := merge.NewPatch(b.text, text)
	b.spent += edits.Size()
	if b.spent > len(text) {
		return nil
	}
	return &SurveyPatch{Base: b.digest, Edits: edits}
}

// renew takes a survey that was sent whole for the base, if the hub has kept the same text.
func (b *surveyBase) renew(text []byte, kept string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = nil
	b.digest = kept
	b.spent = 0
	if kept == surveyDigest(text) {
		b.text = text
	}
}

// keptSurveys holds the texts of the large surveys that stations have lately sent whole.
type keptSurveys struct {
	texts *cache.Cache[surveyKey, []byte]
}

// A surveyKey has the sender in it, so that no member can build on another's survey.
type surveyKey struct{ team, member, digest string }

func newKeptSurveys() keptSurveys {
	return keptSurveys{cache.New(maxKeptSurveys, func(_ surveyKey, text []byte) int { return len(text) })}
}

func surveyKeyOf(ctx context.Context, digest string) surveyKey {
	id := member.From(ctx)
	return surveyKey{team: id.Team, member: id.Name, digest: digest}
}

// keep stores a survey if it is large, and returns its digest if so.
func (k keptSurveys) keep(ctx context.Context, s *team.Survey) string {
	text := surveyText(s)
	if len(text) < minPatchedSurvey {
		return ""
	}
	digest := surveyDigest(text)
	k.texts.Add(surveyKeyOf(ctx, digest), text)
	return digest
}

// apply returns the survey that a patch stands for, or nil if its base is not kept.
func (k keptSurveys) apply(ctx context.Context, p *SurveyPatch) (*team.Survey, error) {
	base, ok := k.texts.Get(surveyKeyOf(ctx, p.Base))
	if !ok {
		return nil, nil
	}
	text, err := p.Edits.Apply(base)
	var s team.Survey
	if err == nil {
		dec := json.NewDecoder(bytes.NewReader(text))
		dec.DisallowUnknownFields()
		err = dec.Decode(&s)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "the hub cannot read the survey: %w", err)
	}
	return &s, nil
}
