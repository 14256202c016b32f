package atomicfile

import (
	"errors"
	"io/fs"
	"testing"
	"testing/synctest"
	"time"
)

// The rename stands in for that of Windows, which fails while a reader has the file open.
func TestARenameWaitsForAReader(t *testing.T) {
	errOpen := errors.New("the file is open")
	tests := []struct {
		name    string
		openFor time.Duration
		then    error
		want    error
	}{
		{name: "brief reader", openFor: time.Second},
		{name: "reader that stays", openFor: time.Hour, want: errOpen},
		{name: "other failure", openFor: time.Second, then: fs.ErrNotExist, want: fs.ErrNotExist},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				closed := time.Now().Add(tt.openFor)
				rename := func() error {
					if time.Now().Before(closed) {
						return errOpen
					}
					return tt.then
				}
				err := retry(rename, func(err error) bool { return errors.Is(err, errOpen) })
				if !errors.Is(err, tt.want) {
					t.Errorf("got %v, want %v", err, tt.want)
				}
			})
		})
	}
}
