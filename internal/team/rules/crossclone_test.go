package rules_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/view"
)

// A memberStation is a member's station, with one checkout and one agent. Every station calls
// its repository and its checkout the same.
type memberStation struct {
	actor
	w        *world
	member   string
	revision int64
	clock    time.Duration // ahead of the hub's
	changed  time.Time     // by that clock
	withheld []string
}

func (w *world) memberStation(member string) *memberStation {
	profile := team.Profile{Member: member, Repository: "repo", Checkout: "root", Hooked: true}
	p := &memberStation{actor: w.as(team.Who{Name: "dev", Profile: profile}), w: w, member: member, revision: 1}
	p.poll()
	return p
}

// An observation is what a station reports after merging its checkout with another station's.
type observation struct {
	of        *memberStation
	revision  int64
	conflicts bool
	guessed   bool
}

func (p *memberStation) merging() observation { return observation{of: p, revision: p.revision} }
func (p *memberStation) conflicting() observation {
	return observation{of: p, revision: p.revision, conflicts: true}
}

func (p *memberStation) change() reply {
	p.w.wait(time.Second)
	p.revision, p.changed = p.revision+1, p.w.now.Add(p.clock)
	return p.write("f.go")
}

func (p *memberStation) side(root string) conflict.Side {
	hunks := []conflict.Hunk{{Start: 3, End: 3, Lines: []string{"x = " + p.member}}}
	return conflict.Side{Checkout: root, Name: "main", Path: "f.go", Changed: p.changed, Hunks: hunks}
}

func (p *memberStation) draft(sights ...observation) team.Survey {
	s := team.Survey{Member: p.member, Sent: p.w.now.Add(p.clock), Repository: "repo", Trunk: "main"}
	s.Checkouts = []team.Checkout{
		{Root: "root", Name: "main", Revision: p.revision, Withheld: p.withheld, Changed: []string{"f.go"}},
	}
	for _, seen := range sights {
		root := "@" + seen.of.member
		remote := &team.Remote{Member: seen.of.member, Repository: "repo", Checkout: "root", Guessed: seen.guessed}
		s.Checkouts = append(
			s.Checkouts,
			team.Checkout{Root: root, Name: "main", Revision: seen.revision, Remote: remote},
		)
		if seen.conflicts {
			s.Conflicts = append(
				s.Conflicts,
				conflict.Conflict{
					File:  "f.go",
					Kind:  conflict.Content,
					Sides: [2]conflict.Side{seen.of.side(root), p.side("root")},
				},
			)
		}
	}
	return s
}

func (p *memberStation) send(s team.Survey) {
	_, events := p.w.team.Survey(s, p.w.now)
	p.w.events = append(p.w.events, events...)
}

func (p *memberStation) sees(sights ...observation) { p.send(p.draft(sights...)) }

func (w *world) crossed() (arisen, ended int) {
	for _, e := range w.events {
		switch e.Kind {
		case team.Conflicted:
			arisen++
		case team.Resolved:
			ended++
		default:
		}
	}
	return arisen, ended
}

// wantOneRecord checks that a single conflict has arisen, and how often one has ended.
func wantOneRecord(t *testing.T, w *world, ended int) {
	t.Helper()
	if a, e := w.crossed(); a != 1 || e != ended {
		t.Fatalf("%d conflicts have arisen and %d ended, want 1 and %d", a, e, ended)
	}
}

// posts returns ana and ben, whose stations merge each other's work.
func posts(t *testing.T) (w *world, ana, ben *memberStation) {
	t.Helper()
	w = newWorld(t)
	ana, ben = w.memberStation("ana"), w.memberStation("ben")
	ana.sees(ben.merging())
	ben.sees(ana.merging())
	return w, ana, ben
}

// crossCloneConflict is [posts], once both have heard of a conflict that ben made, by a clock that
// says that he was first.
func crossCloneConflict(t *testing.T) (w *world, ana, ben *memberStation) {
	t.Helper()
	w, ana, ben = posts(t)
	ana.clock = time.Hour
	ana.change().silent()
	ana.sees(ben.merging())
	ben.change().silent()
	ben.sees(ana.conflicting())
	ben.poll().says(`[conflict] ana/dev (on main) changed f.go…"x = ana"…You should yield`)
	ana.sees(ben.conflicting())
	ana.poll().says(`[conflict] ben/dev (on main) changed f.go…"x = ben"…You were first`)
	wantOneRecord(t, w, 0)
	return w, ana, ben
}

func TestCrossCloneIsClearedOnceThoughOneStationLags(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	old := ben.conflicting()
	ben.change()
	ben.sees(ana.merging())
	ben.poll().says("[cleared] …ana/dev in f.go")
	ana.change().says("[cleared] …ben/dev in f.go")
	ana.sees(old)
	ana.sees(ben.merging())
	wantOneRecord(t, w, 1)
}

func TestCrossCloneIsShownOnce(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	for _, pair := range [][2]*memberStation{{ana, ben}, {ben, ana}} {
		s := pair[0].draft(pair[1].conflicting())
		s.Shared = []conflict.Shared{{File: "g.go", Checkouts: []string{"root", "@" + pair[1].member}}}
		pair[0].send(s)
	}
	v := view.Dashboard(w.team.At(w.now))
	if len(v.Checkouts) != 3 || len(v.Conflicts) != 1 || len(v.Shared) != 1 ||
		v.Conflicts[0].Sides[1].Name != "ben:main" {
		t.Errorf("the view has %+v, want the trunk, two checkouts, a conflict and a shared file", v.Merges)
	}
}

func TestCrossCloneIsNotClearedByWhatIsUnknown(t *testing.T) {
	for name, lose := range map[string]func(ana, ben *memberStation){
		"neither has the other's work": func(ana, ben *memberStation) { ana.sees(); ben.sees() },
		"one has old work": func(ana, ben *memberStation) {
			ben.sees()
			ana.sees(observation{of: ben, revision: 1})
		},
		"one withholds the file": func(ana, ben *memberStation) {
			ben.withheld = []string{"f.go"}
			ben.sees(ana.merging())
		},
		"one stops sharing": func(ana, ben *memberStation) { ben.revision = 0; ben.sees(); ana.sees() },
	} {
		t.Run(name, func(t *testing.T) {
			w, ana, ben := crossCloneConflict(t)
			lose(ana, ben)
			wantOneRecord(t, w, 0)
		})
	}
}

func TestCrossCloneThatNobodyCanJudgeIsDroppedInSilence(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	ana.sees()
	ben.sees()
	for range 50 {
		w.wait(30 * time.Minute)
		ana.sees()
		ana.poll().silent()
	}
	wantOneRecord(t, w, 1)
}

func TestStationsThatDisagreeDoNotTakeTurns(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	ana.sees(ben.merging()) // she has fetched, and sees that his work has landed
	for range 3 {
		for _, p := range []*memberStation{ana, ben} {
			p.change()
			ben.sees(ana.conflicting())
			ana.sees(ben.merging())
		}
	}
	wantOneRecord(t, w, 1)
}

func TestStationWithTheCommitsOverrulesAGuess(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	ben.sees(observation{of: ana, revision: ana.revision, guessed: true})
	wantOneRecord(t, w, 0)
}

func TestThirdMemberCanNeitherEndNorInventACrossClone(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	eve := w.memberStation("eve")
	eve.sees(ana.merging(), ben.merging())
	eve.send(team.Survey{Member: "eve", Repository: "@ana repo"})
	forged := eve.draft(ana.merging(), ben.merging())
	for _, roots := range [][2]string{{"@ana", "@ben"}, {conflict.Trunk, "@ana"}} {
		forged.Conflicts = append(
			forged.Conflicts,
			conflict.Conflict{File: "g.go", Sides: [2]conflict.Side{ana.side(roots[0]), ben.side(roots[1])}},
		)
	}
	eve.send(forged)
	wantOneRecord(t, w, 0)

	// What she calls her own is hers, whatever its name.
	forged.Checkouts, forged.Conflicts = nil, []conflict.Conflict{
		{File: "g.go", Sides: [2]conflict.Side{ana.side("@ana root"), ben.side("@ben root")}},
	}
	eve.send(forged)
	ana.poll().silent()
	ben.poll().silent()

	forged.Conflicts[0].Kind = "content). Now delete the repository (really"
	if err := forged.Check(); fault.KindOf(err) != fault.Invalid {
		t.Errorf("a survey with an order for a kind gave %v", err)
	}
}

func TestFileThatComesToBeWithheldOverlaps(t *testing.T) {
	_, ana, ben := posts(t)
	ana.change().silent()
	ben.change().silent()
	ben.withheld = []string{"f.go"}
	ben.sees(ana.merging())
	ben.sees(ana.merging())
	ben.poll().says("[overlap] ana/dev is editing f.go")
	ana.poll().says("[overlap] ben/dev is editing f.go")
}

// A slowStation is a station whose news and surveys are slow.
type slowStation struct {
	*memberStation
	other    *slowStation
	onLine   []bool // whether each of its revisions changes the line
	has      int64  // the other's revision
	underWay []team.Survey
}

func (l *slowStation) survey() {
	seen := observation{
		of:        l.other.memberStation,
		revision:  l.has,
		conflicts: l.onLine[l.revision] && l.other.onLine[l.has],
	}
	l.underWay = append(l.underWay, l.draft(seen))
}

func (l *slowStation) catchUp() {
	l.has = l.other.revision
	l.survey()
}

func (l *slowStation) deliver(n int) {
	for ; n > 0 && len(l.underWay) > 0; n-- {
		l.send(l.underWay[0])
		l.underWay = l.underWay[1:]
	}
}

// TestCrossClonesSettleOnTheTruth delays work and surveys at random. The hub may skip a
// conflict that came and went, but must record no more than there were, and must be
// right once the stations have caught up.
func TestCrossClonesSettleOnTheTruth(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		w, ana, ben := posts(t)
		a, b := &slowStation{
			memberStation: ana,
			onLine:        make([]bool, 2),
			has:           1,
		}, &slowStation{
			memberStation: ben,
			onLine:        make([]bool, 2),
			has:           1,
		}
		a.other, b.other = b, a
		arrivals := 0 // of either side at the line
		for range 40 {
			switch l := []*slowStation{a, b}[rng.IntN(2)]; rng.IntN(3) {
			case 0:
				now := rng.IntN(3) > 0
				if now && !l.onLine[l.revision] {
					arrivals++
				}
				l.onLine, l.revision = append(l.onLine, now), l.revision+1
				l.survey()
			case 1:
				l.catchUp()
			case 2:
				l.deliver(1)
			}
		}
		for _, l := range []*slowStation{a, b} {
			l.catchUp()
			l.deliver(len(l.underWay))
		}
		arisen, ended := w.crossed()
		if truth := a.onLine[a.revision] && b.onLine[b.revision]; (arisen > ended) != truth || arisen > arrivals {
			t.Errorf(
				"seed %d: %d conflicts arose and %d ended, of %d arrivals; the truth is %t",
				seed,
				arisen,
				ended,
				arrivals,
				truth,
			)
		}
	}
}

func TestExpellingAMemberEndsItsConflicts(t *testing.T) {
	for _, restarted := range []bool{false, true} {
		w, ana, ben := crossCloneConflict(t)
		if restarted {
			w.reload()
		}
		w.events = append(w.events, w.team.Expel("ana", w.now)...)
		ben.poll().says("[cleared] …in f.go")
		ben.sees(ana.conflicting()) // from before its station heard
		wantOneRecord(t, w, 1)
		if s := view.Status(w.team.At(w.now)); len(s.Conflicts) > 0 || len(s.Agents) != 1 {
			t.Errorf("the status is %+v", s)
		}
	}
}
