package api

import (
	"net/http"

	"huddle/internal/bridge"
	"huddle/internal/hub/member"
	"huddle/internal/hub/metrics"
	"huddle/internal/server"
)

// serveMetrics gives the owner all that this process counts. Those sums would tell a
// member of other teams, so it gets only the totals of its own team and its own tasks.
func (s Service) serveMetrics(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	whose := server.Member(r.Context())
	isCallers := func(by bridge.Caller) bool { return whose == "" || by.Member == whose }
	totals := metrics.Totals{Tasks: len(s.Bridge.Unfinished(isCallers))}
	if member.From(r.Context()).Access == member.Owner {
		totals.Teams, totals.Agents = s.Hub.Totals()
		s.Meter.Write(w)
	} else {
		status, err := s.Hub.OwnStatus(r.Context(), member.From(r.Context()).Team)
		if err != nil {
			server.Fail(w, err)
			return
		}
		totals.Teams = min(len(status.Agents), 1)
		totals.Agents = len(status.Agents)
	}
	totals.Write(w)
}
