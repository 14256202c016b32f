package quote

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"huddle/internal/team/bounded"
)

// List joins up to limit items, and counts the rest of the total.
func List[S ~string](items []S, total, limit int) string {
	var b strings.Builder
	items = bounded.First(items, limit)
	size := len(" and 100 more")
	for _, item := range items {
		size += len(", ") + len(item)
	}
	b.Grow(size) // every line of an answer has a list, so growing by steps would double a query's garbage
	for i, item := range items {
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(string(item))
	}
	if total > len(items) {
		fmt.Fprintf(&b, " and %d more", total-len(items))
	}
	return b.String()
}

// Ago returns the time since then in one unit, such as "2 min".
func Ago(now, then time.Time) string {
	const day = 24 * time.Hour
	switch d := max(now.Sub(then), 0); {
	case d < time.Minute:
		return strconv.Itoa(int(d/time.Second)) + " s"
	case d < 2*time.Hour:
		return strconv.Itoa(int(d/time.Minute)) + " min"
	case d < 2*day:
		return strconv.Itoa(int(d/time.Hour)) + " h"
	default:
		return strconv.Itoa(int(d/day)) + " days"
	}
}

// Tokens estimates what a text costs an agent, whose model Huddle does not know. It
// is for reports, and aims at the usual; a budget needs the model package's high estimate.
func Tokens(text string) int {
	const bytesPerToken = 4
	return (len(text) + bytesPerToken - 1) / bytesPerToken
}

// Names is [List] for targets, branches or paths, each of which goes through [Name].
func Names[S ~string](names []S, total, limit int) string {
	shown := make([]string, 0, limit)
	for _, name := range bounded.First(names, limit) {
		shown = append(shown, Name(name))
	}
	return List(shown, total, limit)
}

// Few joins the first three items, and counts the rest.
func Few[S ~string](items []S) string {
	const shown = 3
	return List(items, len(items), shown)
}
