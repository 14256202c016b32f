package simulation

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/playbook/rules"
)

// A story is what the seed decides apart from the mishaps: what each reviewer will ask for, and what
// happens to the products once they are live. It is the same in every mode.
type story struct {
	*world
	products map[string]*product
	outages  [][2]time.Time // when the peer refuses every run, from and until
	unlanded map[string]bool
}

// A product is one product's part of a story.
type product struct {
	name      string
	demands   map[reviewer][]demand
	asks      bool // its builder has yet to ask the person a question
	deploys   int  // how many more it takes until the product is live
	sharedLib bool // its builder also changes code that all products share

	// What happens at given times. Each is noticed by the next one who looks.
	wishes, faults, news []time.Time
}

// A reviewer is an approver, and whether it reviews the specs or the build.
type reviewer struct {
	name  string
	specs bool
}

// A demand is a line that a reviewer wants in a file. The maker hears of it only through a rejection.
type demand struct{ file, line string }

func (d demand) String() string { return "Add " + d.line + " to " + d.file + "." }

func (p *product) research() string { return "products/" + p.name + "/specs/problem.md" }
func (p *product) plan() string     { return "products/" + p.name + "/mvp-specs/plan.md" }
func (p *product) code() string     { return "products/" + p.name + "/main.txt" }
func (p *product) health() string   { return "products/" + p.name + "/health.sh" }
func (p *product) library() string  { return "lib/" + p.name + ".txt" }

func newStory(w *world) *story {
	random := rand.New(rand.NewPCG(w.Seed, 0))
	// every returns times that are some days apart, on average.
	every := func(days float64) (times []time.Time) {
		for at := random.ExpFloat64() * days; at < float64(w.Days); at += random.ExpFloat64() * days {
			times = append(times, w.began.Add(time.Duration(at*float64(24*time.Hour))))
		}
		return times
	}
	demands := func(n int, by, file string) (list []demand) {
		for i := range n {
			list = append(list, demand{file, fmt.Sprintf("%s-point-%d", by, i+1)})
		}
		return list
	}
	s := &story{world: w, products: map[string]*product{}, unlanded: map[string]bool{}}
	for _, name := range w.Products {
		p := &product{
			name:      name,
			asks:      random.IntN(2) == 0,
			deploys:   1 + random.IntN(2),
			sharedLib: random.IntN(2) == 0,
		}
		p.demands = map[reviewer][]demand{
			{"auditor", true}:     demands(random.IntN(3), "auditor", p.plan()),
			{rules.Person, true}:  demands(random.IntN(2), "person", p.plan()),
			{"qa", false}:         demands(2+random.IntN(5), "qa", p.code()),
			{"security", false}:   demands(random.IntN(2), "security", p.code()),
			{rules.Person, false}: demands(random.IntN(2), "person", p.code()),
		}
		p.wishes = every(2)
		p.faults = every(8)
		p.news = every(14)
		s.products[name] = p
	}
	for _, from := range every(7) {
		s.outages = append(s.outages, [2]time.Time{from, from.Add(time.Duration(1+random.IntN(5)) * time.Hour)})
	}
	return s
}

func (s *story) rateLimited(now time.Time) bool {
	return slices.ContainsFunc(s.outages, func(o [2]time.Time) bool { return !now.Before(o[0]) && now.Before(o[1]) })
}

// notice reports whether any of the times has come, and removes those that have.
func (s *story) notice(times *[]time.Time) bool {
	before := len(*times)
	*times = slices.DeleteFunc(*times, func(t time.Time) bool { return !t.After(s.now()) })
	return len(*times) < before
}

// liveFile returns the file, outside the repository, whose existence means that a product is deployed.
func (s *story) liveFile(product string) string { return filepath.Join(s.Dir, product+".live") }

func (s *story) isLive(product string) bool {
	_, err := os.Stat(s.liveFile(product))
	return err == nil
}

// firstUnmet returns the first of a reviewer's demands that the files do not meet.
func (p *product) firstUnmet(by string, phase string, files fs.FS) (demand, bool) {
	for _, d := range p.demands[reviewer{by, phase == "POST_REFINE" || phase == "CEO_GATE"}] {
		if !hasLine(files, d.file, d.line) {
			return d, true
		}
	}
	return demand{}, false
}

func hasLine(files fs.FS, file, line string) bool {
	data, _ := fs.ReadFile(files, file) // a file that is missing has no lines
	return slices.Contains(strings.Split(string(data), "\n"), line)
}
