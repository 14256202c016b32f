// Package acpwire holds the ACP shapes that the hub's server and its outward peer share.
package acpwire

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
)

// Block returns one of the bridge's parts as the protocol has it. A file that is
// no image or sound is embedded under the URI.
func Block(p bridge.Part, uri string) sdk.ContentBlock {
	switch family, _, _ := strings.Cut(strings.ToLower(p.MediaType), "/"); {
	case p.URL != "":
		link := sdk.ResourceLinkBlock(cmp.Or(p.Name, p.URL), p.URL)
		link.ResourceLink.MimeType = mediaType(p)
		return link
	case len(p.Bytes) == 0:
		return sdk.TextBlock(p.Text + string(p.Data))
	case family == "image":
		return sdk.ImageBlock(base64.StdEncoding.EncodeToString(p.Bytes), p.MediaType)
	case family == "audio":
		return sdk.AudioBlock(base64.StdEncoding.EncodeToString(p.Bytes), p.MediaType)
	}
	return Embed(p, uri, utf8.Valid(p.Bytes))
}

// Embed returns a file as a resource under the URI: as text, or else in base64.
func Embed(p bridge.Part, uri string, asText bool) sdk.ContentBlock {
	var r sdk.EmbeddedResourceResource
	if asText {
		r.TextResourceContents = &sdk.TextResourceContents{Uri: uri, MimeType: mediaType(p), Text: string(p.Bytes)}
	} else {
		r.BlobResourceContents = &sdk.BlobResourceContents{
			Uri:      uri,
			MimeType: mediaType(p),
			Blob:     base64.StdEncoding.EncodeToString(p.Bytes),
		}
	}
	return sdk.ResourceBlock(r)
}

func mediaType(p bridge.Part) *string {
	if p.MediaType == "" {
		return nil
	}
	return &p.MediaType
}

// ReadBlock is the reverse of [Block]. An embedded file's name is its URI. If a
// file's base64 is broken, the error comes with as much as is sound.
func ReadBlock(b sdk.ContentBlock) (bridge.Part, error) {
	file := func(name, mediaType, encoded string) (bridge.Part, error) {
		raw, err := base64.StdEncoding.DecodeString(encoded)
		return bridge.Part{Bytes: raw, Name: name, MediaType: mediaType}, err
	}
	resource := Value(b.Resource).Resource
	link := b.ResourceLink
	text := resource.TextResourceContents
	blob := resource.BlobResourceContents
	switch {
	case b.Text != nil:
		return bridge.Part{Text: b.Text.Text}, nil
	case b.Image != nil:
		return file("", b.Image.MimeType, b.Image.Data)
	case b.Audio != nil:
		return file("", b.Audio.MimeType, b.Audio.Data)
	case link != nil:
		return bridge.Part{URL: link.Uri, Name: link.Name, MediaType: Value(link.MimeType)}, nil
	case text != nil:
		return bridge.Part{Bytes: []byte(text.Text), Name: text.Uri, MediaType: Value(text.MimeType)}, nil
	case blob != nil:
		return file(blob.Uri, Value(blob.MimeType), blob.Blob)
	}
	return bridge.Part{}, errors.New("it is not text, an image, audio, a link or a resource")
}

// Value returns what one of the SDK's optional fields holds, or the zero value.
func Value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
