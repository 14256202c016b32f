package browser

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"huddle/internal/testbed"
)

// A Browser is one Chromium, which is started for its first page. Tests may share it, since each page has
// storage of its own. The zero value is ready to use, and it is safe for concurrent use.
type Browser struct {
	Trusted []*x509.Certificate // as for [Start]

	once sync.Once
	ctx  context.Context
	err  error // why it did not start
	dir  string
	stop func()
}

func (b *Browser) start() {
	if b.dir, b.err = os.MkdirTemp("", "browser"); b.err == nil {
		b.ctx, b.stop, b.err = Start(context.Background(), b.dir, b.Trusted...)
	}
}

// Close ends the browser, if it has been started, and removes its files. No page may be open.
func (b *Browser) Close() {
	if b.stop != nil {
		b.stop()
	}
	_ = os.RemoveAll(b.dir) // what is left is in the temporary folder
}

// A Page is one tab. Its methods fail the test if they fail. So does an exception that
// the page does not catch, and a breach of its content policy.
type Page struct {
	tb  testing.TB
	ctx context.Context

	// Close closes the tab, which the end of the test does too.
	Close func()
}

// Open opens a URL as a new person's browser would, with storage of its own.
func (b *Browser) Open(tb testing.TB, url string) *Page {
	tb.Helper()
	b.once.Do(b.start)
	if b.err != nil {
		tb.Fatalf("start the browser: %v", b.err)
	}
	return open(b.ctx, tb, url, chromedp.WithNewBrowserContext())
}

// OpenTab opens a URL in another tab, which shares this page's storage and is closed with it.
func (p *Page) OpenTab(url string) *Page {
	p.tb.Helper()
	return open(p.ctx, p.tb, url)
}

func open(parent context.Context, tb testing.TB, url string, options ...chromedp.ContextOption) *Page {
	tb.Helper()
	ctx, cancel := chromedp.NewContext(parent, append(options, chromedp.WithNewWindow(true))...)
	messages := chromedp.Console(ctx)
	var reader sync.WaitGroup
	reader.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if text := m.String(); m.IsException() || strings.Contains(text, "Content Security Policy") {
				tb.Errorf("the page reports: %s", text)
			}
		}
	})
	p := &Page{tb, ctx, sync.OnceFunc(func() { cancel(); reader.Wait() })}
	tb.Cleanup(p.Close)
	p.Resize(1360, 860)
	p.Do(chromedp.Navigate(url))
	return p
}

// Do runs actions in the tab.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	run(p, chromedp.Steps(actions...))
}

func run[T any](p *Page, action chromedp.Action[T]) T {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testbed.Timeout)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.tb.Fatalf("in the browser: %v", err)
	}
	return value
}

// Go loads a URL afresh, even if only its fragment is new.
func (p *Page) Go(url string) {
	p.tb.Helper()
	p.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// Eval returns the value of an expression, once that has settled. Each %s in it stands
// for the next of the texts, as a string.
func Eval[T any](p *Page, expression string, texts ...string) T {
	p.tb.Helper()
	return run(p, chromedp.Evaluate[T](fill(expression, texts), chromedp.EvalAwaitPromise))
}

func fill(expression string, texts []string) string {
	if len(texts) == 0 {
		return expression
	}
	literals := make([]any, len(texts))
	for i, text := range texts {
		literals[i], _ = json.Marshal(text) // any string can be
	}
	return fmt.Sprintf(expression, literals...)
}

// Await waits until an expression, as for [Eval], is truthy.
func (p *Page) Await(expression string, texts ...string) {
	p.tb.Helper()
	deadline := time.Now().Add(testbed.Timeout)
	for !Eval[bool](p, "!!("+expression+")", texts...) {
		if p.tb.Failed() || time.Now().After(deadline) {
			p.tb.Fatalf("gave up waiting until %s; the page reads:\n%s", fill(expression, texts), p.Text())
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// matching is the first element that a selector finds with a text in it.
const matching = `[...document.querySelectorAll(%s)].find((el) => el.textContent.includes(%s))`

// See waits until an element that a selector finds has a text in it.
func (p *Page) See(selector, text string) {
	p.tb.Helper()
	p.Await(matching, selector, text)
}

// Count waits until a selector finds exactly n elements.
func (p *Page) Count(selector string, n int) {
	p.tb.Helper()
	p.Await("document.querySelectorAll(%s).length === "+strconv.Itoa(n), selector)
}

// Miss waits until no element that a selector finds has a text in it.
func (p *Page) Miss(selector, text string) {
	p.tb.Helper()
	p.Await("!"+matching, selector, text)
}

// ready is true once no button is waiting for the person to have seen it.
const ready = `!document.querySelector('[data-waiting]')`

// Settle waits until the page's buttons take presses, as a person who reads them does.
func (p *Page) Settle() {
	p.tb.Helper()
	p.Await(ready)
}

// Click waits for an element as [Page.See] does, and until it takes presses, and clicks it.
func (p *Page) Click(selector, text string) {
	p.tb.Helper()
	const click = "?.dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true})) !== undefined"
	const busy = "el?.matches('[data-waiting], [aria-disabled=true]')"
	p.Await("((el) => !"+busy+" && el"+click+")("+matching+")", selector, text)
}

// A Point is a place in the window.
type Point struct{ X, Y float64 }

// Locate waits for an element as [Page.See] does, and until the page has settled, and
// returns its centre.
func (p *Page) Locate(selector, text string) Point {
	p.tb.Helper()
	p.Await(matching+" && "+ready, selector, text)
	const centre = "((r) => ({X: r.x + r.width / 2, Y: r.y + r.height / 2}))"
	return Eval[Point](p, centre+"("+matching+".getBoundingClientRect())", selector, text)
}

// ClickAt presses and releases the mouse's button. The count is 2 for the second click of a
// double click. The events carry the given time, however long they take to arrive.
func (p *Page) ClickAt(at Point, count int64, when time.Time) {
	p.tb.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		e := input.DispatchMouseEventParams{
			X: at.X, Y: at.Y, Button: "left", ClickCount: count, Timestamp: timestamp(when),
		}
		for _, e.Type = range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
			if _, err := chromedp.Call(ctx, input.DispatchMouseEvent, e); err != nil {
				return err
			}
		}
		return nil
	}))
}

func timestamp(t time.Time) input.TimeSinceEpoch { return input.TimeSinceEpoch(t.UnixMicro()) / 1e6 }

// Type waits for a field, moves to it, lets the page settle, and presses keys as [Page.Press] does.
func (p *Page) Type(selector, keys string) {
	p.tb.Helper()
	p.Await("(document.querySelector(%s)?.focus(), document.activeElement.matches(%s))", selector, selector)
	p.Settle()
	p.Press(keys)
}

// Press presses keys wherever the focus is. Enter is "\r", and Escape "\x1b". The events all
// carry one time, so that the page takes them for a burst however long they take to arrive.
func (p *Page) Press(keys string) {
	p.tb.Helper()
	now := timestamp(time.Now())
	for _, key := range keys {
		down, up := keyEvents(key)
		down.Timestamp, up.Timestamp = now, now
		p.sendKeys(down, up)
	}
}

// Repeat sends one of the presses that a keyboard makes while a key is held.
func (p *Page) Repeat(key rune) {
	p.tb.Helper()
	down, _ := keyEvents(key)
	down.AutoRepeat = new(true)
	p.sendKeys(down)
}

// keyEvents puts the character in the press, as a keyboard does, so that a page can prevent it.
func keyEvents(key rune) (down, up input.DispatchKeyEventParams) {
	events := kb.Encode(key)
	down, up = *events[0], *events[len(events)-1]
	down.Text = events[1].Text
	return down, up
}

func (p *Page) sendKeys(events ...input.DispatchKeyEventParams) {
	p.tb.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, e := range events {
			if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, e); err != nil {
				return err
			}
		}
		return nil
	}))
}

// Text returns all that can be read on the page.
func (p *Page) Text() string {
	p.tb.Helper()
	return Eval[string](p, "document.body.innerText")
}

// Resize sets the size of the window.
func (p *Page) Resize(width, height int64) {
	p.tb.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// Prefer sets the system's theme: "light" or "dark".
func (p *Page) Prefer(theme string) {
	p.tb.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	}))
}

// Screenshot saves what the window shows as a PNG.
func (p *Page) Screenshot(path string) {
	p.tb.Helper()
	if err := os.WriteFile(path, run(p, chromedp.CaptureScreenshot()), 0o600); err != nil {
		p.tb.Fatal(err)
	}
}
