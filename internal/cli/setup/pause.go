package setup

import (
	"context"
	"errors"
)

// Pause silences the checkout, or with whole set its repository.
func (s Setup) Pause(ctx context.Context, whole bool) error {
	path := s.Checkout.Root
	if whole {
		path = s.Checkout.CommonDir
	}
	if err := s.list().Pause(path); err != nil {
		return err
	}
	s.refresh(ctx)
	return nil
}

// Resume ends the pause of the checkout and of its repository. Other checkouts
// that were paused one by one stay so.
func (s Setup) Resume(ctx context.Context) error {
	if err := errors.Join(s.list().Resume(s.Checkout.Root), s.list().Resume(s.Checkout.CommonDir)); err != nil {
		return err
	}
	s.refresh(ctx)
	return nil
}
