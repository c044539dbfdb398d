//go:build browser

package browser

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/programs"
)

const patience = 30 * time.Second

// program is the built tmpolicy, and chromium the context of the one browser.
var (
	program  string
	chromium context.Context
)

func TestMain(m *testing.M) {
	programs.Main(func(bin string) error { return setUpAndRun(m, bin) })
}

func setUpAndRun(m *testing.M, bin string) error {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return err
	}
	program = filepath.Join(bin, "tmpolicy")
	if err := programs.Build(bin, "./cmd/tmpolicy"); err != nil {
		return err
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-sync", true),
	)...)
	defer release()
	var quit context.CancelFunc
	chromium, quit = chromedp.NewContext(allocator)
	defer quit()
	if err := chromedp.Do(chromium); err != nil {
		return err
	}
	m.Run()
	return nil
}

// start runs tmpolicy until the test ends, and returns the first line that it prints with some text in it.
func (w *world) start(text string, args ...string) string {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.policy, append(os.Environ(), "TMPOLICY_HOME="+string(w.home), "TMPOLICY_POLICY="+w.policy)
	output, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var seen []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if seen = append(seen, lines.Text()); strings.Contains(lines.Text(), text) {
			return lines.Text()
		}
	}
	w.t.Fatalf("tmpolicy %s ended: %q", args, seen)
	return ""
}

// page is a tab.
type page struct {
	t   *testing.T
	ctx context.Context
	// complaints returns what the browser has logged: exceptions, and breaches of the content policy.
	complaints func() []string
}

func open(t *testing.T, url string) page {
	ctx, closeTab := chromedp.NewContext(chromium)
	t.Cleanup(closeTab)
	var mu sync.Mutex
	var logged []string
	p := page{t, ctx, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return logged
	}}
	p.do(chromedp.EmulateViewport(1440, 872, chromedp.EmulateScale(1.5)))
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil {
				mu.Lock()
				logged = append(logged, message.Text)
				mu.Unlock()
			}
		}
	}()
	p.prefer("light")
	p.do(chromedp.Navigate(url))
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func (p page) press(keys ...string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// filter takes back the slash: chromedp types a key's character even when the page has used the key.
func (p page) filter(text string) {
	p.t.Helper()
	p.press("/", kb.Backspace, text)
}

func (p page) prefer(scheme string) {
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.t, err)
}

// await waits for an expression to have a value.
func (p page) await(expression, want string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && got == want {
			return
		}
		if time.Now().After(deadline) {
			p.save("failure")
			p.t.Fatalf("%s\ngot  %q (%v)\nwant %q\nconsole: %q", expression, got, err, want, p.complaints())
		}
	}
}

// shows waits for the elements that a selector finds to hold these texts.
func (p page) shows(selector string, texts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`, selector), strings.Join(texts, "|"))
}

func (p page) hasNoComplaints() {
	p.t.Helper()
	if logged := p.complaints(); logged != nil {
		p.t.Errorf("the browser logged %q", logged)
	}
}

func (p page) save(name string) {
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		require.NoError(p.t, err)
		require.NoError(p.t, os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644))
	}
}
