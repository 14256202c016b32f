package hub

import (
	"context"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/team"
)

// Teams is what can be asked of a team wherever it is kept. A [Hub] has these methods,
// and so has whatever stands for one in another process.
type Teams interface {
	Call(ctx context.Context, teamName string, c team.Call) (team.Reply, error)
	Settle(ctx context.Context, teamName string, r team.Receipt, carried bool) error
	AwaitWake(ctx context.Context, teamName string, who team.Who) (bool, error)
	Survey(ctx context.Context, teamName string, s team.Survey) ([]team.Awaited, error)
	Publish(ctx context.Context, teamName string, u worksync.Update) ([]conflict.ID, error)
	Follow(ctx context.Context, teamName string, s worksync.Subscription, send func(worksync.News) error) error
	Identify(ctx context.Context, teamName string, who team.Who) (team.Who, error)
	Status(ctx context.Context, teamName string) (Status, error)
}
