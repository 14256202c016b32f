package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// text lays the report out for a person. Inherited conflicts are only counted:
// there can be one for every other checkout, and none is to be resolved by itself.
func (r conflictReport) text(width int, diff bool) string {
	direct := slices.DeleteFunc(slices.Clone(r.Conflicts), func(c conflictEntry) bool { return c.Inherited })
	parts := []string{r.summary(direct)}
	if len(direct) == 0 {
		return parts[0]
	}
	if m := matrix(direct, width); m != "" {
		parts = append(parts, m)
	}
	for _, c := range direct {
		if c.failsTests() {
			parts = append(parts, c.failingTestsText())
		}
	}
	inFiles := slices.DeleteFunc(direct, conflictEntry.failsTests)
	if len(inFiles) > 0 {
		parts = append(parts, pairs(inFiles, width))
	}
	if diff {
		parts = append(parts, diffs(inFiles)...)
	}
	return strings.Join(parts, "\n\n")
}

func (e conflictEntry) failsTests() bool { return e.Tests != nil }

// failingTestsText names two sides that fail the tests together, and shows the end of the output.
func (e conflictEntry) failingTestsText() string {
	const format = "%s and %s each pass the tests alone, and fail them together: %s"
	return escape(fmt.Sprintf(format, e.Between[0], e.Between[1], e.Tests.Command)) + quoteOutput(e.Tests.Output)
}

func (r conflictReport) summary(direct []conflictEntry) string {
	text := "No conflicts among " + count(len(r.Checkouts), "checkout") + "."
	if len(r.Uncompared) > 0 {
		text = "Cannot tell whether there are conflicts among " + count(len(r.Checkouts), "checkout") +
			": not everything could be compared."
	}
	if len(r.Conflicts) > 0 {
		inFiles := slices.DeleteFunc(slices.Clone(direct), conflictEntry.failsTests)
		files := slices.CompactFunc(inFiles, func(a, b conflictEntry) bool { return a.File == b.File })
		text = count(len(direct), "conflict")
		if len(files) > 0 {
			text += " in " + count(len(files), "file") + ","
		}
		text += " among " + count(len(r.Checkouts), "checkout") + "."
	}
	if easy := len(slices.DeleteFunc(slices.Clone(direct), func(c conflictEntry) bool { return !c.Easy })); easy > 0 {
		text += fmt.Sprintf("\nEasy: %d. Git stops at those too, but both sides' changes can be kept.", easy)
	}
	if n := len(slices.DeleteFunc(slices.Clone(direct), func(c conflictEntry) bool { return !c.isBroken() })); n > 0 {
		text += fmt.Sprintf("\nBroken: %d. Git merges those, but one side uses what the other has changed.", n)
	}
	if inherited := len(r.Conflicts) - len(direct); inherited > 0 {
		text += fmt.Sprintf("\nAlso %s that one side has only from %s; --json lists all.",
			count(inherited, "conflict"), r.inheritedFrom())
	}
	for _, c := range r.Checkouts {
		if c.Rebase != "" {
			text += escapeLines(
				"",
				c.Name+" is stacked on commits that have been replaced. On that branch, run: "+c.Rebase,
			)
		}
	}
	conflicting := make(map[string]bool)
	for _, c := range direct {
		conflicting[c.File] = true
	}
	clean := slices.DeleteFunc(slices.Clone(r.Shared), func(s sharedEntry) bool { return conflicting[s.File] })
	if len(clean) > 0 {
		text += "\nChanged in several and merging cleanly: " + count(len(clean), "file") + "."
	}
	for _, u := range r.Uncompared[:min(len(r.Uncompared), maxShownUncompared)] {
		text += escapeLines("", u.text())
	}
	if more := len(r.Uncompared) - maxShownUncompared; more > 0 {
		text += fmt.Sprintf("\nAnd %d more that were not compared; --json lists all.", more)
	}
	if len(r.Foreign) > 0 {
		names := strings.Join(r.Foreign[:min(len(r.Foreign), maxShownUncompared)], ", ")
		text += escapeLines("", "Left out, as checkouts of another repository: "+names+
			". They share no first commit with this one; if they should, clone it again from their origin.")
	}
	return text
}

// inheritedFrom says where a side of an inherited conflict may have its part from.
func (r conflictReport) inheritedFrom() string {
	if slices.ContainsFunc(r.Checkouts, func(c checkoutEntry) bool { return c.Parent != "" || c.Rebase != "" }) {
		return escape(r.Trunk) + " or from the branch that it is stacked on"
	}
	return escape(r.Trunk)
}

// maxShownUncompared is how many of the things that were not compared a command lists.
const maxShownUncompared = 20

func (u uncomparedEntry) text() string {
	between := strings.Join(u.Between, " and ")
	switch {
	case u.File != "":
		return fmt.Sprintf("Not compared: %s, between %s: %s", u.File, between, u.Detail)
	case len(u.Between) == 1:
		return fmt.Sprintf("Skipped %s: %s", between, u.Detail)
	}
	return fmt.Sprintf("Not compared: %s: %s", between, u.Detail)
}

// pairs lists who conflicts with whom under each file. Lines are wrapped to the
// width, if it is not 0, and no name is cut.
func pairs(conflicts []conflictEntry, width int) string {
	var (
		lines         []string
		heading, side string
	)
	byHeading := func(a, b conflictEntry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.heading(), b.heading()))
	}
	for _, c := range slices.SortedStableFunc(slices.Values(conflicts), byHeading) {
		if next := c.heading(); next != heading {
			heading = next
			side = ""
			lines = append(lines, next)
		}
		one := c.sideName(0)
		other := c.sideName(1)
		last := &lines[len(lines)-1]
		switch {
		case c.isBroken():
			lines = append(lines, "  "+c.brokenText())
		case one != side:
			side = one
			lines = append(lines, "  "+one+" with "+other)
		case width > 0 && utf8.RuneCountInString(*last+", "+other+",") > width:
			*last += ","
			lines = append(lines, "      "+other)
		default:
			*last += ", " + other
		}
	}
	return strings.Join(lines, "\n")
}

func (e conflictEntry) heading() string {
	marks := []string{string(e.Kind)}
	if e.Easy {
		marks = append(marks, "easy")
	}
	if e.Generated {
		marks = append(marks, "generated")
	}
	return fmt.Sprintf("%s (%s)", escape(e.File), strings.Join(marks, ", "))
}

func (e conflictEntry) isBroken() bool { return e.Definition != nil }

// brokenText says in one line which side uses a definition, and what the other has done to it.
func (e conflictEntry) brokenText() string {
	definer := slices.IndexFunc(e.Sides[:], func(s sideEntry) bool { return s.Defines })
	user := 1 - max(definer, 0)
	d := e.Definition
	var lines []string
	for _, h := range e.Sides[user].Hunks {
		lines = append(lines, strconv.Itoa(h.Start))
	}
	path := e.Sides[1-user].Path
	change := "removed from " + path
	switch {
	case d.Call != nil:
		change = fmt.Sprintf("changed in %s to take %s, not %d", path, count(d.Call.Takes, "argument"), d.Call.Passes)
	case d.NewName != "":
		change = "renamed to " + d.NewName + " in " + cmp.Or(d.NewPath, path)
	}
	at := "line "
	if len(lines) > 1 {
		at = "lines "
	}
	at += strings.Join(lines, ", ")
	return escape(fmt.Sprintf("%s uses %s at %s, which %s %s", e.Between[user], d.Name, at, e.Between[1-user], change))
}

// sideName returns what the list of pairs calls one side.
func (e conflictEntry) sideName(side int) string {
	if e.Sides[side].Reformats {
		return escape(e.Between[side]) + " (only reformats)"
	}
	return escape(e.Between[side])
}

// keepEnd keeps the end of a name, which is where branches' names mostly differ.
func keepEnd(name string, width int) string {
	if runes := []rune(name); len(runes) > width {
		return "…" + string(runes[len(runes)-width+1:])
	}
	return name
}

// matrix counts the conflicts of each pair of sides that have any. It is "" in a
// pipe, and if it would not fit.
func matrix(conflicts []conflictEntry, width int) string {
	const narrowest = 8
	var names []string
	counts := make(map[[2]string]int)
	most := 0
	longest := 0
	for _, c := range conflicts {
		a, b := escape(c.Between[0]), escape(c.Between[1])
		names = append(names, a, b)
		counts[[2]string{a, b}]++
		counts[[2]string{b, a}]++
		most = max(most, counts[[2]string{a, b}])
		longest = max(longest, utf8.RuneCountInString(a), utf8.RuneCountInString(b))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	indexWidth := len(strconv.Itoa(len(names)))
	cellWidth := max(indexWidth, len(strconv.Itoa(most)), 2) + 1
	labelWidth := min(longest, width-indexWidth-1-cellWidth*len(names))
	if labelWidth < min(longest, narrowest) {
		return ""
	}
	lines := []string{strings.Repeat(" ", indexWidth+1+labelWidth)}
	for i, name := range names {
		lines[0] += fmt.Sprintf("%*d", cellWidth, i+1)
		var b strings.Builder
		fmt.Fprintf(&b, "%*d %-*s", indexWidth, i+1, labelWidth, keepEnd(name, labelWidth))
		for _, other := range names {
			mark := "·"
			if n := counts[[2]string{name, other}]; n > 0 {
				mark = strconv.Itoa(n)
			} else if name == other {
				mark = `\`
			}
			fmt.Fprintf(&b, "%*s", cellWidth, mark)
		}
		lines = append(lines, b.String())
	}
	return strings.Join(lines, "\n")
}

// diffs shows, for each file, each side's lines once, however many others they
// conflict with. The conflicts are in order of file.
func diffs(conflicts []conflictEntry) (files []string) {
	var file string
	shown := make(map[string]bool)
	for _, c := range conflicts {
		if c.Generated {
			continue
		}
		if c.File != file {
			file = c.File
			files = append(files, escape(c.File))
			clear(shown)
		}
		for i, side := range c.Sides {
			for _, block := range side.blocks(c.Between[i], c.File) {
				if !shown[block] {
					shown[block] = true
					files[len(files)-1] += block
				}
			}
		}
	}
	return files
}

// blocks returns a heading and the lines for each hunk of the side with that name.
func (s sideEntry) blocks(name, file string) (blocks []string) {
	switch {
	case s.Path != file && s.Defines:
		name += ", in " + s.Path
	case s.Path != file:
		name += ", as " + s.Path
	}
	if s.Deleted {
		return []string{escapeLines("  ", name+", deleted")}
	}
	for _, h := range s.Hunks {
		at := fmt.Sprintf("lines %d-%d", h.Start, h.End)
		if h.End <= h.Start {
			at = fmt.Sprint("line ", h.Start)
		}
		if h.Function != "" {
			at += ", in " + h.Function
		}
		heading := escapeLines("  ", name+", "+at)
		blocks = append(blocks, heading+escapeLines("    - ", h.Base...)+escapeLines("    + ", h.Lines...))
	}
	if len(blocks) == 0 {
		return []string{escapeLines("  ", name+", changed")}
	}
	return blocks
}
