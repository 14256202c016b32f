package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/daemon/instance"
	"huddle/internal/hub/worksync"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
)

// otherClones describes the team's other clones as a whole, for when they could not be compared.
type otherClones struct {
	joined bool     // the team is on another machine's hub
	member string   // this clone's, if it has joined
	known  []string // the names of their checkouts, as the station last knew them
	unseen []string // the names of offline checkouts that only the hub knows of
	err    error    // why this machine's station could not be asked, if it could not
}

// name returns what the report calls them.
func (o *otherClones) name() string {
	const name = "the team's other clones"
	names := o.unseen
	if len(names) == 0 {
		names = o.known
	}
	if len(names) == 0 {
		return name
	}
	return name + " (" + strings.Join(bounded.First(names, maxShownUncompared), ", ") + ")"
}

// explain says why they were not compared, and what to do about it.
func (o *otherClones) explain(why conflict.Reason) string {
	switch {
	case why == conflict.Withheld:
		return "this repository's code is withheld from the team's members: run huddle init to share it"
	case len(o.unseen) > 0:
		return why.Explain()
	case errors.Is(o.err, instance.ErrNotRunning):
		return "no hub is running on this machine: an agent's first call starts one, and so does huddle serve"
	case errors.Is(o.err, instance.ErrUnresponsive):
		return "this machine's hub does not answer: end it with huddle stop, and start it again"
	}
	return "the team's hub does not answer, or lacks their latest work: run huddle doctor to see why"
}

// checkoutName returns the name of a checkout in another clone. One on this machine has no member to be
// named after, and goes by its location.
func (o *otherClones) checkoutName(key worksync.Key, name string) string {
	if o.isLocal(key) {
		return name + " (" + key.Checkout + ")"
	}
	return radar.Label(key, name)
}

func (o *otherClones) isLocal(key worksync.Key) bool { return !o.joined && key.Member == "" }

// addRemote adds to a scan what a running station has found in other clones, or else that they were not
// compared.
func addRemote(ctx context.Context, home config.Home, checkout repo.Checkout, scan *radar.Report) otherClones {
	list := enrol.List{Home: home}
	if !list.Enrolled(checkout) {
		return otherClones{}
	}
	binding, joined, _ := list.Binding(checkout.CommonDir) // one that cannot be read leads to no team
	teamName, _ := list.Team(ctx, checkout)                // the station fails for the same reason, and says so
	others := otherClones{joined: joined, member: binding.Member}
	others.known = others.knownNames(list, list.OtherClones(checkout.CommonDir, teamName), *scan)

	client := instance.Client(home)
	defer client.Close()
	found, err := api.Remote.Do(ctx, client, checkout)
	others.err = err
	hasOthers := joined || len(others.known) > 0
	hubDown := slices.ContainsFunc(found.Uncompared, func(u conflict.Uncompared) bool {
		return u.Checkouts[0] == radar.OtherClones && u.Reason == conflict.Offline
	})
	switch {
	case err != nil && hasOthers:
		found.Uncompared = append(found.Uncompared, radar.OtherClonesOffline())
	case hubDown: // every remote checkout is then marked as offline, though its machine may not be
		found.Uncompared = slices.DeleteFunc(found.Uncompared, func(u conflict.Uncompared) bool {
			return u.Checkouts[0] != radar.OtherClones && u.Reason == conflict.Offline
		})
	case err == nil:
		found.Uncompared = append(found.Uncompared, others.askHub(ctx, client, teamName, *scan, found)...)
	}
	others.merge(scan, found)
	return others
}

// knownNames returns the names of the known checkouts that a scan may conflict with. Another clone on this
// machine counts only if both have work, so that someone who works alone needs no hub for an all-clear.
func (o *otherClones) knownNames(list enrol.List, known []worksync.KnownCheckout, scan radar.Report) []string {
	var names []string
	for _, c := range known {
		bothHaveWork := c.HasWork && hasWork(scan)
		if !o.isLocal(c.Key) || bothHaveWork && list.Holds(c.Key.Repository) {
			names = append(names, o.checkoutName(c.Key, c.Name))
		}
	}
	return names
}

// askHub returns what only the team's hub knows was not compared. Its answer also shows that the station's
// copy of the others' work is current, since a station takes seconds to notice that a hub has frozen.
func (o *otherClones) askHub(
	ctx context.Context, client *api.Client, teamName string, scan, found radar.Report,
) []conflict.Uncompared {
	const timeout = 4 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	status, err := rpc.Status.DoFor(ctx, client, teamName, rpc.None{})
	if err != nil && o.joined {
		return []conflict.Uncompared{radar.OtherClonesOffline()}
	}
	offlineIsNamed := slices.ContainsFunc(found.Uncompared, func(u conflict.Uncompared) bool {
		return u.Reason == conflict.Offline
	})
	var all []conflict.Uncompared
	for _, u := range status.Uncompared {
		switch {
		case u.Reason == conflict.Unfetched:
			all = append(all, o.unfetched(scan, u)...)
		case u.Reason == conflict.Offline && u.File != "" && !offlineIsNamed:
			// A conflict stands with a clone that this station has never seen.
			all = append(all, radar.OtherClonesOffline())
		case u.Reason == conflict.Offline && u.File == "" && hasWork(scan) && o.neverSaw(u.Between[0]):
			o.unseen = append(o.unseen, u.Between[0])
			all = append(all, radar.OtherClonesOffline())
		}
	}
	return all
}

// neverSaw reports whether a name is that of another member's checkout that this station does not know.
func (o *otherClones) neverSaw(name string) bool {
	member, _, labelled := strings.Cut(name, ":")
	return labelled && member != o.member && member != team.Owner && !slices.Contains(o.known, name)
}

func hasWork(scan radar.Report) bool {
	return slices.ContainsFunc(scan.Checkouts, func(c radar.Checkout) bool { return len(c.Changed) > 0 })
}

// unfetched returns the hub's report of a conflict with commits that have not been fetched, if it is about a
// checkout of this clone.
func (o *otherClones) unfetched(scan radar.Report, u team.UncomparedStatus) (all []conflict.Uncompared) {
	for _, c := range scan.Checkouts {
		name := c.Name
		if o.joined {
			name = radar.Label(worksync.Key{Source: worksync.Source{Member: o.member}}, name)
		}
		if name == u.Between[0] && slices.Contains(c.Changed, u.File) {
			pair := []string{c.Root, conflict.Trunk}
			all = append(all, conflict.Uncompared{File: u.File, Checkouts: pair, Reason: u.Reason})
		}
	}
	return all
}

// merge adds to a scan what the station has found, with a unique name for each checkout.
func (o *otherClones) merge(scan *radar.Report, found radar.Report) {
	scan.Uncompared = conflict.SortUncompared(append(scan.Uncompared, found.Uncompared...))
	scan.Problem = cmp.Or(scan.Problem, found.Problem)
	names := make(map[string]string)
	taken := make(map[string]bool)
	for _, c := range scan.Checkouts {
		names[c.Root] = c.Name
	}
	for _, c := range found.Remotes {
		c.Name = o.checkoutName(c.Key, c.Name)
		if taken[c.Name] {
			c.Name += " (" + c.Key.Checkout + ")"
		}
		names[c.Root] = c.Name
		taken[c.Name] = true
		scan.Remotes = append(scan.Remotes, c)
	}
	for _, c := range found.Foreign {
		c.Name = o.checkoutName(c.Key, c.Name)
		scan.Foreign = append(scan.Foreign, c)
	}
	for _, c := range found.Conflicts {
		for i, side := range c.Sides {
			c.Sides[i].Name = cmp.Or(names[side.Checkout], side.Name)
		}
		scan.Conflicts = append(scan.Conflicts, c)
	}
	slices.SortStableFunc(scan.Conflicts, func(a, b conflict.Conflict) int { return strings.Compare(a.File, b.File) })
	for _, f := range found.Shared {
		i := slices.IndexFunc(scan.Shared, func(s conflict.Shared) bool { return s.File == f.File })
		if i < 0 {
			scan.Shared = append(scan.Shared, f)
			continue
		}
		checkouts := slices.Concat(f.Checkouts, scan.Shared[i].Checkouts)
		slices.Sort(checkouts)
		scan.Shared[i].Checkouts = slices.Compact(checkouts)
	}
}
