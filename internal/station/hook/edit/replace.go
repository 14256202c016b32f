package edit

import "strings"

// Rules say how a client's tools adjust the text that they write. The zero value writes
// the text as given.
type Rules struct {
	// LineEndings chooses the line ending of the whole file. If it is set, a replacement
	// is also matched against the file with its line endings turned to LF.
	LineEndings LineEndings `json:"line_endings,omitempty"`

	// NormalizeReplacement turns the line endings in the old and new texts to LF as well.
	NormalizeReplacement bool `json:"normalize_replacement,omitempty"`

	// DeleteLineBreak makes text that is replaced by nothing take the next line break with it.
	DeleteLineBreak bool `json:"delete_line_break,omitempty"`

	// KeepFinalBreak keeps a replacement from adding or removing the file's last line break.
	KeepFinalBreak bool `json:"keep_final_break,omitempty"`
}

// LineEndings is a way to choose between LF and CRLF from what a file held before.
type LineEndings string

const (
	// MostCommon chooses the ending that most lines near the top of the file have.
	MostCommon LineEndings = "most_common"
	// AnyCRLF chooses CRLF if any line has it.
	AnyCRLF LineEndings = "any_crlf"
)

// sampleSize is how much of a file [MostCommon] reads.
const sampleSize = 4096

// encode gives text the line endings that the client chooses for a file that held old.
func (r Rules) encode(text, old string) string {
	crlf := false
	switch r.LineEndings {
	case MostCommon:
		top := old[:min(len(old), sampleSize)]
		crlf = 2*strings.Count(top, "\r\n") > strings.Count(top, "\n")
	case AnyCRLF:
		crlf = strings.Contains(old, "\r\n")
	}
	if crlf {
		return strings.ReplaceAll(toLF(text), "\n", "\r\n")
	}
	return text
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// A Replacement puts New in the place of Old. An empty Old creates the file.
type Replacement struct {
	Old string `json:"old"`
	New string `json:"new"`
	All bool   `json:"all,omitempty"` // if false, Old must occur exactly once
}

// apply returns the file after the replacement, if Old matches exactly. Clients go on to
// try looser matches, whose results cannot be predicted.
func (r Replacement) apply(file string, rules Rules) (string, bool) {
	if r.Old == "" {
		return r.New, file == ""
	}
	text := file
	if rules.LineEndings != "" {
		text = toLF(file)
	}
	if rules.NormalizeReplacement {
		r.Old, r.New = toLF(r.Old), toLF(r.New)
	}
	matches := strings.Count(text, r.Old)
	ambiguous := matches > 1 && !r.All
	if matches == 0 || ambiguous {
		return "", false
	}
	leavesBreak := r.New == "" && !strings.HasSuffix(r.Old, "\n")
	if rules.DeleteLineBreak && leavesBreak && strings.Contains(text, r.Old+"\n") {
		r.Old += "\n"
	}
	text = strings.ReplaceAll(text, r.Old, r.New)
	if rules.KeepFinalBreak {
		text = strings.TrimSuffix(text, "\n")
		if strings.HasSuffix(file, "\n") {
			text += "\n"
		}
	}
	return rules.encode(text, file), true
}
