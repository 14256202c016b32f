package conflict

import (
	"huddle/internal/conflict/generated"
	"huddle/internal/conflict/merge"
)

// SummaryHead is how much of the start of a content [Summarize] needs.
const SummaryHead = 8 << 10

// maxDigested is the size of the largest content whose lines go into its digest.
const maxDigested = 1 << 20

// A Summarizer is a [History] that has summaries of some contents at hand.
type Summarizer interface {
	// Summary returns that of the content with an ID, if it can without any I/O.
	Summary(id ID) (Summary, bool)
}

// A Summary is what was noted of a content while it was hashed. It lets the engine
// answer most questions about a new file without reading the file again.
type Summary struct {
	merge.Digest
	Binary    bool
	Generated bool // it says that a tool wrote it
}

// Summarize returns the Summary of a content of the given size, from all of it or from
// at least its first [SummaryHead] bytes.
func Summarize(head []byte, size int) Summary {
	if size > maxDigested {
		head = head[:min(len(head), SummaryHead)]
	}
	return Summary{Digest: merge.NewDigest(head, size), Binary: merge.Binary(head), Generated: generated.Content(head)}
}
