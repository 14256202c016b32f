// Package version says which build of Huddle this is.
package version

import "runtime/debug"

// Release is the version of this source, and the first heading of CHANGELOG.md.
const Release = "0.2.0"

// String returns the release as a semantic version. If the Go toolchain stamped a commit on the binary,
// that follows as build metadata, as in "v0.2.0+1a2b3c4".
func String() string {
	const shortHash = 7
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" && len(setting.Value) >= shortHash {
				return "v" + Release + "+" + setting.Value[:shortHash]
			}
		}
	}
	return "v" + Release
}
