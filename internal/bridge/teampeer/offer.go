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

// poll is how often a station looks at what it offers.
const poll = time.Second

// offersOf returns the peers that a gateway offers a team.
func offersOf(ctx context.Context, g *bridge.Gateway, handle string) []offer {
	peers, _ := g.Peers(ctx, bridge.Caller{}) // those of no team cannot fail to be listed
	var offers []offer
	for _, p := range peers {
		for _, o := range p.Offers {
			if o.Team == handle && len(o.To) > 0 && len(offers) < MaxPeers {
				offers = append(offers, offer{Name: p.Name, Kind: p.Kind, Description: shorten.Bytes(p.Description, maxText), To: o.To})
				if p.Problem != "" { // which may quote this machine's paths
					offers[len(offers)-1].Problem = "it cannot run on its machine, where huddle peers says why"
				}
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
	silence := time.AfterFunc(20*time.Second, cancel)
	conn, err := hub.Tunnel(ctx)
	if silence.Stop(); err != nil {
		return err
	}
	mux, tasks := http.NewServeMux(), api.TaskHandler(g)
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

	ending, cancelEnding := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancelEnding()
	g.CancelAll(ending, func(by bridge.Caller) bool {
		_, teamName, seated := by.Membership()
		return seated && teamName == handle
	})
	return nil
}

// announce tells the hub of the offers as they change, until there are none.
func announce(w http.ResponseWriter, r *http.Request, g *bridge.Gateway, handle string) {
	var told []offer
	for tick := time.Tick(poll); ; {
		offers := offersOf(r.Context(), g, handle)
		if len(offers) == 0 {
			return
		}
		if !slices.EqualFunc(offers, told, offer.equal) {
			if told = offers; json.NewEncoder(w).Encode(offers) != nil || http.NewResponseController(w).Flush() != nil {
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
