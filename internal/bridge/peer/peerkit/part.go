package peerkit

import (
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	"huddle/internal/bridge"
)

// MediaType returns a part's media type in lower case, without parameters.
func MediaType(p bridge.Part) string {
	mediaType, _, _ := mime.ParseMediaType(p.MediaType)
	return mediaType
}

// IsImage reports whether a part holds an image in a format that models read.
func IsImage(p bridge.Part) bool {
	switch MediaType(p) {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return p.Bytes != nil
	}
	return false
}

// Text returns what a part says, if text can carry that unchanged: its text, its
// data as JSON, a file in UTF-8 under a line with its name, or a link, which the
// peer can open with its tools.
func Text(p bridge.Part) (text string, ok bool) {
	text = p.Text + p.URL + string(p.Data) + string(p.Bytes)
	ok = utf8.ValidString(text) && (p.Bytes == nil || !strings.Contains(text, "\x00"))
	if p.Name != "" {
		text = fmt.Sprintf("File %q:\n%s", p.Name, text)
	}
	return text, ok
}
