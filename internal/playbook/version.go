package playbook

import "context"

// version returns a text that changes whenever one of the playbook's files does, or work lands. It is cheap enough
// to poll.
func (pb *Playbook) version() string {
	l, err := pb.ledger()
	if err != nil {
		return ""
	}
	return l.Version(context.Background())
}
