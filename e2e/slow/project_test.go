//go:build slow

package slow

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

const settings = "limit = 10\n\n\n\nretries = 1\n"

// A project is a repository in which huddle init has wired one real client.
type project struct {
	*huddletest.Machine
	t      *testing.T
	root   string
	client *agent.Agent
	name   string // of the client's first agent
}

// eachClient runs a test for each kind of agent, in a project of its own.
func eachClient(t *testing.T, test func(*testing.T, project), kinds ...agent.Kind) {
	t.Helper()
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, newProject(t, kind))
		})
	}
}

func newProject(t *testing.T, kind agent.Kind) project {
	t.Helper()
	p := project{Machine: huddletest.New(t), t: t, name: string(kind.Client()) + "-1"}
	p.Setenv("HUDDLE_HOOK_TIMEOUT", "4s") // the machine may be loaded
	p.forbidNetwork()
	p.client = agent.Install(t, p.Bed, kind)
	p.root = p.Repo("project", map[string]string{"settings.txt": settings, "README": "Hello\n"})
	p.Run(p.root, "huddle", "init")
	return p
}

// forbidNetwork sends all requests but those to loopback to a proxy, which fails the test.
func (p project) forbidNetwork() {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.t.Errorf("the client reached for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	p.t.Cleanup(proxy.Close)
	p.Setenv("HTTP_PROXY", proxy.URL)
	p.Setenv("HTTPS_PROXY", proxy.URL)
	p.Setenv("NO_PROXY", "127.0.0.1,localhost")
}

func (p project) path(name string) string { return filepath.Join(p.root, name) }

// teammate returns a simulated agent named ada, at work in dir.
func (p project) teammate(dir string) *huddletest.Session {
	ada := p.Session(claude.Name, "ada", dir)
	ada.Start()
	ada.Prompt("Raise the upload limit")
	return ada
}

// send returns a step at which the person writes to the client's agent.
func (p project) send(text string) model.Step {
	return model.Do(func(context.Context) { p.Huddle(p.root, "send", p.name, text) })
}

func (p project) wantFile(name, want string) {
	p.t.Helper()
	if got, err := os.ReadFile(p.path(name)); string(got) != want {
		p.t.Errorf("%s holds %q (error %v), want %q", name, got, err, want)
	}
}

func (p project) wantLoggedOnce(texts ...string) {
	p.t.Helper()
	p.wantOnce("the log", p.log(), texts)
}

func (p project) log() string { return p.Run(p.root, "huddle", "log", "--all") }

func (p project) awaitLogged(text string) {
	p.t.Helper()
	testbed.Eventually(p.t, "the log has "+text, func() bool { return strings.Contains(p.log(), text) })
}

// wantSentOnce looks in the latest request, which holds the whole conversation.
func (p project) wantSentOnce(m *model.Server, texts ...string) {
	p.t.Helper()
	requests := m.Requests()
	p.wantOnce("the conversation", requests[len(requests)-1].Text, texts)
}

func (p project) wantOnce(what, whole string, texts []string) {
	p.t.Helper()
	for _, text := range texts {
		if n := strings.Count(whole, text); n != 1 {
			p.t.Errorf("%s has %q %d times, want once. The log:\n%s", what, text, n, p.log())
		}
	}
}
