package reviewer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"huddle/internal/bridge/verify"
)

// Criterion is the one thing that the reviewer can judge.
const Criterion = "Refunds never add up to more than the charge"

// charged is the charge that refunds are tried against, in cents.
const charged = 100

// Judge answers a prompt of "huddle verify". It finds the condition on which the
// artifact refuses a refund, and tries it on every pair of refunds of one charge.
func Judge(prompt string) verify.Finding {
	g, ok := findGuard(prompt)
	if !ok || !strings.Contains(prompt, Criterion) {
		return verify.Finding{Verdict: verify.NeedsInfo, Reasoning: "I am a script, and can only try a guard such as \"if amount > charge.total:\" against this criterion: " + Criterion + "."}
	}
	var worst [2]int
	for first := 1; first <= 2*charged; first++ {
		for second := range 2*charged + 1 {
			if g.allows(first, 0) && (second == 0 || g.allows(second, first)) && first+second > worst[0]+worst[1] {
				worst = [2]int{first, second}
			}
		}
	}
	evidence := verify.List{g.line}
	if worst[0]+worst[1] > charged {
		return verify.Finding{Verdict: verify.Fail, Evidence: evidence, Reasoning: fmt.Sprintf("On a charge of %d, a refund of %d and then one of %d both get through.", charged, worst[0], worst[1])}
	}
	return verify.Finding{Verdict: verify.Pass, Evidence: evidence, Reasoning: fmt.Sprintf("On a charge of %d, no two refunds that get through add up to more.", charged)}
}

// A guard is a line that compares two sums, and refuses the refund if that holds.
type guard struct {
	line, operator string
	left, right    []string // signs and names, in turn
}

func findGuard(text string) (guard, bool) {
	const (
		name = `(?:amount|charge\.total|charge\.refunded)`
		sum  = `(` + name + `(?: [-+] ` + name + `)*)`
	)
	m := regexp.MustCompile(`(?m)^\s*(if ` + sum + ` (>=|<=|!=|==|>|<) ` + sum + `:)\s+raise `).FindStringSubmatch(text)
	if m == nil {
		return guard{}, false
	}
	return guard{line: m[1], left: strings.Fields("+ " + m[2]), operator: m[3], right: strings.Fields("+ " + m[4])}, true
}

func (g guard) allows(amount, refunded int) bool {
	value := func(sum []string) (total int) {
		for term := range slices.Chunk(sum, 2) {
			n := charged
			switch term[1] {
			case "amount":
				n = amount
			case "charge.refunded":
				n = refunded
			}
			if term[0] == "-" {
				n = -n
			}
			total += n
		}
		return total
	}
	switch left, right := value(g.left), value(g.right); {
	case left > right:
		return !slices.Contains([]string{">", ">=", "!="}, g.operator)
	case left < right:
		return !slices.Contains([]string{"<", "<=", "!="}, g.operator)
	}
	return !slices.Contains([]string{"==", ">=", "<="}, g.operator)
}
