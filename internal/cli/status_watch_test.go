package cli

import (
	"strings"
	"testing"
)

func TestFitCutsATableOnlyForWantOfRoom(t *testing.T) {
	table := func(letter string, rows int) string {
		return strings.Join(strings.Split(strings.Repeat(letter, rows), ""), "\n")
	}
	for want, tables := range map[string][]string{
		"H,,t,t,t,t,t,t,t,t,,a,a":                           {table("t", 8), table("a", 2)},
		"H,,t,t,t,t,t,t,t,t,t,t,and 20 more,,a,a":           {table("t", 30), table("a", 2)},
		"H,,t,t,t,and 27 more,,a,a,a,a,a,a,a,a,and 22 more": {table("t", 30), table("a", 30)},
	} {
		if got := strings.Join(fit("H", tables, 16), ","); got != want {
			t.Errorf("the screen is %s, want %s", got, want)
		}
	}
}
