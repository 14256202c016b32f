package api

import (
	"net/http"

	"huddle/internal/hub/member"
	"huddle/internal/server"
)

// Routes returns the API's routes, each with who may call it and where it is
// answered. The guard sees to both.
func (s Service) Routes() []server.Route {
	const (
		owner, members              = member.Owner, member.Member
		ofProcess, ofTeam, ofCaller = server.OfProcess, server.OfTeam, server.OfCaller
		ofMachine                   = server.OfMachine
	)
	s.surveys = newKeptSurveys()
	route := func(path string, needs member.Access, scope server.Scope, h http.HandlerFunc) server.Route {
		return server.Route{Pattern: "POST " + path, Needs: needs, Scope: scope, Handler: h}
	}
	return []server.Route{
		route(pathSelf, members, ofProcess, answer(s.self)),
		route(pathInfo, owner, ofProcess, answer(s.info)),
		route(pathStop, owner, ofMachine, answer(s.stop)),
		route(pathSucceed, owner, ofMachine, answer(s.succeed)),
		route(pathProbe, owner, ofMachine, answer(s.probe)),
		route(pathBackup, owner, ofMachine, s.serveBackup),
		route(pathRestore, owner, ofMachine, s.serveRestore),
		route(pathCreateToken, owner, ofMachine, answer(s.createToken)),
		route(pathListTokens, owner, ofMachine, answer(s.listTokens)),
		route(pathRevokeToken, owner, ofMachine, answer(s.revokeToken)),
		{Pattern: "GET /metrics", Needs: members, Scope: ofCaller, Handler: http.HandlerFunc(s.serveMetrics)},

		route(pathCall, members, ofTeam, answer(s.call)),
		route(pathBundle, members, ofTeam, answer(s.bundle)),
		route(pathSettle, members, ofTeam, answer(s.settle)),
		route(pathAwait, members, ofTeam, answer(s.await)),
		route(pathSurvey, members, ofTeam, answer(s.survey)),
		route(pathPublish, members, ofTeam, answer(s.publish)),
		route(pathFollow, members, ofTeam, s.serveFollow),
		route(pathIdentify, members, ofTeam, answer(s.identify)),
		route(pathStatus, members, ofTeam, answer(s.status)),
		route(pathTickets, members, ofTeam, answer(s.tickets)),
		route(pathAlerts, members, ofTeam, answer(s.alerts)),
		route(pathWhy, members, ofTeam, answer(s.why)),
		route(pathStats, members, ofTeam, answer(s.stats)),
		route(pathLog, members, ofTeam, s.serveLog),
		route(pathForget, owner, ofTeam, answer(s.forgetTeam)),

		route(pathHook, owner, ofMachine, answer(s.hook)),
		route(pathWait, owner, ofMachine, answer(s.wait)),
		route(pathResolve, owner, ofMachine, answer(s.resolve)),
		route(pathRemote, owner, ofMachine, answer(s.remote)),
		route(pathLink, owner, ofMachine, answer(s.link)),
		route(pathRefresh, owner, ofMachine, answer(s.refresh)),
		route(pathOffer, owner, ofMachine, answer(s.offer)),
		route(pathWithdraw, owner, ofMachine, answer(s.withdraw)),
		route(pathListen, owner, ofMachine, answer(s.listen)),
		route(pathChannelPermit, owner, ofMachine, answer(s.relayPermit)),

		route(pathPeers, members, ofCaller, answer(s.peers)),
		route(pathSubmit, members, ofCaller, answer(s.submit)),
		route(pathTask, members, ofCaller, answer(s.task)),
		route(pathTasks, members, ofCaller, answer(s.tasks)),
		route(pathEvents, members, ofCaller, s.serveEvents),
		route(pathPermit, members, ofCaller, answer(s.permit)),
		route(pathCancel, members, ofCaller, answer(s.cancel)),
		route(pathForgetTask, members, ofCaller, answer(s.forgetTask)),
		{Pattern: "GET " + pathTunnel, Needs: members, Scope: ofTeam, Handler: http.HandlerFunc(s.serveTunnel)},
		route(pathOwe, owner, ofMachine, answer(s.owe)),
		route(pathDischarge, owner, ofMachine, answer(s.discharge)),
	}
}

// Switched reports whether a request is one that [Service.Teams] takes to its team,
// so that [server.Routes.Elsewhere] may leave it here.
func Switched(r *http.Request) bool {
	switch r.URL.Path {
	case pathCall, pathSettle, pathAwait, pathSurvey, pathPublish, pathFollow, pathIdentify:
		return true
	}
	return false
}
