package cli

import (
	"io"
	"log/slog"

	"huddle/internal/mask"
)

// newLogger returns a logger that masks credentials, since an error or a command's output
// may repeat one.
func newLogger(w io.Writer, level slog.Level) *slog.Logger {
	masked := func(_ []string, a slog.Attr) slog.Attr {
		if text := a.Value.String(); mask.SecretText(text) {
			return slog.String(a.Key, mask.Secrets(text))
		}
		return a
	}
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: masked}))
}
