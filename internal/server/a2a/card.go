package a2a

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	legacya2a "github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/server"
	"huddle/internal/version"
)

const schemeName = "bearer"

// ServeCard answers with the card of the peer that the route's {peer} names, or of
// the default peer. On loopback a card is public, so it tells only a peer's name and
// description.
func (s *Server) ServeCard(w http.ResponseWriter, r *http.Request) {
	peers, err := s.handler.gateway.Peers(r.Context(), callOf(r).by)
	if err != nil {
		http.Error(w, "the peers cannot be listed now", http.StatusServiceUnavailable)
		return
	}
	peer, ok := bridge.FindPeer(peers, r.PathValue("peer"))
	if !ok {
		http.Error(
			w,
			"there is no such peer: each that huddle peers lists has its card at /a2a/NAME/.well-known/agent-card.json",
			http.StatusNotFound,
		)
		return
	}
	card := cardOf(peer, server.BaseURL(r)+"/a2a/"+url.PathEscape(peer.Name))
	var data []byte
	if versionOf(r) == a2a.Version {
		data, _ = json.Marshal(card) // a card always encodes
	} else {
		data, _ = json.Marshal(forBothVersions(card))
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "private, max-age=60")
	w.Header().Set("Vary", a2a.SvcParamVersion)
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

func cardOf(p bridge.PeerInfo, at string) a2a.AgentCard {
	description := cmp.Or(p.Description, "The agent "+p.Name)
	card := a2a.AgentCard{
		Name:               p.Name,
		Description:        description,
		Version:            version.String(),
		Capabilities:       a2a.AgentCapabilities{Streaming: true, PushNotifications: true},
		DefaultInputModes:  []string{"text/plain", "*/*"},
		DefaultOutputModes: []string{"text/plain"},
		Skills: []a2a.AgentSkill{
			{ID: "ask", Name: "Ask " + p.Name, Description: description, Tags: []string{p.Kind}},
		},
		SecuritySchemes:      a2a.NamedSecuritySchemes{schemeName: a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{schemeName: {}}},
	}
	for _, v := range []a2a.ProtocolVersion{a2a.Version, a2awire.LegacyVersion} {
		for _, binding := range []a2a.TransportProtocol{a2a.TransportProtocolJSONRPC, a2a.TransportProtocolHTTPJSON} {
			card.SupportedInterfaces = append(
				card.SupportedInterfaces,
				&a2a.AgentInterface{URL: at, ProtocolBinding: binding, ProtocolVersion: v},
			)
		}
	}
	return card
}

// A dualCard is for a client that does not say which version it speaks: each finds
// its own fields, and ignores the other's.
type dualCard struct {
	a2a.AgentCard
	URL                  string                      `json:"url"`
	ProtocolVersion      legacya2a.ProtocolVersion   `json:"protocolVersion"`
	PreferredTransport   legacya2a.TransportProtocol `json:"preferredTransport"`
	AdditionalInterfaces []legacya2a.AgentInterface  `json:"additionalInterfaces"`
	Security             []map[string][]string       `json:"security"`
	SecuritySchemes      map[string]dualScheme       `json:"securitySchemes"`
}

type dualScheme struct {
	Type    string                     `json:"type"`
	Scheme  string                     `json:"scheme"`
	Current a2a.HTTPAuthSecurityScheme `json:"httpAuthSecurityScheme"`
}

func forBothVersions(card a2a.AgentCard) dualCard {
	at := card.SupportedInterfaces[0].URL
	return dualCard{
		AgentCard:          card,
		URL:                at,
		ProtocolVersion:    legacya2a.Version,
		PreferredTransport: legacya2a.TransportProtocolJSONRPC,
		AdditionalInterfaces: []legacya2a.AgentInterface{
			{
				URL:       at,
				Transport: legacya2a.TransportProtocolJSONRPC,
			},
			{URL: at, Transport: legacya2a.TransportProtocolHTTPJSON},
		},
		Security: []map[string][]string{{schemeName: {}}},
		SecuritySchemes: map[string]dualScheme{
			schemeName: {Type: "http", Scheme: "bearer", Current: a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		},
	}
}
