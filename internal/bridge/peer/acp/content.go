package acp

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/wire/acpwire"
	"huddle/internal/fault"
)

func (c *conversation) blocks(prompt []bridge.Part) ([]sdk.ContentBlock, error) {
	blocks := make([]sdk.ContentBlock, len(prompt))
	for i, p := range prompt {
		var ok bool
		if blocks[i], ok = c.block(p); !ok {
			return nil, peerkit.RefusePart(c.name, p)
		}
	}
	// Gemini CLI drops the images and sounds of a prompt that has a resource or a link,
	// so it is given those as text where it can be.
	file := slices.IndexFunc(blocks, func(b sdk.ContentBlock) bool { return b.Resource != nil })
	hasMedia := slices.ContainsFunc(blocks, func(b sdk.ContentBlock) bool { return b.Image != nil || b.Audio != nil })
	if c.name == gemini && file >= 0 && hasMedia {
		return nil, peerkit.RefusePart("with an image or a sound, gemini", prompt[file])
	}
	return blocks, c.refuseCommand(blocks)
}

// refuseCommand keeps a prompt from running one of the agent's own commands, which
// no permission check covers. ACP cannot mark a prompt as plain text.
func (c *conversation) refuseCommand(blocks []sdk.ContentBlock) error {
	var text strings.Builder
	for _, b := range blocks {
		text.WriteString(acpwire.Value(b.Text).Text)
	}
	rest := strings.TrimSpace(text.String())
	if rest == "" || rest[0] != '/' && rest[0] != '$' { // Gemini CLI takes either
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for word := range strings.FieldsSeq(rest[1:]) {
		for _, command := range c.commands {
			if name, _, _ := strings.Cut(command.Name, " "); strings.EqualFold(name, word) {
				return fault.New(fault.Invalid,
					"%s would run %c%s as a command of its own: begin the prompt with something else", c.name, rest[0],
					word)
			}
		}
		break
	}
	return nil
}

// block returns a part in the best form that the agent takes, if there is one.
func (c *conversation) block(p bridge.Part) (sdk.ContentBlock, bool) {
	uri := (&url.URL{Scheme: "attachment", Path: "/" + cmp.Or(p.Name, "unnamed")}).String()
	text, isText := peerkit.Text(p)
	embeds := p.Bytes != nil && c.accepts.EmbeddedContext
	switch {
	case isText && c.name == gemini, isText && p.URL == "" && !embeds:
		return sdk.TextBlock(text), true
	case p.URL != "":
		return acpwire.Block(p, uri), true
	case isText:
		return acpwire.Embed(p, uri, true), true
	}
	switch b := acpwire.Block(p, uri); {
	case b.Image != nil:
		return b, c.accepts.Image
	case b.Audio != nil:
		return b, c.accepts.Audio
	}
	return acpwire.Embed(p, uri, false), embeds
}

func part(b sdk.ContentBlock) bridge.Part {
	p, _ := acpwire.ReadBlock(b) // an update cannot be refused
	if b.Resource != nil {
		p.Name = path.Base(p.Name)
	}
	return p
}
