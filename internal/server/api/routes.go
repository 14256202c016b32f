package api

import (
	"net/http"

	"huddle/internal/member"
	"huddle/internal/server"
)

// Routes returns the API's routes, each with who may call it and where it is
// answered. The guard sees to both.
func (s Service) Routes() []server.Route {
	const (
		owner, members              = member.Owner, member.Member
		ofProcess, ofTeam, ofCaller = server.OfProcess, server.OfTeam, server.OfCaller
	)
	route := func(path string, needs member.Standing, scope server.Scope, h http.HandlerFunc) server.Route {
		return server.Route{Pattern: "POST " + path, Needs: needs, Scope: scope, Handler: h}
	}
	return []server.Route{
		route(pathSelf, members, ofProcess, answer(s.self)),
		route(pathInfo, owner, ofProcess, answer(s.info)),
		route(pathStop, owner, ofProcess, answer(s.stop)),
		route(pathSucceed, owner, ofProcess, answer(s.succeed)),

		route(pathCall, members, ofTeam, answer(s.call)),
		route(pathSettle, members, ofTeam, answer(s.settle)),
		route(pathAwait, members, ofTeam, answer(s.await)),
		route(pathSurvey, members, ofTeam, answer(s.survey)),
		route(pathPublish, members, ofTeam, answer(s.publish)),
		route(pathFollow, members, ofTeam, s.serveFollow),
		route(pathIdentify, members, ofTeam, answer(s.identify)),
		route(pathStatus, members, ofTeam, answer(s.status)),
		route(pathTickets, members, ofTeam, answer(s.tickets)),
		route(pathLog, members, ofTeam, s.serveLog),
		route(pathForget, owner, ofTeam, answer(s.forgetTeam)),

		route(pathHook, owner, ofProcess, answer(s.hook)),
		route(pathWait, owner, ofProcess, answer(s.wait)),
		route(pathResolve, owner, ofProcess, answer(s.resolve)),
		route(pathRefresh, owner, ofProcess, answer(s.refresh)),
		route(pathOffer, owner, ofProcess, answer(s.offer)),
		route(pathWithdraw, owner, ofProcess, answer(s.withdraw)),
		route(pathListen, owner, ofProcess, answer(s.listen)),
		route(pathChannelPermit, owner, ofProcess, answer(s.relayPermit)),

		route(pathPeers, owner, ofCaller, answer(s.peers)),
		route(pathSubmit, owner, ofCaller, answer(s.submit)),
		route(pathTask, owner, ofCaller, answer(s.task)),
		route(pathTasks, owner, ofCaller, answer(s.tasks)),
		route(pathEvents, owner, ofCaller, s.serveEvents),
		route(pathPermit, owner, ofCaller, answer(s.permit)),
		route(pathCancel, owner, ofCaller, answer(s.cancel)),
		route(pathForgetTask, owner, ofCaller, answer(s.forgetTask)),
		route(pathOwe, owner, ofProcess, answer(s.owe)),
		route(pathDischarge, owner, ofProcess, answer(s.discharge)),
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
