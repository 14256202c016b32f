package radar

import "context"

// Unmonitored returns a Radar that learns of changes only through its methods.
func Unmonitored(ctx context.Context, commonDir string) (*Radar, error) {
	return newRadar(ctx, commonDir, Options{})
}
