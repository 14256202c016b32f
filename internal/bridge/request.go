package bridge

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// TaskPrefix starts every task's id.
const TaskPrefix = team.TaskPrefix

// newID returns an id that sorts by time, so that the store's indexes grow at one end.
func newID(prefix string, now time.Time) string {
	const randomDigits = 8
	return prefix + strconv.FormatInt(now.UnixMilli(), 36) + strings.ToLower(rand.Text()[:randomDigits])
}

// Check refuses a request that no peer could be given unchanged.
func (r Request) Check(by Caller) error {
	const longestID = 256
	tooLong := max(len(r.Context), len(r.Message), len(r.Forwards)) > longestID
	oneLine := utf8.ValidString(r.Context) && !strings.ContainsFunc(r.Context, unicode.IsControl)
	notTaskID := func(id string) bool { return len(id) > longestID || strings.ContainsAny(id, ",\x00") }
	switch {
	case !slices.ContainsFunc(r.Prompt, Part.hasContent):
		return fault.New(fault.Invalid, "the prompt is empty: say what the peer is to do")
	case sizeOf(r.Prompt) > MaxPrompt:
		return fault.New(fault.Limit,
			"the prompt is over the limit of %d MiB: have the peer read large files itself", MaxPrompt>>20)
	case tooLong || !oneLine:
		return fault.New(fault.Invalid, "the id of a context or message must be one line of up to %d bytes", longestID)
	case slices.ContainsFunc(by.Chain, notTaskID):
		return fault.New(fault.Invalid, "each entry in the chain of calls must be one task's id")
	case !slices.Contains([]Format{"", Full, Summary, Verdict}, r.Format):
		return fault.New(fault.Invalid, "there is no format %q: use full, summary or verdict", r.Format)
	case !by.Local && len(r.Allow)+len(r.Writable)+len(r.Env)+len(r.As) > 0:
		return fault.New(fault.Refused,
			"a remote caller can neither allow tools nor set variables: set them in the peer's config")
	}
	for i, p := range r.Prompt {
		switch {
		case !utf8.ValidString(p.Text):
			return fault.New(fault.Invalid,
				"part %d of the prompt is not UTF-8 text: convert it, or have the peer read the file itself", i+1)
		case len(p.Data) > 0 && !json.Valid(p.Data):
			return fault.New(fault.Invalid, "the data in part %d of the prompt is not JSON", i+1)
		}
	}
	return nil
}

// promptWithHint returns the prompt as the peer gets it: unchanged, and then the format's hint.
func (r Request) promptWithHint() []Part {
	var hint string
	switch r.Format {
	case Summary:
		hint = "The caller asks for a summary: reply with the outcome and what it needs to know, in a few sentences."
	case Verdict:
		hint = `The caller asks for a verdict: reply with exactly one JSON object and nothing else. ` +
			`Its fields are "verdict" (one of "pass", "fail" and "needs-info"), "reasoning" (a string), ` +
			`"evidence" (a list of strings, each a fact that you checked and where it is) ` +
			`and "followups" (a list of strings).`
	default:
		return r.Prompt
	}
	return append(slices.Clip(r.Prompt), Part{Text: "\n\n" + hint})
}

// title returns the first words of a prompt, on one line.
func title(prompt []Part) string {
	const longest = 80
	var line []rune
	for _, p := range prompt {
		for word := range strings.FieldsSeq(p.Text + " " + p.Name) {
			for _, r := range " " + word {
				line = append(line, r)
				if len(line) > longest+1 {
					return string(line[1:longest]) + "…"
				}
			}
		}
	}
	return strings.TrimPrefix(string(line), " ")
}

func sizeOf(parts []Part) (n int) {
	for _, p := range parts {
		n += p.size()
	}
	return n
}

func (p Part) hasContent() bool {
	return strings.TrimSpace(p.Text) != "" || len(p.Bytes)+len(p.URL)+len(p.Data) > 0
}

func (p Part) size() int {
	return len(p.Text) + len(p.Bytes) + len(p.URL) + len(p.Data) + len(p.Name) + len(p.MediaType)
}

// size is about how much memory the event holds.
func (e Event) size() int {
	const overhead = 256
	n := overhead + sizeOf(e.Prompt)
	if u := e.Update; u != nil {
		n += len(u.Thought)
		if u.Reply != nil {
			n += u.Reply.size()
		}
		if u.Tool != nil {
			n += len(u.Tool.Title) + len(u.Tool.Input) + len(u.Tool.Output)
		}
	}
	return n
}
