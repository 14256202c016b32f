// Package browser drives a headless Chromium, for tests and benchmarks of the pages
// that Huddle serves.
package browser

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"
)

// Start starts the Chromium on PATH with a new profile in dir, and with nothing of this
// process's environment. Each [chromedp.NewContext] of the context that it returns is a
// tab. It accepts the trusted certificates, whoever signed them. The caller calls stop, and then removes dir.
func Start(ctx context.Context, dir string, trusted ...*x509.Certificate) (_ context.Context, stop func(), _ error) {
	program, err := find()
	if err != nil {
		return nil, nil, err
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program),
		chromedp.UserDataDir(filepath.Join(dir, "profile")),
		chromedp.NoInheritEnv,
		chromedp.Env("HOME="+dir, "PATH=/usr/bin:/bin", "TZ=UTC"), // Debian's chromium is a shell script
		chromedp.Headless,
		chromedp.DisableGPU,
		chromedp.NoFirstRun,
		chromedp.NoDefaultBrowserCheck,
		chromedp.Flag("password-store", "basic"),
		chromedp.Flag("use-mock-keychain", true),
		chromedp.Flag("disable-dev-shm-usage", true),
		chromedp.Flag("disable-lcd-text", true), // whose coloured fringes spoil a screenshot
		// It has no business on any network.
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	}
	if len(trusted) > 0 {
		options = append(options, chromedp.Flag("ignore-certificate-errors-spki-list", keyHashes(trusted)))
	}
	if os.Geteuid() == 0 { // as root, it will not start otherwise
		options = append(options, chromedp.NoSandbox)
	}
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	ctx, cancel := chromedp.NewContext(ctx)
	stop = func() {
		_ = chromedp.Cancel(ctx) // asks it to close; if it does not, it is killed
		cancel()
		release()
	}
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, nil, err
	}
	return ctx, stop, nil
}

// keyHashes lists the hashes of some certificates' public keys, as Chromium takes them.
func keyHashes(certificates []*x509.Certificate) string {
	var hashes []string
	for _, c := range certificates {
		sum := sha256.Sum256(c.RawSubjectPublicKeyInfo)
		hashes = append(hashes, base64.StdEncoding.EncodeToString(sum[:]))
	}
	return strings.Join(hashes, ",")
}

func find() (string, error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no chromium is on PATH: install it, as with apt-get install chromium")
}
