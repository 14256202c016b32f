package state

// A Stacking says how the two sides of a [ConflictView] are stacked. It is zero if neither is on the other.
type Stacking struct {
	IsParent bool   // the other side is stacked on the viewer's
	IsChild  bool   // the viewer's side is stacked on the other
	Restack  string // the command that the viewer needs in place of a plain rebase on the other, if any
}

// StackingOf returns how a checkout and another, or the trunk, are stacked.
func (st *State) StackingOf(own, other string) Stacking {
	b := &st.Conflicts
	s := Stacking{IsParent: b.StackedOn(other, own), IsChild: b.StackedOn(own, other)}
	if parent := b.Checkout(own).Parent; parent.Checkout == other {
		s.Restack = parent.RebaseCommand()
	}
	return s
}
