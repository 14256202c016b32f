package cursor

import (
	"testing"
)

func TestNativePath(t *testing.T) {
	for _, tt := range []struct{ path, goos, want string }{
		{"/c:/Users/ana/app", "windows", "C:/Users/ana/app"},
		{`D:\work\app`, "windows", `D:\work\app`},
		{"src/a.go", "windows", "src/a.go"},
		{"/c:/odd", "linux", "/c:/odd"},
	} {
		if got := nativePath(tt.path, tt.goos); got != tt.want {
			t.Errorf("%q on %s is %q, want %q", tt.path, tt.goos, got, tt.want)
		}
	}
}
