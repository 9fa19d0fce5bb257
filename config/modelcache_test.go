package config_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestARunsModelIsKeptWithoutItsSecrets(t *testing.T) {
	open := newAgent(t, "", nil).Config().OpenModel
	for given, want := range map[string]string{
		`"apiKeyEnv":"K"`:                    `,"apiKeyEnv":"K"`,
		`"baseUrl":"http://h/v1"`:            `,"baseUrl":"http://h/v1"`,
		`"proxy":"none"`:                     `,"proxy":"none"`,
		`"api\u004bey":"SECRET"`:             "",
		`"headers":{"A":"SECRET"}`:           "",
		`"body":{"key":"SECRET"}`:            "",
		`"baseUrl":"http://a:SECRET@h/v1"`:   `,"baseUrl":"http://h/v1"`,
		`"baseUrl":"http://h/v1?key=SECRET"`: `,"baseUrl":"http://h/v1"`,
		`"proxy":"socks5://a:SECRET@h:1080"`: `,"proxy":"socks5://h:1080"`,
	} {
		const start = `{"provider":"openai","name":"a"`
		_, public, hadSecrets, err := open(wire.JSON(start + "," + given + "}"))
		if err != nil || string(public) != start+want+"}" || hadSecrets != (want != ","+given) {
			t.Errorf("%s gives %s, %v, %v", given, public, hadSecrets, err)
		}
	}
}

func TestOnlyTheModelsInUseAreKept(t *testing.T) {
	agent := newAgent(t, "", nil)
	open := func(name string) core.Model {
		model, _, _, err := agent.Config().OpenModel(wire.JSON(`"openai:` + name + `"`))
		if err != nil {
			t.Error(err)
		}
		return model
	}
	once, often := open("once"), open("often")
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 50 {
				if open(strconv.Itoa(50*worker + i)); open("often") != often {
					t.Error("a model in use was dropped")
				}
			}
		})
	}
	group.Wait()
	if open("once") == once {
		t.Error("an unused model was kept")
	}
}

func TestRunsShareAConnectionThatEndsWithTheAgent(t *testing.T) {
	var opened atomic.Int32
	closed := make(chan bool, 10)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}, "finish_reason": "stop"}]}`, r.Header.Get("Authorization"))
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			opened.Add(1)
		case http.StateClosed:
			closed <- true
		}
	}
	server.Start()
	defer server.Close()

	model := `"model": {"provider": "openai", "baseUrl": "` + server.URL + `", "apiKeyEnv": "K", "textToolCalls": true}`
	agent := newAgent(t, "{"+model+"}", map[string]string{"K": "k"})
	for range 3 {
		wantOutput(t, agent, "", "Bearer k")
		wantOutput(t, agent, "{"+model+"}", "Bearer k")
	}
	if n := opened.Load(); n != 2 {
		t.Errorf("two models made %d connections", n)
	}
	agent.Close()
	for range 2 {
		select {
		case <-closed:
		case <-time.After(30 * time.Second):
			t.Fatal("a connection outlived its agent")
		}
	}
}
