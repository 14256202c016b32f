package teampeer

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/hub/member"
	"huddle/internal/server/api"
	"huddle/internal/server/tunnel"
	"huddle/internal/shorten"
	"huddle/internal/team"
)

const (
	pollInterval  = time.Second      // how often a station checks what it offers
	dialTimeout   = 20 * time.Second // for opening a tunnel
	cancelTimeout = 10 * time.Second // for canceling a lost tunnel's tasks
)

// offersOf returns the peers that a gateway offers a team.
func offersOf(ctx context.Context, g *bridge.Gateway, handle string) []offer {
	peers, _ := g.Peers(ctx, bridge.Caller{}) // those of no team cannot fail to be listed
	var offers []offer
	for _, p := range peers {
		summary := offer{Name: p.Name, Kind: p.Kind, Description: shorten.Bytes(p.Description, maxText)}
		if p.Problem != "" { // it is not passed on, since it may quote this machine's paths
			summary.Problem = "it cannot run on its machine, where huddle peers says why"
		}
		for _, o := range p.Offers {
			if o.Team == handle && len(o.To) > 0 && len(offers) < MaxPeers {
				summary.To = o.To
				offers = append(offers, summary)
			}
		}
	}
	return offers
}

// Offer offers a gateway's peers to a joined team over one tunnel, until that is
// lost or ctx ends, or there are none left to offer. Then it cancels their tasks.
func Offer(ctx context.Context, g *bridge.Gateway, handle string, hub *api.Client) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timeout := time.AfterFunc(dialTimeout, cancel)
	conn, err := hub.Tunnel(ctx)
	timeout.Stop()
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	tasks := api.TaskHandler(g)
	mux.HandleFunc("GET "+pathOffers, func(w http.ResponseWriter, r *http.Request) {
		defer cancel()
		announce(w, r, g, handle)
	})
	mux.HandleFunc(pathFor+"{member}/", func(w http.ResponseWriter, r *http.Request) {
		// The hub says who calls, but whoever that is, it is a member of this one team.
		id := member.Identity{Access: member.Member, Name: r.PathValue("member"), Team: handle}
		if id.Name != team.Owner && team.CheckMember(id.Name) != nil {
			http.NotFound(w, r)
			return
		}
		http.StripPrefix(pathFor+id.Name, tasks).ServeHTTP(w, r.WithContext(member.With(r.Context(), id)))
	})
	tunnel.Serve(ctx, conn, mux)

	ending, cancelEnding := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancelEnding()
	g.CancelAll(ending, func(by bridge.Caller) bool {
		_, teamName, isMember := by.Membership()
		return isMember && teamName == handle
	})
	return nil
}

// announce tells the hub of the offers as they change, until there are none.
func announce(w http.ResponseWriter, r *http.Request, g *bridge.Gateway, handle string) {
	var sent []offer
	tick := time.Tick(pollInterval)
	for {
		offers := offersOf(r.Context(), g, handle)
		if len(offers) == 0 {
			return
		}
		if !slices.EqualFunc(offers, sent, offer.equal) {
			sent = offers
			if json.NewEncoder(w).Encode(offers) != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		select {
		case <-tick:
		case <-r.Context().Done():
			return
		}
	}
}
