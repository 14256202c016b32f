package symbols

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A Likelihood says whether a use refers to a definition.
type Likelihood uint8

// The likelihoods, from the least.
const (
	No     Likelihood = iota
	Maybe             // it does if nothing else in the repository has that name
	Likely            // the use names the definition's type, so it does if no other type has that name
	Yes               // the use leads to the definition's module, or is within it
)

// A Source is a [File] at a path in its repository.
type Source struct {
	*File
	Path    string
	Project Project // needed only of the file that has a definition
}

// A Matcher judges whether the uses in one file refer to a definition in another, or in the same.
type Matcher struct {
	// Receivers are known to be values of the definition's type. See [UpdatedReceivers].
	Receivers []Receiver

	in, home   Source
	definition *Definition
	judged     map[Use]Likelihood // a file has many uses that are qualified alike
}

// NewMatcher returns a Matcher of the uses in a file, given a definition and the file that has it.
func NewMatcher(in Source, d *Definition, home Source) *Matcher {
	return &Matcher{in: in, home: home, definition: d, judged: map[Use]Likelihood{}}
}

// Match judges a use.
func (m *Matcher) Match(u Use) Likelihood {
	if u.Name != m.definition.Name {
		return No
	}
	if slices.Contains(m.Receivers, Receiver{u.receiver, u.qualifier}) {
		return Yes
	}
	u.Line, u.Arguments, u.receiver = 0, 0, ""
	likelihood, known := m.judged[u]
	if !known {
		likelihood = match(u, m.in, m.definition, m.home)
		m.judged[u] = likelihood
	}
	return likelihood
}

// A Receiver is what a member is used on. Two are the same if they are written alike, and declared alike.
type Receiver struct{ word, qualifier string }

// UpdatedReceivers returns the receivers whose every use of a member has been given the member's new name, between
// two versions of a file. Whoever did that knew their type, which the scanner may not.
func UpdatedReceivers(before, after *File, oldName, newName string) []Receiver {
	updated := slices.Collect(maps.Keys(before.receiversOf(oldName)))
	kept, renamed := after.receiversOf(oldName), after.receiversOf(newName)
	return slices.DeleteFunc(updated, func(r Receiver) bool { return kept[r] || !renamed[r] })
}

// receiversOf returns the set of those on which the file uses a member.
func (f *File) receiversOf(name string) map[Receiver]bool {
	receivers := map[Receiver]bool{}
	for _, u := range f.Uses {
		if u.Name == name && u.receiver != "" {
			receivers[Receiver{u.receiver, u.qualifier}] = true
		}
	}
	return receivers
}

func match(u Use, in Source, d *Definition, home Source) Likelihood {
	var parts []string
	if u.qualifier != "" {
		parts = strings.Split(u.qualifier, "/")
	}
	last := len(parts) - 1
	switch {
	case d.Owner == "" && u.form&instance != 0:
		return No
	case d.Owner == "" && u.form&member != 0 && in.language.isRuby(): // there, only a type qualifies a name
		return No
	case u.IsDefaultImport() && (d.Owner != "" || matchImport(parts, in, home) != Yes):
		return No
	case d.Owner == "":
		return matchModule(parts, u.form, in, home)
	case last >= 0 && parts[last] == d.Owner:
		if likelihood := matchModule(parts[:last], u.form, in, home); likelihood != Maybe {
			return likelihood
		}
		return Likely
	case u.form == 0 && in.language.implicitSelf:
		return matchImplicitSelf(u, in, d, home)
	case u.form == 0 && in.open && isCapitalized(u.Name) && in.language.isRust(): // an enum's variant
		return Maybe
	case u.form&member == 0, u.form&imported != 0 && isForeign(parts, in, home):
		return No
	case u.form&imported != 0 && u.form&instance == 0 && in.language.isGo():
		return No // it is a package's own name
	}
	return matchUnknownReceiver(u, in, d, home) // it may be a subtype's, or a value's of unknown type
}

func matchImplicitSelf(u Use, in Source, d *Definition, home Source) Likelihood {
	switch {
	case in.Path == home.Path && (u.enclosing == d.Owner || d.Kind == Type):
		return Yes
	case d.Kind != Function && isCapitalized(u.Name) && in.language.scope == everywhere:
		return Maybe
	}
	return matchUnknownReceiver(u, in, d, home)
}

// commonMembers are the names that the standard libraries use most, in lower case and without punctuation.
var commonMembers = sync.OnceValue(func() wordSet {
	return words(`add addall addeventlistener all any append appendchild apply asmut asref asslice asstr bytes
	call cancel catch clear clone close collect contains containskey context copy count data decode delete do done dup
	each eachpair eachwithindex empty encode end entries equal equals err error exists extend fetch filter find first
	flush foreach format get getclass getkey getmessage getname getvalue has hash hashcode header id include includes
	index indexof insert inspect into intoinner intoiter isempty isnone issome items iter iterator itermut join key keys
	kind last len length lines load lock log map marshaljson match merge message name new next on open parse path pop
	push put read readfrom reduce remove replace reset respondto run scan select send servehttp set setup size slice
	sort split start startswith status stop store stream string strip take teardown test text then toa toh tohash toi
	tojson tos tostr tostring tosym trim type unlock unmarshaljson unwrap update url value values wait write
	writeheader writestring writeto`)
})

// matchUnknownReceiver judges the use of a member where the type is not known. A library may have a member with
// the same name. So the name must not be a common one, and must either be of several words or be used in a file
// that has to do with the owner.
func matchUnknownReceiver(u Use, in Source, d *Definition, home Source) Likelihood {
	parts := wordsIn(u.Name)
	switch {
	case commonMembers()[strings.Join(parts, "")] && !strings.HasPrefix(u.Name, "_"):
		return No
	case len(parts) > 1, strings.HasPrefix(u.Name, "_"), in.knows(d.Owner, home):
		return Maybe
	}
	return No
}

// knows reports whether a file is beside the one that has a type, names the type, or imports from its file.
func (s Source) knows(typ string, home Source) bool {
	leadsHome := func(module string) bool { return matchImport(splitPath(module), s, home) == Yes }
	namesType := func(u Use) bool { return u.Name == typ }
	return path.Dir(s.Path) == path.Dir(home.Path) || slices.ContainsFunc(s.Uses, namesType) ||
		slices.ContainsFunc(s.modules, leadsHome)
}

// wordsIn splits a name such as parseURLPath or parse_url into its words, in lower case.
func wordsIn(name string) []string {
	var spaced strings.Builder
	afterLower := false
	for _, r := range name {
		if afterLower && unicode.IsUpper(r) {
			spaced.WriteByte('_')
		}
		afterLower = unicode.IsLower(r) || unicode.IsDigit(r)
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
