package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/memory"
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
window.painted = shown(() => document.querySelectorAll('.agents tbody tr').length >= %d);`

// A tab is a page that is open on the dashboard.
type tab struct {
	ctx     context.Context
	close   func()
	painted float64 // milliseconds from following the link until every agent was on screen
}

func (b *bench) open(ctx context.Context) (tab, error) {
	link, err := b.link(ctx)
	if err != nil {
		return tab{}, err
	}
	var t tab
	t.ctx, t.close = chromedp.NewContext(b.browser, chromedp.WithNewWindow(true))
	if err := chromedp.Do(t.ctx, chromedp.EmulateViewport(1360, 860)); err != nil {
		return tab{}, err
	}
	script := page.AddScriptToEvaluateOnNewDocumentParams{Source: fmt.Sprintf(probe, agents)}
	if _, err := chromedp.Call(t.ctx, page.AddScriptToEvaluateOnNewDocument, script); err != nil {
		return tab{}, err
	}
	if err := chromedp.Do(t.ctx, chromedp.Navigate(link)); err != nil {
		return tab{}, err
	}
	t.painted, err = t.number("painted")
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
		t     tab
		times []float64
	)
	for i := range loads {
		if t, err = b.open(ctx); err != nil {
			return err
		}
		if times = append(times, t.painted); i < loads-1 {
			t.close()
		}
	}
	defer t.close()
	fmt.Printf("link to every agent on screen   first %4.0f ms   %s\n", times[0], spread(times))
	stop := b.hum(ctx)
	return errors.Join(b.eventToScreen(ctx, t), b.memory(t), stop())
}

func spread(times []float64) string {
	sorted := slices.Sorted(slices.Values(times))
	return fmt.Sprintf("median %4.0f ms   worst %4.0f ms", sorted[len(sorted)/2], sorted[len(sorted)-1])
}

// eventToScreen times a call from its start until the page shows it.
func (b *bench) eventToScreen(ctx context.Context, t tab) error {
	const samples = 40
	var times []float64
	for i := range samples {
		time.Sleep(rand.N(200 * time.Millisecond)) // so that it does not keep step with the frames
		text := fmt.Sprintf("probe%dz", i)
		origin, err := t.number(fmt.Sprintf(
			`(window.seen = shown(() => document.querySelector('[aria-label=Latest]').textContent.includes(%q)), Date.now() - performance.now())`, text))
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
		time.Sleep(b.watch / readings)
		_, collected := chromedp.Call(t.ctx, heapprofiler.CollectGarbage, cdp.Empty{})
		heap, measured := chromedp.Call(t.ctx, runtime.GetHeapUsage, cdp.Empty{})
		document, counted := chromedp.Call(t.ctx, memory.GetDOMCounters, cdp.Empty{})
		if err := errors.Join(collected, measured, counted); err != nil {
			return err
		}
		hub, _ := rig.Memory(b.hub.Cmd.Process.Pid)
		fmt.Printf("after %-7v page's heap %5.1f MB   %5d nodes   hub %4.0f MB\n", b.watch/readings*time.Duration(i+1), heap.UsedSize/1e6, document.Nodes, hub)
	}
	return nil
}
