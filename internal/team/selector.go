package team

import (
	"cmp"
	"strings"
)

// A Selector is what someone types to mean an agent or a branch. It may leave out the member, so "web"
// selects the agent "ann/web", and "main" the checkout "ann:main".
type Selector string

// IsAgent reports whether s names the agent.
func (s Selector) IsAgent(n Name) bool {
	_, short := n.Split()
	return n.Is(Name(s)) || short.Is(Name(s))
}

// IsCheckout reports whether s names the checkout with a label, as [CheckoutLabel] gives it.
func (s Selector) IsCheckout(label string) bool {
	if _, branch, qualified := strings.Cut(label, ":"); qualified { // git allows no colon in a branch's name
		return string(s) == label || string(s) == branch
	}
	return strings.TrimPrefix(string(s), Owner+":") == label
}

// IsBranchOf reports whether s names the branch that an agent is on.
func (s Selector) IsBranchOf(p Profile) bool {
	return p.Branch != "" && s.IsCheckout(cmp.Or(p.Member, Owner)+":"+p.Branch)
}
