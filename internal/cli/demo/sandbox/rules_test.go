package sandbox

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestInterpret(t *testing.T) {
	for line, want := range map[string]string{
		"edit src/cart.py":                   `report_activity {"action":"edit","target":"src/cart.py"}`,
		"Editing  src/cart.py, for the tax.": `report_activity {"action":"edit","target":"src/cart.py"}`,
		"read README.md.":                    `report_activity {"action":"read","target":"README.md"}`,
		"edit Makefile":                      `report_activity {"action":"edit","target":"Makefile"}`,
		"edit a.py and b.py": `report_activity {"action":"edit","target":"a.py"}` +
			`report_activity {"action":"edit","target":"b.py"}`,
		"read a.py,src/b.py, then fix c.py": `report_activity {"action":"read","target":"a.py"}` +
			`report_activity {"action":"read","target":"src/b.py"}`,
		"Change the tax in src/cart.py.": `update_intent {"intent":"Change the tax in src/cart.py.",` +
			`"domain":["src/cart.py"]}`,
		"Take payments, e.g. in euros":   `update_intent {"intent":"Take payments, e.g. in euros"}`,
		"Done!":                          `update_intent {"intent":""}`,
		"Note: prices include tax":       `share_context {"content":"prices include tax"}`,
		"I'm blocked. Can someone help?": `share_context {"content":"I'm blocked. Can someone help?"}`,
		"anyone on the cart?":            `query {"question":"anyone on the cart?"}`,
		"tell me who is here?":           `query {"question":"tell me who is here?"}`,
		"@finn, are you done?":           `send_message {"to":"finn","text":"are you done?"}`,
		"tell all: freeze at noon":       `send_message {"to":"all","text":"freeze at noon"}`,
		"tickets":                        `ticket {"action":"list"}`,
		"close T3 Fixed":                 `ticket {"action":"close","id":"t3","text":"Fixed"}`,
	} {
		var got strings.Builder
		for _, c := range interpret(line) {
			got.WriteString(c.Tool + " " + string(c.Arguments))
		}
		if got.String() != want {
			t.Errorf("%q: got %s, want %s", line, &got, want)
		}
	}
}

func TestExamplePhrasesCallTheirTools(t *testing.T) {
	for _, p := range examplePhrases() {
		if got := interpret(p.Text)[0].Tool; got != p.Tool {
			t.Errorf("%q calls %s, and the page says %s", p.Text, got, p.Tool)
		}
	}
}

func TestAnyLineIsACall(t *testing.T) {
	pieces := []string{
		"edit",
		"tell",
		"note",
		"take",
		"t1",
		"@",
		":",
		"?",
		" ",
		" ",
		"\n",
		"\u00a0",
		`"`,
		"\xff",
		"é",
		"src/a.py",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		var line strings.Builder
		for range 1 + random.IntN(6) {
			line.WriteString(pieces[random.IntN(len(pieces))])
		}
		if c := interpret(line.String())[0]; c.Tool == "" || !json.Valid(c.Arguments) {
			t.Fatalf("%q gives %s %s", &line, c.Tool, c.Arguments)
		}
	}
}
