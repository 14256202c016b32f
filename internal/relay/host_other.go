//go:build !linux

package relay

import (
	"context"
	"log/slog"

	"huddle/internal/config"
)

// Host does nothing: on this system, each hook runs in its own process.
func Host(context.Context, config.Home, *slog.Logger) {}
