package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is an argument after quote removal. An unknown word has no text, and so
// names no file.
type word struct {
	text  string
	known bool
	glob  bool // the text is a pattern that the shell expands; only [finder.word] sets this
}

func literals(words []*syntax.Word) []word {
	args := make([]word, len(words))
	for i, w := range words {
		args[i] = literal(w)
	}
	return args
}

// literal returns a word, which is known if nothing in it expands.
func literal(w *syntax.Word) word {
	var text strings.Builder
	for _, part := range w.Parts {
		var piece word
		switch part := part.(type) {
		case *syntax.Lit:
			piece = bare(part.Value, len(w.Parts) == 1)
		case *syntax.SglQuoted:
			piece = word{text: part.Value, known: !part.Dollar}
		case *syntax.DblQuoted:
			piece = quoted(part.Parts, "$`\\\"")
		}
		if !piece.known {
			return word{}
		}
		text.WriteString(piece.text)
	}
	return word{text: text.String(), known: true}
}

// bare reads unquoted text, which is the whole word or part of it.
func bare(text string, whole bool) word {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
		case c == '[' && whole && text == "[":
		case strings.IndexByte("*?[{", c) >= 0, c == '~' && (i == 0 || text[i-1] == '='):
			return word{}
		}
		out.WriteByte(text[i])
	}
	return word{text: out.String(), known: true}
}

// quoted reads text in which a backslash escapes only the special characters.
func quoted(parts []syntax.WordPart, special string) word {
	var out strings.Builder
	for _, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			return word{}
		}
		for i, text := 0, lit.Value; i < len(text); i++ {
			if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
				i++
			}
			out.WriteByte(lit.Value[i])
		}
	}
	return word{text: out.String(), known: true}
}

// hereDocument returns the body of a << or <<- redirection.
func hereDocument(r *syntax.Redirect) word {
	if r.Hdoc == nil {
		return word{known: true}
	}
	special := "$`\\"
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		special = "" // quoting the delimiter quotes the body
	}
	body := quoted(r.Hdoc.Parts, special)
	if r.Op == syntax.DashHdoc {
		var out strings.Builder
		for line := range strings.Lines(body.text) {
			out.WriteString(strings.TrimLeft(line, "\t"))
		}
		body.text = out.String()
	}
	return body
}
