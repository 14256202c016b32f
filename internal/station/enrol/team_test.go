package enrol_test

import (
	"path/filepath"
	"testing"

	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/testbed"
)

// A starter is a repository that products are cloned from, on a machine with an empty list.
type starter struct {
	*testbed.Bed
	t    *testing.T
	list enrol.List
	root string
}

func newStarter(t *testing.T) starter {
	t.Helper()
	bed := testbed.New(t)
	bed.Enter()
	s := starter{bed, t, enrol.List{Home: config.Home(filepath.Join(bed.Home, "state"))}, bed.Repo("starter", nil)}
	s.must(s.list.Home.Create())
	return s
}

func (s starter) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// clone makes a clone with an origin, or with none for "".
func (s starter) clone(name, origin string) repo.Checkout {
	s.Git(s.Home, "clone", "-q", s.root, name)
	c, _ := repo.Find(filepath.Join(s.Home, name))
	s.setOrigin(c, origin)
	return c
}

func (s starter) setOrigin(c repo.Checkout, origin string) {
	if origin == "" {
		s.Git(c.Root, "remote", "remove", "origin")
	} else {
		s.Git(c.Root, "config", "remote.origin.url", origin)
	}
}

func (s starter) team(c repo.Checkout) string {
	s.t.Helper()
	name, err := s.list.Team(s.t.Context(), c)
	s.must(err)
	return name
}

func (s starter) enrol(c repo.Checkout, teamName string) {
	s.must(c.RecordTeam(s.t.Context(), teamName))
	s.must(s.list.Add(enrol.Repository{CommonDir: c.CommonDir}))
}

func (s starter) wantTogether(together bool, a, b repo.Checkout) {
	s.t.Helper()
	if first, second := s.team(a), s.team(b); (first == second) != together {
		s.t.Errorf("%s is in team %s, and %s in %s", a.Root, first, b.Root, second)
	}
}

const shopURL, blogURL = "https://example.com/acme/shop", "https://example.com/acme/blog"

func TestProductsOfOneStarterAreSeparateTeams(t *testing.T) {
	s := newStarter(t)
	shop, local := s.clone("shop", shopURL), s.clone("local", "")
	s.wantTogether(false, shop, s.clone("blog", blogURL))
	s.wantTogether(true, shop, s.clone("shop-ssh", "git@example.com:acme/shop.git"))
	s.wantTogether(true, shop, s.clone("shop-copy", shop.Root))
	s.wantTogether(false, local, s.clone("local-too", ""))
	s.wantTogether(true, local, s.clone("local-copy", local.Root))

	s.enrol(shop, "payments")
	s.wantTogether(false, shop, s.clone("shop-later", shopURL)) // a name that the person gave is for one repository
}

func TestATeamStaysWhenItsOriginChanges(t *testing.T) {
	for name, settle := range map[string]func(starter, repo.Checkout){
		"enrolled": func(s starter, c repo.Checkout) { s.enrol(c, s.team(c)) },
		"kept":     func(s starter, c repo.Checkout) { s.must(s.list.KeepTeam(s.t.Context(), c)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStarter(t)
			shop := s.clone("shop", s.root)
			settle(s, shop)
			before := s.team(shop)
			s.setOrigin(shop, shopURL)
			if got := s.team(shop); got != before {
				t.Errorf("the team changed from %s to %s", before, got)
			}
			s.wantTogether(true, shop, s.clone("shop-too", shopURL))
			s.wantTogether(false, shop, s.clone("next-product", s.root))
		})
	}
}

func TestATeamNamedForItsFirstCommitStays(t *testing.T) {
	for name, store := range map[string]func(starter, repo.Checkout, string){
		"enrolled": func(s starter, c repo.Checkout, old string) { s.enrol(c, old) },
		"listed": func(s starter, _ repo.Checkout, old string) {
			s.must(s.list.RecordStoredTeams([]string{old}))
		},
		"by an old hub": func(s starter, _ repo.Checkout, _ string) {
			s.Write(s.list.Home.Path(config.OwnerToken), "x")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStarter(t)
			shop := s.clone("shop", shopURL)
			old, err := shop.FirstCommitTeam(t.Context())
			s.must(err)
			store(s, shop, old)
			s.must(s.list.KeepTeam(t.Context(), shop))
			if got := s.team(shop); got != old {
				t.Errorf("the team is %s, want %s", got, old)
			}
			s.wantTogether(true, shop, s.clone("shop-too", shopURL+".git"))
			s.wantTogether(false, shop, s.clone("blog", blogURL))
		})
	}
}
