package version

import "testing"

func TestSupersedes(t *testing.T) {
	const earlier, later = "v0.0.0-20270101090000-aaaaaaaaaaaa", "v0.0.0-20270102090000-000000000000"
	for _, tt := range []struct {
		name       string
		b, running Build
		want       bool
	}{
		{"the same file", Build{"v1.2.0", "/a", 1, 9}, Build{"v1.2.0", "/a", 1, 9}, false},
		{"a later version elsewhere", Build{"v1.10.0", "/b", 1, 9}, Build{"v1.9.0", "/a", 2, 9}, true},
		{"a later commit", Build{later, "/b", 1, 9}, Build{earlier + "+dirty", "/a", 2, 9}, true},
		{"an earlier version in its place", Build{"v1.1.0", "/a", 2, 9}, Build{"v1.2.0", "/a", 1, 9}, false},
		{"a rebuild in its place", Build{later + "+dirty", "/a", 2, 9}, Build{later, "/a", 1, 9}, true},
		{"a copy elsewhere", Build{"v1.2.0", "/b", 2, 9}, Build{"v1.2.0", "/a", 1, 9}, false},
		{"no version, in its place", Build{"dev", "/a", 1, 8}, Build{"v1.2.0", "/a", 1, 9}, true},
		{"a first version, elsewhere", Build{"v1.2.0", "/b", 2, 9}, Build{"dev", "/a", 1, 9}, true},
		{"a later version, since downgraded", Build{"v1.2.0", "/a", 2, 9}, Build{"v1.1.0", "/a", 2, 9}, false},
		{"a later version, since deleted", Build{"v1.2.0", "/b", 0, 0}, Build{"v1.1.0", "/a", 1, 9}, false},
		{"a deleted file", Build{"dev", "/a", 0, 0}, Build{"dev", "/a", 1, 9}, false},
	} {
		if got := tt.b.Supersedes(tt.running); got != tt.want {
			t.Errorf("%s: Supersedes = %t, want %t", tt.name, got, tt.want)
		}
	}
}
