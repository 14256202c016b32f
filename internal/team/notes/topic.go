package notes

import (
	"slices"
	"strings"

	"huddle/internal/team/match"
	"huddle/internal/team/target"
)

// MaxMentions bounds the paths taken from one text.
const MaxMentions = 20

// A Topic is what a note or ticket is about.
type Topic struct {
	Terms   match.Terms
	Targets []target.Target // those given, and the paths that the text names
	Tags    []match.Terms   // of each given target that is not a path
}

// TopicOf works out the topic of a text that is said to be about some targets.
func TopicOf(text string, about []target.Target, words *match.Analyzer) Topic {
	var p Topic
	texts := []string{text}
	for _, name := range about {
		texts = append(texts, string(name))
		p.Targets = append(p.Targets, name)
		if !name.IsPath() {
			p.Tags = append(p.Tags, words.Terms(string(name)))
		}
	}
	for _, name := range target.Mentions(text, MaxMentions) {
		if !slices.Contains(p.Targets, name) {
			p.Targets = append(p.Targets, name)
		}
	}
	for _, name := range p.Targets {
		// "checkout.py" is that file in whatever folder.
		if name.IsPath() && !strings.ContainsAny(string(name), "/*") {
			p.Targets = append(p.Targets, "**/"+name)
		}
	}
	p.Terms = words.Spellings(texts...)
	return p
}
