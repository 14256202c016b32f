package version

import (
	"os"
	"regexp"
	"testing"

	"golang.org/x/mod/semver"
)

func TestVersionHeadsTheChangelog(t *testing.T) {
	changelog, err := os.ReadFile("../../CHANGELOG.md")
	if err != nil {
		t.Fatal(err)
	}
	heading := regexp.MustCompile(`(?m)^## (\S+)`).FindSubmatch(changelog)
	if got := semver.Canonical(String()); heading == nil || got != "v"+string(heading[1]) {
		t.Errorf("the version is %q, and the changelog's first heading is %q", got, heading)
	}
}
