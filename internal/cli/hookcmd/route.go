package hookcmd

import (
	"os"
	"slices"

	"huddle/internal/cli/caller"
	"huddle/internal/repo"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
)

// A route says which repositories a conversation is an agent in. They are those that it
// was started in, and those that it has visited: by editing a file in any enrolled one,
// or by using one below the folder that it was started in.
type route struct {
	finder  caller.Finder
	folders []string        // the folders that it was started in
	started []repo.Checkout // the enrolled checkouts that hold those folders
	visited []repo.Checkout // the visited ones, starting with where it works now
	entered []repo.Checkout // those that this event is the first to visit
}

// route works out the route of an event with the given files, and records its visits.
func (h Handler) route(finder caller.Finder, e hook.Event, files []locatedFile) route {
	rt := route{finder: finder}
	here := rt.finder.Find(e.Dir)
	for _, dir := range startFolders(e) {
		rt.start(dir, e.Dir, here)
	}
	if e.Phase == "" {
		return rt
	}
	record := caller.Visits{Home: h.Home, Client: e.Client, Session: e.Session}
	before := record.Load()
	rt.visited = slices.Clone(before)
	rt.follow(e, here, files)
	switch {
	case e.Phase == hook.End && len(before) > 0:
		record.Remove()
	case e.Phase != hook.End && !slices.Equal(before, rt.visited):
		_ = record.Save(rt.visited) // Without it, only the events that name a file there are reported
	}
	return rt
}

// startFolders returns the folders that a conversation was started in. Its shell may
// have moved on since.
func startFolders(e hook.Event) []string {
	if len(e.Roots) > 0 {
		return e.Roots
	}
	if project := os.Getenv(clients.Identity(e.Client).ProjectVariable); project != "" {
		return []string{project}
	}
	return []string{e.Dir}
}

// start adds a folder that the conversation was started in. Its shell is now in shellDir, in
// the checkout here. If that is another checkout of the same repository, it counts instead.
func (rt *route) start(dir, shellDir string, here repo.Checkout) {
	c := here
	if dir != shellDir {
		c = rt.finder.Find(dir)
	}
	if c.CommonDir == here.CommonDir {
		c = here
	}
	if rt.finder.Enrolled(c) && caller.IndexOfRepo(rt.started, c) < 0 {
		rt.started = append(rt.started, c)
	}
	rt.folders = append(rt.folders, dir)
}

// follow adds the visits that an event makes.
func (rt *route) follow(e hook.Event, here repo.Checkout, files []locatedFile) {
	if !rt.isOnlyStartRepo(here) && (len(rt.started) == 0 || rt.isBelow(here)) {
		rt.visit(here, e.Shell)
	}
	for _, path := range e.Mentions {
		if c := rt.finder.Find(path); !rt.isOnlyStartRepo(c) && rt.isBelow(c) {
			rt.visit(c, true)
		}
	}
	for _, f := range files {
		edited := f.Edit != nil
		if !rt.isOnlyStartRepo(f.checkout) && (edited || rt.isBelow(f.checkout)) {
			rt.visit(f.checkout, edited)
		}
	}
	// A call of Huddle's own tools needs a team, even before any file has been used.
	if e.OwnTool && len(rt.started)+len(rt.visited) == 0 {
		if below := rt.finder.Below(rt.folders[0]); len(below) == 1 {
			rt.visit(below[0], true)
		}
	}
}

// visit adds a checkout's repository if it is followed. If the conversation works there,
// rather than only reads, that checkout becomes the first.
func (rt *route) visit(c repo.Checkout, works bool) {
	if !rt.finder.Follows(c) {
		return
	}
	i := caller.IndexOfRepo(rt.visited, c)
	if i < 0 {
		i = len(rt.visited)
		rt.visited = append(rt.visited, c)
		if caller.IndexOfRepo(rt.started, c) < 0 {
			rt.entered = append(rt.entered, c)
		}
	}
	if works {
		rt.visited = slices.Insert(slices.Delete(rt.visited, i, i+1), 0, c)
	}
}

// isOnlyStartRepo reports whether c is of the one repository that the conversation was started in.
func (rt *route) isOnlyStartRepo(c repo.Checkout) bool {
	return len(rt.started) == 1 && rt.started[0].CommonDir == c.CommonDir
}

// isBelow reports whether c lies in a folder that the conversation was started in.
func (rt *route) isBelow(c repo.Checkout) bool {
	return c.Root != "" && slices.ContainsFunc(rt.folders, func(dir string) bool {
		return caller.Contains(repo.Resolve(dir), c.Root)
	})
}

// checkouts returns the followed checkout of each of the route's repositories. The first
// is the primary one: the only one that it was started in, or else where the conversation works now.
func (rt *route) checkouts() []repo.Checkout {
	ordered := slices.Concat(rt.visited, rt.started)
	if len(rt.started) == 1 {
		ordered = slices.Concat(rt.started, rt.visited)
	}
	var distinct []repo.Checkout
	for _, c := range ordered {
		if caller.IndexOfRepo(distinct, c) < 0 {
			distinct = append(distinct, c)
		}
	}
	return slices.DeleteFunc(distinct, func(c repo.Checkout) bool { return !rt.finder.Follows(c) })
}
