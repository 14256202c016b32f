package playbook

import (
	"context"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
	"huddle/internal/playbook/trust"
)

// Permissions are what the playbook would have this machine run or trust, one line each.
// Users know them as the playbook's terms.
type Permissions struct {
	All     []string `json:"terms"`
	Pending []string `json:"pending"` // those that the person has not accepted
	Digest  string   `json:"digest"`  // a hash that identifies All
}

// Accepted reports whether the person has accepted a permission.
func (t Permissions) Accepted(permission string) bool {
	return slices.Contains(t.All, permission) && !slices.Contains(t.Pending, permission)
}

// Permissions returns the playbook's permissions.
func (pb *Playbook) Permissions(ctx context.Context) (Permissions, error) {
	b, err := pb.Board(ctx)
	if err != nil {
		return Permissions{}, err
	}
	return pb.permissions(b)
}

func (pb *Playbook) permissions(b *rules.Board) (Permissions, error) {
	accepted, err := pb.trust.Accepted()
	all := b.Permissions()
	pending := slices.DeleteFunc(slices.Clone(all), func(permission string) bool {
		return slices.Contains(accepted, permission)
	})
	return Permissions{All: all, Pending: pending, Digest: trust.Digest(all)}, err
}

// Accept accepts the permissions, provided that they still have the digest that the person saw. Only
// the person may call it.
func (pb *Playbook) Accept(ctx context.Context, digest string) error {
	if err := pb.mayActAs(rules.Person); err != nil {
		return err
	}
	permissions, err := pb.Permissions(ctx)
	if err != nil {
		return err
	}
	if permissions.Digest != digest {
		return fault.New(fault.Refused,
			"the terms are no longer those of %s; read them again with huddle playbook accept", digest)
	}
	return pb.trust.Accept(permissions.All)
}

// CheckStarts returns why agents could never be started on these peers. The problems are only warnings
// until the person has accepted something, since a playbook can be used without the scheduler.
func (pb *Playbook) CheckStarts(peers []rules.Peer) ([]rules.Problem, error) {
	accepted, err := pb.trust.Accepted()
	level := rules.Warning
	if len(accepted) > 0 {
		level = rules.Conflict
	}
	return pb.read().CheckStarts(peers, level), err
}

// PublicKey returns the key that other machines list under signers, to take this
// machine's approvals as the person's.
func (pb *Playbook) PublicKey() (string, error) { return pb.trust.PublicKey() }

func notAcceptedError(permission string) error {
	return fault.New(fault.Refused,
		"the person has not accepted all that this playbook would do, such as: %s; "+
			"they can with: huddle playbook accept",
		permission)
}
