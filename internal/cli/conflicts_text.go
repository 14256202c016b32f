package cli

import (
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
	parts = append(parts, pairs(direct, width))
	if diff {
		parts = append(parts, diffs(direct)...)
	}
	return strings.Join(parts, "\n\n")
}

func (r conflictReport) summary(direct []conflictEntry) string {
	text := "No conflicts among " + count(len(r.Checkouts), "checkout") + "."
	if len(r.Uncompared) > 0 {
		text = "Cannot tell whether there are conflicts among " + count(len(r.Checkouts), "checkout") +
			": not everything could be compared."
	}
	if len(r.Conflicts) > 0 {
		files := slices.CompactFunc(slices.Clone(direct), func(a, b conflictEntry) bool { return a.File == b.File })
		text = fmt.Sprintf("%s in %s, among %s.", count(len(direct), "conflict"), count(len(files), "file"), count(len(r.Checkouts), "checkout"))
	}
	if inherited := len(r.Conflicts) - len(direct); inherited > 0 {
		text += fmt.Sprintf("\nAlso %s that one side has only from %s; --json lists all.", count(inherited, "conflict"), inert(r.Trunk))
	}
	conflicting := make(map[string]bool)
	for _, c := range direct {
		conflicting[c.File] = true
	}
	clean := slices.DeleteFunc(slices.Clone(r.Shared), func(s sharedEntry) bool { return conflicting[s.File] })
	if len(clean) > 0 {
		text += "\nChanged in several and merging cleanly: " + count(len(clean), "file") + "."
	}
	for _, u := range r.Uncompared[:min(len(r.Uncompared), shownUncompared)] {
		text += inertLines("", u.text())
	}
	if more := len(r.Uncompared) - shownUncompared; more > 0 {
		text += fmt.Sprintf("\nAnd %d more that were not compared; --json lists all.", more)
	}
	return text
}

// shownUncompared is how many of the things that were not compared a command lists.
const shownUncompared = 20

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
	for _, c := range conflicts {
		if next := c.heading(); next != heading {
			heading, side, lines = next, "", append(lines, next)
		}
		one, other, last := inert(c.Between[0]), inert(c.Between[1]), &lines[len(lines)-1]
		switch {
		case one != side:
			side, lines = one, append(lines, "  "+one+" with "+other)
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
	if e.Generated {
		return fmt.Sprintf("%s (%s, generated)", inert(e.File), e.Kind)
	}
	return fmt.Sprintf("%s (%s)", inert(e.File), e.Kind)
}

// tail keeps the end of a name, which is where branches' names mostly differ.
func tail(name string, width int) string {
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
	counts, most, longest := make(map[[2]string]int), 0, 0
	for _, c := range conflicts {
		a, b := inert(c.Between[0]), inert(c.Between[1])
		names = append(names, a, b)
		counts[[2]string{a, b}]++
		counts[[2]string{b, a}]++
		most, longest = max(most, counts[[2]string{a, b}]), max(longest, utf8.RuneCountInString(a), utf8.RuneCountInString(b))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	index := len(strconv.Itoa(len(names)))
	cell := max(index, len(strconv.Itoa(most)), 2) + 1
	label := min(longest, width-index-1-cell*len(names))
	if label < min(longest, narrowest) {
		return ""
	}
	lines := []string{strings.Repeat(" ", index+1+label)}
	for i, name := range names {
		lines[0] += fmt.Sprintf("%*d", cell, i+1)
		var b strings.Builder
		fmt.Fprintf(&b, "%*d %-*s", index, i+1, label, tail(name, label))
		for _, other := range names {
			mark := "·"
			if n := counts[[2]string{name, other}]; n > 0 {
				mark = strconv.Itoa(n)
			} else if name == other {
				mark = `\`
			}
			fmt.Fprintf(&b, "%*s", cell, mark)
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
			file, files = c.File, append(files, inert(c.File))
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
	if s.Path != file {
		name += ", as " + s.Path
	}
	if s.Deleted {
		return []string{inertLines("  ", name+", deleted")}
	}
	for _, h := range s.Hunks {
		at := fmt.Sprintf("lines %d-%d", h.Start, h.End)
		if h.End <= h.Start {
			at = fmt.Sprint("line ", h.Start)
		}
		blocks = append(blocks, inertLines("  ", name+", "+at)+inertLines("    - ", h.Base...)+inertLines("    + ", h.Lines...))
	}
	if len(blocks) == 0 {
		return []string{inertLines("  ", name+", changed")}
	}
	return blocks
}
