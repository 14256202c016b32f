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
		return verify.Finding{
			Verdict: verify.NeedsInfo,
			Reasoning: `I am a script, and can only try a guard such as "if amount > charge.total:" ` +
				"against this criterion: " + Criterion + ".",
		}
	}
	finding := verify.Finding{Evidence: verify.List{g.line}}
	first, second := g.largestRefunds()
	if first+second > charged {
		finding.Verdict = verify.Fail
		finding.Reasoning = fmt.Sprintf("On a charge of %d, a refund of %d and then one of %d both get through.",
			charged, first, second)
		return finding
	}
	finding.Verdict = verify.Pass
	finding.Reasoning = fmt.Sprintf("On a charge of %d, no two refunds that get through add up to more.", charged)
	return finding
}

// largestRefunds returns the two refunds in a row with the largest sum that the guard allows.
// The second is 0 if one refund alone gets as much.
func (g guard) largestRefunds() (first, second int) {
	for a := 1; a <= 2*charged; a++ {
		for b := range 2*charged + 1 {
			allowed := g.allows(a, 0) && (b == 0 || g.allows(b, a))
			if allowed && a+b > first+second {
				first = a
				second = b
			}
		}
	}
	return first, second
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
	pattern := regexp.MustCompile(`(?m)^\s*(if ` + sum + ` (>=|<=|!=|==|>|<) ` + sum + `:)\s+raise `)
	m := pattern.FindStringSubmatch(text)
	if m == nil {
		return guard{}, false
	}
	return guard{
		line:     m[1],
		left:     strings.Fields("+ " + m[2]),
		operator: m[3],
		right:    strings.Fields("+ " + m[4]),
	}, true
}

func (g guard) allows(amount, refunded int) bool {
	value := func(sum []string) (total int) {
		for operand := range slices.Chunk(sum, 2) {
			n := charged
			switch operand[1] {
			case "amount":
				n = amount
			case "charge.refunded":
				n = refunded
			}
			if operand[0] == "-" {
				n = -n
			}
			total += n
		}
		return total
	}
	left, right := value(g.left), value(g.right)
	switch {
	case left > right:
		return !slices.Contains([]string{">", ">=", "!="}, g.operator)
	case left < right:
		return !slices.Contains([]string{"<", "<=", "!="}, g.operator)
	}
	return !slices.Contains([]string{"==", ">=", "<="}, g.operator)
}
