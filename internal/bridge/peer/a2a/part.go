package a2a

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/wire/a2awire"
)

func (c *conversation) message(prompt []bridge.Part) (*sdk.Message, error) {
	m := sdk.NewMessage(sdk.MessageRoleUser)
	for _, p := range prompt {
		part, ok := c.toSDK(p)
		if !ok {
			return nil, peerkit.RefusePart(name, p)
		}
		m.Parts = append(m.Parts, part)
	}
	m.Metadata = a2awire.Metadata(a2awire.Hints{Chain: c.chain})
	return m, nil
}

// toSDK returns a part as it is if the agent takes its type, and else as text.
func (c *conversation) toSDK(p bridge.Part) (*sdk.Part, bool) {
	mediaType := peerkit.MediaType(p)
	if p.Data != nil {
		mediaType = "application/json"
	}
	if isText := p.URL == "" && p.Bytes == nil && p.Data == nil; isText || c.accepts(mediaType) {
		return a2awire.Part(p), utf8.ValidString(p.Text)
	}
	words, ok := peerkit.Text(p)
	return sdk.NewTextPart(words), ok
}

// accepts reports whether the card lists a media type, or lists none. It matters because agents tend to
// skip an unexpected part silently.
func (c *conversation) accepts(mediaType string) bool {
	modes := c.card.DefaultInputModes
	return len(modes) == 0 || slices.ContainsFunc(modes, func(mode string) bool {
		matches, _ := path.Match(strings.ToLower(mode), mediaType)
		return matches || mode == "*/*" || mode == "file"
	})
}

func text(parts sdk.ContentParts) string {
	var b strings.Builder
	for _, p := range parts {
		b.WriteString(p.Text())
	}
	return b.String()
}
