package link

import (
	"regexp"
	"slices"
	"strings"

	"huddle/internal/config"
	"huddle/internal/fault"
)

// ParseToken returns the token in what a person pasted or piped: the token alone,
// or with the quotes, "Bearer", variable name or JSON that it was kept in.
func ParseToken(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", fault.New(fault.Invalid,
			"no token was given on standard input: the hub's owner makes one with huddle token create NAME")
	}
	switch found := tokensIn(text); len(found) {
	case 0:
		return "", fault.New(
			fault.Invalid,
			"standard input holds no token: one is a single word that starts with huddle_, "+
				"as huddle token create prints it",
		)
	case 1:
		return found[0], nil
	default:
		return "", fault.New(fault.Invalid, "standard input holds %d tokens: give only the one to join with",
			len(found))
	}
}

func tokensIn(text string) []string {
	text = strings.NewReplacer("\x1b[200~", " ", "\x1b[201~", " ").Replace(text) // a terminal's marks around a paste
	found := regexp.MustCompile(`\b`+config.TokenPrefix+`[A-Z2-7]{20,}\b`).FindAllString(text, -1)
	slices.Sort(found)
	return slices.Compact(found)
}
