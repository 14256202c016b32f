package land

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"huddle/internal/conflict/generated"
	"huddle/internal/conflict/merge"
)

// An insertOrder says whose text comes first where both sides insert at one place.
type insertOrder bool

const (
	targetFirst insertOrder = false
	workFirst   insertOrder = true
)

// combine returns a file with the changes of both sides, or false if its conflict is not easy. tree is git's
// merge of the two.
func (g *git) combine(ctx context.Context, tree string, f conflictedFile, order insertOrder) (entry, bool, error) {
	versions := []entry{f.base, f.ours, f.theirs}
	if slices.ContainsFunc(versions, func(e entry) bool { return e.mode != modeFile && e.mode != modeExecutable }) {
		return entry{}, false, nil
	}
	// Git leaves our version of a file that its attributes forbid it to merge by line.
	merged, err := g.run(ctx, "ls-tree", tree, "--", f.path)
	if err != nil || merged == "" || strings.Fields(merged)[2] == f.ours.id { // "MODE TYPE ID\tPATH"
		return entry{}, false, err
	}
	var texts [3][]byte
	for i, version := range versions {
		texts[i], err = g.output(ctx, nil, "cat-file", "blob", version.id)
		if err != nil || merge.Binary(texts[i]) {
			return entry{}, false, err
		}
	}
	base, first, second := texts[0], texts[1], texts[2]
	if order == workFirst {
		first, second = second, first
	}
	combined, easy := merge.Combine(base, first, second)
	if !easy || !mayCombine(f.path, base, combined) {
		return entry{}, false, nil
	}
	id, err := g.output(ctx, bytes.NewReader(combined), "hash-object", "-w", "--stdin")
	mode := strings.Fields(merged)[0]
	return entry{path: f.path, mode: mode, id: string(bytes.TrimSpace(id))}, err == nil, err
}

// mayCombine rules out the combined texts that passing tests would not vouch for, since tests may never read
// them: a tool's output, which must be generated again, and JSON that no longer parses. Go's checksum files
// are plain lists that each build checks.
func mayCombine(file string, base, combined []byte) bool {
	isGenerated := generated.Name(file) || generated.Content(combined)
	breaksJSON := path.Ext(file) == ".json" && json.Valid(base) && !json.Valid(combined)
	return (!isGenerated || path.Ext(file) == ".sum") && !breaksJSON
}
