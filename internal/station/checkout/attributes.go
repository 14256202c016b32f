package checkout

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// fileRules say how git converts a file when it stores it, and how it merges it.
type fileRules struct {
	conflict.Attributes
	endings endings
	filter  filter
}

// endings says when git turns CRLF into LF as it stores a file.
type endings uint8

const (
	keepEndings endings = iota
	convertAlways
	convertText // unless the file looks binary, or was committed with CRLF
)

// A filter is any other conversion that git makes as it stores a file.
type filter uint8

const (
	noFilter    filter = iota
	lfsFilter          // Git LFS stores a pointer in the file's place
	otherFilter        // only git can say what is stored
)

// rules caches a checkout's git configuration and attributes, for as long as the files that define
// them are unchanged.
type rules struct {
	checkout repo.Checkout
	config   config   // nil until read
	common   []string // the files that bear on every path
	stats    FileStats
	answers  map[string]fileRules
	bytes    int // about what answers takes
	needed   int // how many of those bytes the largest single call needed
}

// load brings config up to date, and makes sure that answers has a current entry for each of the
// paths.
func (r *rules) load(ctx context.Context, paths []string) error {
	files := r.attributeFiles(paths)
	full := r.bytes > r.needed+maxAnswerBytes
	current := r.config != nil && r.stats.Check(r.common...) && r.stats.Check(files...)
	if !current || full {
		if err := r.reset(ctx); err != nil {
			return err
		}
		r.stats.Check(files...)
	}
	var unknown []string
	for _, path := range paths {
		if _, ok := r.answers[path]; !ok {
			unknown = append(unknown, path)
		}
	}
	attributes, err := r.ask(ctx, unknown)
	if err != nil {
		return err
	}
	for _, path := range unknown {
		r.answers[path] = r.config.fileRulesFor(attributes[path])
	}
	r.bytes += answersBytes(unknown)
	r.needed = max(r.needed, answersBytes(paths))
	return nil
}

func answersBytes(paths []string) (total int) {
	for _, path := range paths {
		total += answerBytes + len(path)
	}
	return total
}

// attributeFiles returns the .gitattributes files that could apply to the paths.
func (r *rules) attributeFiles(paths []string) (files []string) {
	folders := make(map[string]bool)
	for _, path := range paths {
		if folder := path[:strings.LastIndexByte(path, '/')+1]; !folders[folder] {
			folders[folder] = true
			files = append(files, ruleFiles(r.checkout.Root, path, ".gitattributes")...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (r *rules) reset(ctx context.Context) (err error) {
	c := r.checkout
	r.stats = FileStats{}
	r.answers = map[string]fileRules{}
	r.bytes, r.needed = 0, 0
	r.common = []string{
		filepath.Join(c.CommonDir, "config"),
		filepath.Join(c.CommonDir, "info", "attributes"),
		"/etc/gitattributes",
	}
	r.stats.Check(r.common...)
	if r.config, err = readConfig(ctx, c.Root); err == nil {
		user := r.config.userFile(c, "core.attributesfile", "attributes")
		r.stats.Check(user)
		r.common = append(r.common, user)
	}
	return err
}

// ask returns the attributes of the paths, by path and then by name.
func (r *rules) ask(ctx context.Context, paths []string) (map[string]map[string]string, error) {
	if len(paths) == 0 || !r.anyAttributes() {
		return nil, nil
	}
	input := strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	out, err := gitWithInput(ctx, r.checkout.Root, input, "check-attr", "--stdin", "-z", "--all")
	attributes := map[string]map[string]string{}
	for f := range slices.Chunk(strings.Split(string(out), "\x00"), 3) { // path, name, value
		if len(f) == 3 {
			if attributes[f[0]] == nil {
				attributes[f[0]] = map[string]string{}
			}
			attributes[f[0]][f[1]] = f[2]
		}
	}
	return attributes, err
}

// anyAttributes reports whether there is a file of attributes, without which
// git need not be asked.
func (r *rules) anyAttributes() bool {
	settings := filepath.Join(r.checkout.CommonDir, "config")
	for file, stat := range r.stats {
		if stat.info != nil && file != settings {
			return true
		}
	}
	return false
}

// fileRulesFor interprets a path's attributes as gitattributes(5) describes.
func (cfg config) fileRulesFor(attr map[string]string) fileRules {
	t := fileRules{endings: cfg.endings(attr)}
	t.Generated = attr["linguist-generated"] == "set" || attr["linguist-generated"] == "true"

	// A driver of the repository's own is never run. It is taken to merge by
	// line, except for the idiom of one that does nothing and succeeds.
	driver := attr["merge"]
	switch {
	case driver == "unset" || driver == "binary":
		t.Driver = conflict.Whole
	case driver == "union" || cfg["merge."+driver+".driver"] == "true":
		t.Driver = conflict.Union
	}

	name := attr["filter"]
	filtered := cfg["filter."+name+".clean"] != "" || cfg["filter."+name+".process"] != ""
	switch {
	case filtered && name == "lfs":
		t.filter = lfsFilter
		t.Driver = conflict.Whole
	case filtered || attr["ident"] == "set" || attr["working-tree-encoding"] != "":
		t.filter = otherFilter
	}
	return t
}

func (cfg config) endings(attr map[string]string) endings {
	text, ok := attr["text"]
	if !ok {
		text = attr["crlf"]
	}
	switch {
	case text == "unset":
		return keepEndings
	case text == "auto":
		return convertText
	case text == "set" || text == "input" || attr["eol"] == "lf" || attr["eol"] == "crlf":
		return convertAlways
	case cfg.enabled("core.autocrlf", false):
		return convertText
	}
	return keepEndings
}
