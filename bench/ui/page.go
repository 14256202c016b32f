package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/memory"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"huddle/bench/rig"
)

// probe gives a page shown(), which says when the frame that follows a change has been
// painted, in milliseconds since the page was asked for.
const probe = `
window.shown = (test) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!test()) return;
    observer.disconnect();
    // The page changes the document within a frame, so the next task follows its paint.
    setTimeout(() => resolve(performance.now()));
  });
  observer.observe(document, { childList: true, subtree: true, characterData: true });
});
window.painted = shown(() => document.querySelector('.agents tbody tr'));`

// A tab is a page that is open on the dashboard.
type tab struct {
	ctx     context.Context
	close   func()
	painted float64 // milliseconds from following the link until the agents were on screen
	cost    cost    // of that
}

// open opens a window, gives it time to settle, and follows a new link in it.
func (b *bench) open(ctx context.Context, settle time.Duration) (tab, error) {
	link, err := b.link(ctx)
	if err != nil {
		return tab{}, err
	}
	var t tab
	t.ctx, t.close = chromedp.NewContext(b.browser, chromedp.WithNewWindow(true))
	if err := chromedp.Do(t.ctx, chromedp.EmulateViewport(1360, 860)); err != nil {
		return tab{}, err
	}
	script := page.AddScriptToEvaluateOnNewDocumentParams{Source: probe}
	if _, err := chromedp.Call(t.ctx, page.AddScriptToEvaluateOnNewDocument, script); err != nil {
		return tab{}, err
	}
	// The driver has each request and each change of the document reported, as open
	// developer tools would, and that costs more than the page does.
	for _, disable := range []cdp.Command[cdp.Empty, cdp.Empty]{network.Disable, css.Disable, dom.Disable} {
		if _, err := chromedp.Call(t.ctx, disable, cdp.Empty{}); err != nil {
			return tab{}, err
		}
	}
	time.Sleep(settle)
	t.cost, err = b.costOf(func() (err error) {
		if _, err = chromedp.Call(t.ctx, page.Navigate, page.NavigateParams{URL: link}); err == nil {
			t.painted, err = t.number("painted")
		}
		return err
	})
	return t, err
}

func (t tab) number(expression string) (float64, error) {
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[float64](expression, chromedp.EvalAwaitPromise))
}

func (b *bench) watchOnePage(ctx context.Context) (err error) {
	const loads = 5
	var (
		t                   tab
		times, hub, browser []float64
	)
	for i := range loads {
		if t, err = b.open(ctx, time.Second); err != nil {
			return err
		}
		hub, browser = append(hub, t.cost.hub*1000), append(browser, t.cost.browser*1000)
		times = append(times, t.painted)
		if i < loads-1 {
			t.close()
		}
	}
	defer t.close()
	fmt.Printf("link to the agents on screen    first %4.0f ms   %s   CPU: hub %.0f ms, browser %.0f ms\n", times[0],
		spread(times), median(hub), median(browser))
	stop := b.hum(ctx)
	return errors.Join(b.eventToScreen(ctx, t), b.memory(t), stop())
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func spread(times []float64) string {
	return fmt.Sprintf("median %4.0f ms   worst %4.0f ms", median(times), slices.Max(times))
}

// eventToScreen times a call from its start until the page shows it.
func (b *bench) eventToScreen(ctx context.Context, t tab) error {
	const samples = 40
	var times []float64
	for i := range samples {
		time.Sleep(rand.N(200 * time.Millisecond)) // so that it does not keep step with the frames
		text := fmt.Sprintf("probe%dz", i)
		origin, err := t.number(fmt.Sprintf(
			`(window.seen = shown(() => document.querySelector('[aria-label=Latest]').textContent.includes(%q)), `+
				`Date.now() - performance.now())`,
			text,
		))
		start := time.Now()
		if err == nil {
			err = b.call(ctx, i, "share_context", fmt.Sprintf(`{"content":%q}`, text))
		}
		if err != nil {
			return err
		}
		seen, err := t.number("seen")
		if err != nil {
			return err
		}
		times = append(times, origin+seen-float64(start.UnixMicro())/1000)
	}
	fmt.Printf("call to screen, amid 100 calls/s                %s\n", spread(times))
	return nil
}

func (b *bench) memory(t tab) error {
	const readings = 4
	for i := range readings {
		c, costed := b.costOf(func() error { time.Sleep(b.watch / readings); return nil })
		_, collected := chromedp.Call(t.ctx, heapprofiler.CollectGarbage, cdp.Empty{})
		heap, measured := chromedp.Call(t.ctx, runtime.GetHeapUsage, cdp.Empty{})
		document, counted := chromedp.Call(t.ctx, memory.GetDOMCounters, cdp.Empty{})
		if err := errors.Join(costed, collected, measured, counted); err != nil {
			return err
		}
		hub, _ := rig.Memory(b.hub.Cmd.Process.Pid)
		fmt.Printf(
			"after %-7v page's heap %5.1f MB   %5d nodes   hub %4.0f MB   CPU: hub %4.1f%%, browser %4.1f%% "+
				"of a core\n",
			b.watch/readings*time.Duration(
				i+1,
			),
			heap.UsedSize/1e6,
			document.Nodes,
			hub,
			c.share(c.hub),
			c.share(c.browser),
		)
	}
	return nil
}
