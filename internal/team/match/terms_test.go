package match

import (
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"parseHTTPDate_v2":         "parse HTTP Date v 2",
		"src/rate-limit.go":        "src rate limit go",
		"MAX_RETRY_COUNT":          "MAX RETRY COUNT",
		"the APIs, userIDs and It": "the APIs user IDs and It",
		"isHTTPAsync As":           "is HTTP Async As",
		"Größe ändern":             "Größe ändern",
		"修复登录 bug":                 "修复 复登 登录 bug",
		"?!":                       "",
	} {
		if got := strings.Join(slices.Collect(Words(text)), " "); got != want {
			t.Errorf("Words(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTermsIgnoreForm(t *testing.T) {
	var a Analyzer
	for _, pair := range [][2]string{
		{"retrying the uploads", "upload retries"},
		{"maxRetryCount", "max_retry_count"},
		{"Fix the RateLimiter", "rate limiting"},
		{"signed URLs for the APIs", "API url signing"},
	} {
		if x, y := a.Terms(pair[0]), a.Terms(pair[1]); len(x) == 0 || !slices.Equal(x, y) {
			t.Errorf("%q has terms %v, but %q has %v", pair[0], x, pair[1], y)
		}
	}
	if terms := a.Terms("I will now fix the bug in this file"); len(terms) > 0 {
		t.Errorf("words that fit any work gave %d terms", len(terms))
	}
}
