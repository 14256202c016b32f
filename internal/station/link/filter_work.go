package link

import (
	"slices"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/mask"
)

func (f *Filter) source(s worksync.Source) worksync.Source {
	return worksync.Source{Repository: f.Place(s.Repository)}
}

// update returns what may leave of a checkout's work. The radar has left out or masked
// what may not; a file that it has missed is listed as withheld.
func (f *Filter) update(u worksync.Update) worksync.Update {
	out := worksync.Update{Source: f.source(u.Source)}
	for _, root := range u.Checkouts {
		out.Checkouts = append(out.Checkouts, f.Place(root))
	}
	m := u.Manifest
	if m == nil {
		return out
	}
	out.Contents = worksync.Contents{}
	out.Manifest = &worksync.Manifest{
		Checkout: f.Place(m.Checkout), Name: f.Label(f.Text(m.Name)), Revision: m.Revision, Lineage: m.Lineage,
		Anchor: m.Anchor, Commits: m.Commits, Fork: m.Fork, Time: m.Time,
		Skipped: m.Skipped, Unnamed: m.Unnamed, Unlisted: m.Unlisted,
	}
	withheld := slices.Clone(m.Withheld)
	code := f.Share() == config.ShareCode
	secret := func(id conflict.ID) bool { return mask.SecretText(string(u.Contents[id])) }
	for _, file := range m.Files {
		ids := file.Contents()
		if !code || !f.MayName(file.Path) || slices.ContainsFunc(ids, secret) {
			withheld = append(withheld, file.Path)
			continue
		}
		out.Manifest.Files = append(out.Manifest.Files, file)
		for _, id := range ids {
			if content, ok := u.Contents[id]; ok {
				out.Contents[id] = content
			}
		}
	}
	slices.Sort(withheld)
	out.Manifest.Withheld = f.nameable(withheld)
	return out
}
