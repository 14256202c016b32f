package team

// A PrivateName is a name from the owner's machine that a team holds as it is, and that
// members may have to be shown differently. A member's station filters such names before
// it sends them. The owner's are filtered when a member reads them, which covers what was
// recorded before the team had members.
type PrivateName struct {
	Kind PrivateKind `json:"kind"`
	Name string      `json:"name"`

	Checkout string `json:"-"` // where a [PrivateTarget] was named, if in a checkout
}

// A PrivateKind says what a [PrivateName] names. The values are part of the stored format.
type PrivateKind string

// The kinds of [PrivateName].
const (
	PrivatePlace  PrivateKind = "place"  // a checkout or repository
	PrivateLabel  PrivateKind = "label"  // a branch, checkout or author, which may hold the user's name
	PrivateFile   PrivateKind = "file"   // one that looks like a secret
	PrivateTarget PrivateKind = "target" // one that an agent named, which may be secret or ignored
)
