// Package team holds the nouns of Huddle and every rule about them. It does no
// I/O, starts no goroutine and is handed the time.
//
// A [Team] changes only by applying events. [Team.Do] decides which events a call
// gives rise to, applies them and returns them to be stored; [Team.Apply] on the
// same events rebuilds the same state without consulting any rule. Alerts are
// events too, so changing a rule never rewrites the past. Leases and the exact
// time of an agent's last call are the only state that is not stored.
//
// A Team is not safe for concurrent use, even by readers.
//
// # Files
//
// Read team.go, call.go, event.go and alert.go first. A name that ends in * is a
// family of files. A rule's file holds both its decision and its alert's wording.
//
//   - The machine: team.go decides a call, which call.go defines and clean.go checks;
//     event.go applies events; snapshot.go saves the state; expiry.go ages it; top.go
//     keeps the best few of a search.
//   - Agents and their work: agent.go, identify.go, intent.go, claim.go for touches and
//     domains, and history.go for finished work.
//   - Alerts: alert.go queues them, deliver.go leases them to replies, and wording.go
//     quotes others' words safely.
//   - Overlaps: overlap.go.
//   - Duplicates: resemblance.go scores, duplicate.go tells, and unmerged.go says which
//     finished work counts.
//   - Notes: note.go keeps them, context.go hands them over, and plea.go makes tickets
//     of calls for help.
//   - Messages and tickets: message.go, ticket*.go, and outcome.go for a peer's reply.
//   - Conflicts: survey.go takes in a station's report, with place.go to name its
//     checkouts and crossing.go for two clones; conflict*.go keeps and words them;
//     stake.go says who is told; hold.go refuses an edit; landing.go follows work that
//     was yielded to; stale.go warns of old reads; excerpt.go quotes lines.
//   - Members: member*.go for names, rights and limits, opening.go for what a first
//     member may not read, and post.go for calls that a station may send twice.
//   - Answers: question.go parses and query.go answers; status.go and merges.go sum up;
//     describe*.go words the log; view*.go serves the dashboard.
//   - Whether alerts help: reason*.go explains one, verdict*.go judges it, and stats.go
//     counts.
//   - The model: advice*.go is all that it may read and do; near_miss.go finds what the
//     rules nearly said.
package team
