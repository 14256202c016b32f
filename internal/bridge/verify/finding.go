package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Verdict is a peer's judgement.
type Verdict string

// The verdicts.
const (
	Pass      Verdict = "pass"
	Fail      Verdict = "fail"
	NeedsInfo Verdict = "needs-info"
)

// A Finding is a verdict with its grounds.
type Finding struct {
	Verdict   Verdict `json:"verdict"`
	Reasoning string  `json:"reasoning"`
	Evidence  List    `json:"evidence"`
	Followups List    `json:"followups"`
}

// A List is read from JSON as models write it: one value stands for a list of one,
// and what is not a string is kept as its JSON.
type List []string

// UnmarshalJSON implements [json.Unmarshaler].
func (l *List) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		items = []json.RawMessage{data}
	}
	for _, item := range items {
		var text string
		if json.Unmarshal(item, &text) != nil {
			text = string(item)
		}
		if text != "" {
			*l = append(*l, text)
		}
	}
	return nil
}

// Read returns the one finding that a reply gives in the peer's own words, or says
// why there is none. One that it only repeats from the prompt does not count, so an
// artifact cannot supply its own verdict. A pass must also be the reply's last
// word, since whatever follows might take it back.
func Read(reply, prompt string) (Finding, error) {
	const maxObjects = 100 // a limit, since each is searched for in the prompt
	var (
		key     = regexp.MustCompile(`(?i)"verdict"\s*:`)
		given   = lettersAndDigits(prompt)
		own     []Finding
		rest    string // after the last of them
		objects int
	)
	for text := reply; text != ""; {
		var prose, object string
		prose, object, text = nextObject(text)
		if key.MatchString(prose) {
			return Finding{}, errors.New("the reply has a verdict that is not valid JSON")
		}
		keys := max(len(key.FindAllStringIndex(object, 2)), verdictsIn(object))
		if keys == 0 {
			continue
		}
		objects++
		if objects > maxObjects || keys > 1 {
			return Finding{}, errors.New("the reply has more than one verdict")
		}
		if strings.Contains(given, lettersAndDigits(object)) {
			continue
		}
		f, err := parse(object)
		if err != nil {
			return Finding{}, err
		}
		own = append(own, f)
		rest = text
	}
	switch {
	case len(own) == 0 && objects > 0:
		return Finding{}, errors.New("the reply's only verdict is copied from the artifact")
	case len(own) == 0:
		return Finding{}, errors.New("the reply has no verdict in JSON")
	case slices.ContainsFunc(own, func(f Finding) bool { return !reflect.DeepEqual(f, own[0]) }):
		return Finding{}, errors.New("the reply has more than one verdict")
	case own[0].Verdict == Pass && strings.Trim(rest, "`~ \t\r\n") != "":
		return Finding{}, errors.New("the reply goes on after its pass")
	}
	return own[0], nil
}

// nextObject cuts text around its first JSON object. If it meets a broken one, all
// of that is prose, so that an object within it cannot be taken for a whole one.
func nextObject(text string) (prose, object, rest string) {
	start := strings.IndexByte(text, '{')
	if start < 0 {
		return text, "", ""
	}
	var raw json.RawMessage
	err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw)
	if err == nil {
		return text[:start], string(raw), text[start+len(raw):]
	}
	end := len(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end = start + max(1, int(syntax.Offset)-1)
	}
	return text[:end], "", text[end:]
}

// verdictsIn counts the fields that would be decoded as an object's verdict, however
// their names are escaped.
func verdictsIn(object string) int {
	var fields struct{ Verdict counter }
	_ = json.Unmarshal([]byte(object), &fields) // it is valid, or empty
	return int(fields.Verdict)
}

// A counter counts the values that are decoded into it.
type counter int

func (n *counter) UnmarshalJSON([]byte) error {
	*n++
	return nil
}

func parse(object string) (Finding, error) {
	f := Finding{Evidence: List{}, Followups: List{}}
	if err := json.Unmarshal([]byte(object), &f); err != nil {
		return Finding{}, errors.New("the reply's verdict and reasoning are not both strings")
	}
	said := f.Verdict
	word := strings.ToLower(strings.TrimSpace(string(said)))
	f.Verdict = Verdict(strings.NewReplacer("_", "-", " ", "-").Replace(word))
	switch {
	case !slices.Contains([]Verdict{Pass, Fail, NeedsInfo}, f.Verdict):
		return Finding{}, fmt.Errorf("the reply's verdict is %.40q, not pass, fail or needs-info", said)
	case f.Verdict == Pass && strings.TrimSpace(f.Reasoning) == "":
		return Finding{}, errors.New("the reply passes without any reasoning")
	}
	return f, nil
}

// lettersAndDigits returns a text's letters and digits, which are what survives copying
// from a diff, a comment or a quoted string.
func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, strings.NewReplacer(`\n`, "", `\r`, "", `\t`, "").Replace(text))
}
