package checkout

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// Changes names the files of a checkout that may differ from its HEAD, without their contents.
type Changes struct {
	Head      conflict.Commit
	Branch    string
	Unsettled bool
	Index     map[string]conflict.Version // as in [State]
	Dirty     []string

	// Partial is set if only some paths were looked at. Clean then holds those that do not differ.
	Partial bool
	Clean   []string
}

// Changes returns all of the state's changes.
func (s State) Changes() Changes {
	return Changes{Head: s.Head, Branch: s.Branch, Index: s.Index, Dirty: slices.Collect(maps.Keys(s.Dirty))}
}

// ChangesAt returns the state's changes at some paths.
func (s State) ChangesAt(paths []string) Changes {
	c := Changes{Head: s.Head, Branch: s.Branch, Index: s.Index, Partial: true}
	for _, rel := range paths {
		if s.Dirty[rel] != nil {
			c.Dirty = append(c.Dirty, rel)
		} else {
			c.Clean = append(c.Clean, rel)
		}
	}
	return c
}

// ErrNoIndex is returned for a checkout that git has yet to fill, where every file would seem changed.
var ErrNoIndex = errors.New("git has not finished making the checkout")

// ListChanges asks git for a checkout's changes, even in the middle of a merge. It runs none of the
// repository's filters, so it may also list a filtered file that has only been touched.
func ListChanges(ctx context.Context, c repo.Checkout) (Changes, error) {
	cfg, err := readConfig(ctx, c.Root)
	if err != nil {
		return Changes{}, err
	}
	var args []string
	for name := range cfg {
		if strings.HasPrefix(name, "filter.") {
			args = append(args, "-c", name+"=") // which is also false, for filter.NAME.required
		}
	}
	before := operationIn(c)
	out, err := Git(ctx, c.Root, append(args, statusArgs()...)...)
	if err != nil {
		return Changes{}, err
	}
	s := parseStatus(string(out))
	if before.unindexed && before.inProgress(s.head) {
		return Changes{}, ErrNoIndex
	}
	var hidden hiddenFiles
	if err := hidden.load(ctx, c, cfg); err != nil {
		return Changes{}, err
	}
	maps.Copy(s.present, hidden.paths)
	return Changes{
		Head: s.head, Branch: s.branch, Index: s.index, Dirty: slices.Collect(maps.Keys(s.present)),
		Unsettled: s.unmerged || operationIn(c).inProgress(s.head),
	}, nil
}
