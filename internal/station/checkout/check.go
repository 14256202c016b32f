package checkout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/repo"
)

// The oldest git that works. It is the first with rev-parse --path-format.
const minMajor, minMinor = 2, 31

// Check returns an error unless git is recent enough, and can read a checkout and its
// repository as the radar will.
func Check(ctx context.Context, c repo.Checkout) error {
	if err := CheckVersion(ctx); err != nil {
		return err
	}
	_, err := Git(ctx, c.Root, "rev-parse", "--git-dir")
	if err == nil {
		_, err = Git(ctx, c.CommonDir, "for-each-ref", "--count=1", "refs/heads/")
	}
	if err == nil {
		_, err = Git(ctx, c.Root, "ls-files", "--unmerged") // which reads the index
	}
	if err != nil {
		return fault.New(fault.Unavailable, "git cannot read this repository: %w", err)
	}
	return nil
}

// CheckVersion returns an error unless git can be run, and is recent enough.
func CheckVersion(ctx context.Context) error {
	out, err := Git(ctx, "", "version")
	if err != nil {
		return fault.New(fault.Unavailable, "cannot run git (%w): install it, or put it on PATH", err)
	}
	var major, minor int
	_, unknown := fmt.Sscanf(string(out), "git version %d.%d", &major, &minor)
	if unknown == nil && slices.Compare([]int{major, minor}, []int{minMajor, minMinor}) < 0 {
		return fault.New(fault.Unavailable, "this is %s, and Huddle needs %d.%d or later: upgrade git",
			strings.TrimSpace(string(out)), minMajor, minMinor)
	}
	return nil
}
