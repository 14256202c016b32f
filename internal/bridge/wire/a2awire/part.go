// Package a2awire holds the A2A shapes that the hub's server and its outward peer
// share: parts, Huddle's metadata, and version 0.3.
package a2awire

import (
	"encoding/json"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
)

// Part returns one of the bridge's parts as the protocol has it.
func Part(p bridge.Part) *a2a.Part {
	part := &a2a.Part{Filename: p.Name, MediaType: p.MediaType}
	switch {
	case len(p.Bytes) > 0:
		part.Content = a2a.Raw(p.Bytes)
	case p.URL != "":
		part.Content = a2a.URL(p.URL)
	case len(p.Data) > 0:
		part.Content = a2a.Data{Value: p.Data}
	default:
		part.Content = a2a.Text(p.Text)
	}
	return part
}

// ReadPart is the reverse of [Part].
func ReadPart(p *a2a.Part) bridge.Part {
	part := bridge.Part{Text: p.Text(), Bytes: p.Raw(), URL: string(p.URL()), Name: p.Filename, MediaType: p.MediaType}
	if data, ok := p.Content.(a2a.Data); ok {
		part.Data, _ = json.Marshal(data.Value) // it was decoded from JSON
	}
	return part
}
