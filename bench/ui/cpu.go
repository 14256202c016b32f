package main

import (
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	"huddle/bench/rig"
)

// A cost is the seconds of CPU that were used in so many seconds.
type cost struct{ hub, browser, elapsed float64 }

// costOf runs f. It misses the browser's processes that end meanwhile.
func (b *bench) costOf(f func() error) (c cost, err error) {
	before, err := chromedp.CallBrowser(b.browser, systeminfo.GetProcessInfo, cdp.Empty{})
	if err != nil {
		return c, err
	}
	hub, start := rig.CPU(b.hub.Cmd.Process.Pid, false), time.Now()
	if err := f(); err != nil {
		return c, err
	}
	c.hub, c.elapsed = rig.CPU(b.hub.Cmd.Process.Pid, false)-hub, time.Since(start).Seconds()
	after, err := chromedp.CallBrowser(b.browser, systeminfo.GetProcessInfo, cdp.Empty{})
	used := make(map[int64]float64)
	for _, p := range before.ProcessInfo {
		used[p.ID] = p.CPUTime
	}
	for _, p := range after.ProcessInfo {
		c.browser += p.CPUTime - used[p.ID]
	}
	return c, err
}

// share returns seconds of CPU as a percentage of one core.
func (c cost) share(seconds float64) float64 { return 100 * seconds / c.elapsed }
