package link

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/hub"
	"huddle/internal/hub/worksync"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// OwnerFilters holds the filter of each team on this machine's own hub. It is safe for
// concurrent use.
type OwnerFilters struct {
	settings *settings
	log      *slog.Logger

	mu     sync.Mutex
	byTeam map[string]*ownerFilter
}

// NewOwnerFilters returns the filters of a state folder's hub. The caller closes them.
func NewOwnerFilters(home config.Home, cfg config.Config, log *slog.Logger) *OwnerFilters {
	return &OwnerFilters{settings: newSettings(home, cfg), log: log, byTeam: make(map[string]*ownerFilter)}
}

// Of is [hub.Options.Filter].
func (fs *OwnerFilters) Of(teamName string) (hub.Filter, error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.byTeam[teamName] == nil {
		m, err := machine.Load(fs.settings.home)
		if err != nil {
			return nil, err
		}
		owner := enrol.Binding{Member: team.Owner, Share: config.ShareCode}
		filter := newFilter(owner, fs.settings, loadFileNames(m, "", fs.log))
		fs.byTeam[teamName] = &ownerFilter{Filter: filter, replacements: make(map[string]string)}
	}
	return fs.byTeam[teamName], nil
}

// Close ends the git processes that the filters have started.
func (fs *OwnerFilters) Close() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byTeam {
		f.close()
	}
}

// An ownerFilter is a [hub.Filter] that has a [Filter] decide what each of the owner's
// names becomes, so members get of the owner what they get of each other.
type ownerFilter struct {
	*Filter

	mu           sync.RWMutex
	learnt       []team.PrivateName
	replacements map[string]string // by private name, for those that members may not read
}

func (f *ownerFilter) Learn(ctx context.Context, names []team.PrivateName) {
	ctx, cancel := context.WithTimeout(
		context.WithoutCancel(ctx),
		requestTimeout,
	) // what git says is kept for all callers
	defer cancel()
	f.mu.Lock()
	defer f.mu.Unlock()
	known := 0 // all that were learnt, unless the team has been read back from the store
	for known < min(len(names), len(f.learnt)) && names[known] == f.learnt[known] {
		known++
	}
	f.learnt = names
	for _, name := range names[known:] {
		replacement := f.replacement(ctx, name)
		f.replaceLocked(name.Name, replacement)
		if name.Kind == team.PrivateLabel { // members also read it as [team.LabelFor] gives it
			f.replaceLocked(team.Owner+":"+name.Name, team.Owner+":"+replacement)
		}
	}
}

// replaceLocked has a name hidden, both as it is and as the hub's own words spell it.
func (f *ownerFilter) replaceLocked(name, replacement string) {
	if replacement != name {
		f.replacements[name] = replacement
		f.replacements[team.Show(name)] = replacement
	}
}

func (f *ownerFilter) replacement(ctx context.Context, name team.PrivateName) string {
	switch name.Kind {
	case team.PrivatePlace:
		return f.Place(name.Name)
	case team.PrivateLabel:
		return f.Label(f.Text(name.Name))
	case team.PrivateTarget:
		if _, ok := f.checkoutAt(name.Checkout); !ok { // it has been removed, so git cannot be asked
			name.Checkout = ""
		}
		return string(f.target(ctx, name.Checkout, target.Target(name.Name)))
	case team.PrivateFile:
	}
	return f.File(name.Name)
}

func (f *ownerFilter) Hide(pointer any) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	rewriteStrings(pointer, f.hideField)
}

// hideField returns what members may read of a field, given as Type.Field. A field that is
// not listed gets the strictest treatment, so a new one cannot leak a name.
func (f *ownerFilter) hideField(field, value string) string {
	switch field {
	case "Profile.Process", "Profile.Replica":
		return ""
	case "Refusal.Output": // it may quote any file, and is for the work's own agent
		return ""
	case "Event.Keys", "Event.Call":
		return f.machine.Alias(value)
	case "Event.Text",
		"Alert.Text",
		"Ticket.Text",
		"Ticket.Outcome",
		"InboxMessage.Text",
		"Note.Text",
		"Change.Subject",
		"AgentStatus.Intent",
		"AgentView.Intent",
		"WorkStatus.Task",
		"AgentDetail.Intent",
		"Excerpt.Now",
		"Excerpt.Was":
		return f.Text(value) // someone wrote it, and a file that they name in it is shared
	case "HunkView.Lines", "HunkView.Base":
		return value // they are shared whole with the file
	}
	if replacement, ok := f.replacements[value]; ok {
		return replacement
	}
	return f.Text(f.hideNames(value))
}

// hideNames replaces the private names in a hub's own words, which spell each as
// [team.Show] does. What the hub quotes stays as it was written.
func (f *ownerFilter) hideNames(text string) string {
	var out strings.Builder
	for text != "" {
		word := firstWord(text)
		text = text[len(word):]
		if replacement, ok := f.replacements[word]; ok {
			word = team.Show(replacement)
		}
		out.WriteString(word)
	}
	return out.String()
}

// firstWord returns the quotation, the name or else the byte that text starts with.
func firstWord(text string) string {
	if text[0] == '"' {
		if quotation, err := strconv.QuotedPrefix(text); err == nil {
			return quotation
		}
	}
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.@/*+", r)
	})
	name := strings.TrimRight(text[:len(text)-len(rest)], ".") // less the end of a sentence
	return text[:max(len(name), 1)]
}

func (f *ownerFilter) News(n worksync.News) worksync.News {
	if n.Key.Member != "" || n.Key.Repository == "" { // it is not of the owner's work
		return n
	}
	u := f.update(worksync.Update{Source: n.Key.Source, Manifest: n.Manifest, Contents: n.Contents})
	n.Key = worksync.Key{Source: u.Source, Checkout: f.Place(n.Key.Checkout)}
	n.Manifest = u.Manifest
	n.Contents = u.Contents
	return n
}

// Survey leaves out a checkout whose alias is from another run or replica. The member's
// station sends a new survey once it has had that checkout's work from this one.
func (f *ownerFilter) Survey(s team.Survey) team.Survey {
	var checkouts []team.Checkout
	unknown := make(map[string]bool) // by the station's name for each
	for _, c := range s.Checkouts {
		if c.Remote != nil && c.Remote.Member == "" {
			local := *c.Remote
			local.Repository, local.Checkout = f.Local(local.Repository), f.Local(local.Checkout)
			c.Remote = &local
			unknown[c.Root] = machine.Of(local.Repository) != "" || machine.Of(local.Checkout) != ""
		}
		if !unknown[c.Root] {
			checkouts = append(checkouts, c)
		}
	}
	if len(checkouts) < len(s.Checkouts) {
		s = withoutCheckouts(s, func(root string) bool { return unknown[root] })
	}
	s.Checkouts = checkouts
	return s
}

// withoutCheckouts returns a survey without the findings that involve some checkouts.
func withoutCheckouts(s team.Survey, drop func(root string) bool) team.Survey {
	s.Conflicts = slices.DeleteFunc(slices.Clone(s.Conflicts), func(c conflict.Conflict) bool {
		return drop(c.Sides[0].Checkout) || drop(c.Sides[1].Checkout)
	})
	s.Shared = slices.DeleteFunc(slices.Clone(s.Shared), func(shared conflict.Shared) bool {
		return slices.ContainsFunc(shared.Checkouts, drop)
	})
	s.Uncompared = slices.DeleteFunc(slices.Clone(s.Uncompared), func(u conflict.Uncompared) bool {
		return slices.ContainsFunc(u.Checkouts, drop)
	})
	return s
}
