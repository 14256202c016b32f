package link

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"huddle/internal/config"
	"huddle/internal/mask"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/team"
)

// A Filter decides what of one repository may leave the machine. It builds what is
// sent field by field, so a field that it has not been taught stays behind. It is
// safe for concurrent use.
type Filter struct {
	binding  enrol.Binding
	machine  machine.Machine
	settings *settings
	scrubber *scrubber
	files    *fileNames

	mu       sync.Mutex
	places   map[string]string            // this machine's paths, by alias
	ignorers map[string]*checkout.Ignorer // by root; nil once closed
}

func newFilter(b enrol.Binding, s *settings, files *fileNames) *Filter {
	f := &Filter{
		binding: b, machine: files.machine, settings: s, scrubber: newScrubber(s.home, b.Member), files: files,
		places: make(map[string]string), ignorers: make(map[string]*checkout.Ignorer),
	}
	f.Place(b.Checkout)
	return f
}

func (f *Filter) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, ig := range f.ignorers {
		ig.Close()
	}
	f.ignorers = nil
}

// Share returns the level in force: what the user agreed to, or less if config.toml says so.
func (f *Filter) Share() config.Share { return f.binding.Share.Least(f.settings.current().Share) }

// MayName reports whether the name of a file that git does not ignore, given from
// the root of its checkout, may leave. That of one that looks like a secret may not.
func (f *Filter) MayName(file string) bool { return !mask.SecretFile(file) }

func (f *Filter) nameable(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !f.MayName(file) })
}

// File returns what a hub may know a file by that git does not ignore: its path, with an
// alias for its name if that may not leave.
func (f *Filter) File(file string) string {
	if f.MayName(file) {
		return file
	}
	return f.files.hide(file, strings.Count(file, "/"))
}

// sortedFiles is [Filter.File] for a sorted list, which stays sorted.
func (f *Filter) sortedFiles(files []string) (out []string) {
	for _, file := range files {
		out = append(out, f.File(file))
	}
	slices.Sort(out)
	return out
}

// ignoredFile returns what a hub may know an ignored file by. The names of the ignored
// folders that it is in are hidden too.
func (f *Filter) ignoredFile(ctx context.Context, root, file string) string {
	elements, keep := strings.Split(file, "/"), 0
	for keep < len(elements)-1 && !f.Ignored(ctx, root, path.Join(elements[:keep+1]...)+"/any") {
		keep++
	}
	return f.files.hide(file, keep)
}

// Ignored reports whether git ignores a file of the checkout at root, or cannot say
// that it does not. Only an alias of such a file leaves; the radar never reports one.
func (f *Filter) Ignored(ctx context.Context, root, file string) bool {
	const most = 8 // each has a process
	f.mu.Lock()
	ig := f.ignorers[root]
	if ig == nil && f.ignorers != nil {
		if c, ok := f.checkoutAt(root); ok {
			for other := range f.ignorers {
				if len(f.ignorers) >= most {
					defer f.ignorers[other].Close()
					delete(f.ignorers, other)
				}
			}
			ig = checkout.NewIgnorer(c)
			f.ignorers[root] = ig
		}
	}
	f.mu.Unlock()
	if ig == nil {
		return true
	}
	ignored, err := ig.Ignored(ctx, file)
	return ignored || err != nil
}

// checkoutAt returns the checkout whose top is root, if the filter is for its repository.
// The filter of a hub's owner is for all of them.
func (f *Filter) checkoutAt(root string) (repo.Checkout, bool) {
	found, _ := repo.Find(root)
	return checkout.At(root, cmp.Or(f.binding.CommonDir, found.CommonDir))
}

// Place returns the alias of a checkout's root or a repository's common folder. What
// is not a path here, such as the trunk or another machine's alias, stays as it is.
func (f *Filter) Place(dir string) string {
	if !filepath.IsAbs(dir) {
		return dir
	}
	alias := f.machine.Alias(dir)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.places[alias] == "" {
		f.places[alias] = dir
		if dir != f.binding.CommonDir && filepath.Base(dir) != ".git" {
			f.scrubber.addRoot(dir)
		}
	}
	return alias
}

// Local undoes [Filter.Place].
func (f *Filter) Local(alias string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if dir := f.places[alias]; dir != "" {
		return dir
	}
	return alias
}

// Text returns what an agent or person wrote, with this machine's paths made relative.
func (f *Filter) Text(text string) string { return f.scrubber.text(text) }

// Label returns the name of a branch, checkout or author, with the member's name in
// place of the user's.
func (f *Filter) Label(name string) string { return f.scrubber.label(name) }

// Who returns an agent as the hub may know it.
func (f *Filter) Who(w team.Who) team.Who {
	out := team.Who{
		Name:      w.Name,
		Suggested: w.Suggested,
		Subagent:  f.machine.Alias(w.Subagent),
		Person:    w.Person,
		TeamWakes: w.TeamWakes,
		Profile: team.Profile{
			Client: w.Client, Role: w.Role, Hooked: w.Hooked,
			Repository: f.Place(w.Repository), Checkout: f.Place(w.Checkout), Branch: f.Label(w.Branch),
		},
	}
	for _, key := range w.Keys {
		out.Keys = append(out.Keys, f.machine.Alias(key))
	}
	return out
}
