//go:build !linux && !darwin

package scratch

import "errors"

func reflink(_, _ string) error { return errors.ErrUnsupported }
