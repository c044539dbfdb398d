package model_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

func send(t *testing.T, url, encoding string, body io.Reader) (int, gjson.Result) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
	require.NoError(t, err)
	request.Header.Set("Content-Encoding", encoding)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, gjson.ParseBytes(data)
}

// ask sends one user message for each text, and returns the answer's text or the error's.
func ask(t *testing.T, server *model.Server, texts ...string) string {
	t.Helper()
	body := `{"messages": [{"role": "user", "content": "` + strings.Join(texts, `"}, {"role": "user", "content": "`) + `"}]}`
	_, reply := send(t, server.URL+messagesPath, "", strings.NewReader(body))
	return reply.Get("content.0.text").Str + reply.Get("error.message").Str
}

func TestWholeReplies(t *testing.T) {
	server := model.Start(t)
	server.Handle(func(*model.Request) model.Reply {
		calls := []model.Call{{Name: "a"}, model.Tool("b", struct{ N int }{1}).WithID("id")}
		return model.Reply{Text: "text", Calls: calls, InputTokens: 7}
	})
	for path, query := range map[string]string{
		chatPath:      "[choices.0.message.content,choices.0.message.tool_calls.1.id,choices.0.message.tool_calls.1.function.arguments.@fromstr,usage.prompt_tokens]",
		responsesPath: "[output.0.content.0.text,output.2.call_id,output.2.arguments.@fromstr,usage.input_tokens]",
		messagesPath:  "[content.0.text,content.2.id,content.2.input,usage.input_tokens]",
	} {
		_, reply := send(t, server.URL+path, "", strings.NewReader("{}"))
		assert.Equal(t, `["text","id",{"N":1},7]`, reply.Get(query).Raw, path)
	}

	_, count := send(t, server.URL+messagesPath+"/count_tokens?beta=true", "", strings.NewReader(`{"system": "four"}`))
	assert.Equal(t, `{"input_tokens":4}`, count.Raw, "token count")
}

func TestCompressedBodies(t *testing.T) {
	var body bytes.Buffer
	zstdWriter, err := zstd.NewWriter(&body)
	require.NoError(t, err)
	server := model.Start(t)
	server.Handle(func(r *model.Request) model.Reply { return model.Reply{Text: r.System} })
	for encoding, writer := range map[string]io.WriteCloser{"gzip": gzip.NewWriter(&body), "zstd": zstdWriter} {
		_, err := io.WriteString(writer, `{"system": "packed"}`)
		wantError(t, err, "")
		wantError(t, writer.Close(), "")
		_, reply := send(t, server.URL+messagesPath, encoding, &body)
		assert.Equal(t, "packed", reply.Get("content.0.text").Str, encoding)
	}
}

func TestErrors(t *testing.T) {
	server := model.Start(t)
	server.Handle(func(*model.Request) model.Reply { return model.Reply{Status: http.StatusBadGateway} })

	status, reply := send(t, server.URL+messagesPath, "", strings.NewReader("{}"))
	assert.Equal(t, http.StatusBadGateway, status, "scripted status")
	assert.Equal(t, `{"type":"error","error":{"type":"api_error","message":"Bad Gateway"}}`, reply.Raw, "scripted error")
	assert.Equal(t, 0, len(server.Violations()), "violations")

	for _, body := range []string{`{"tools": []}`, `{"tools": `} {
		status, reply := send(t, server.URL+chatPath, "", strings.NewReader(body))
		assert.Equal(t, http.StatusBadRequest, status, "status")
		assert.Equal(t, "invalid_request_error", reply.Get("error.type").Str, "error type")
	}
	assert.Equal(t, 2, len(server.Violations()), "violations")
}

func TestConversations(t *testing.T) {
	untilGo := func(r *model.Request) model.Reply {
		if strings.Contains(r.Text(), "go") {
			return model.Reply{}
		}
		return model.Reply{Text: "waiting", Repeat: true}
	}
	server := model.Start(t)
	server.Play(model.Conversations{"a": {untilGo, model.Say("last")}, "b": {model.Say("other")}})

	assert.Equal(t, "waiting", ask(t, server, "[[unscripted]] [[a]]"), "first")
	assert.Equal(t, "other", ask(t, server, "[[b]] [[a]]"), "another conversation")
	assert.Equal(t, "waiting", ask(t, server, "[[unscripted]] [[a]]"), "repeated")
	assert.Equal(t, "last", ask(t, server, "[[unscripted]] [[a]]", "go"), "passed on")
	assert.Equal(t, "last", ask(t, server, "[[unscripted]] [[a]]", "go", "more"), "past the end")
	assert.Equal(t, "the request has no scripted [[marker]]", ask(t, server, "hello"), "no marker")
	assert.Equal(t, 4, len(server.Turns("a")), "turns")
}

func TestPrefixStartsAfreshOnceForEachSummary(t *testing.T) {
	server := model.Start(t)
	ask(t, server, "[[a]] one")
	ask(t, server, "[[a]] edited")
	assert.Equal(t, 1, len(server.Violations()), "violations after an edit")

	assert.True(t, strings.Contains(ask(t, server, "[[a]] one", "You MUST summarize"), "[[a]]"), "summary has the marker")
	ask(t, server, "[[a]] one", "while the summary is written")
	ask(t, server, "[[a]] summary")
	assert.Equal(t, 1, len(server.Violations()), "violations after a summary")
	assert.Equal(t, 1, server.Turns("a")[3].Compactions, "compactions")

	ask(t, server, "[[a]] edited")
	assert.Equal(t, 2, len(server.Violations()), "violations after a second edit")

	server.ResetPrefix("a")
	ask(t, server, "[[a]] edited")
	assert.Equal(t, 2, len(server.Violations()), "violations after a reset")
}

func TestBlockedStepHoldsUpNoOtherRequest(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	server := model.Start(t)
	server.Play(model.Conversations{"a": {
		func(*model.Request) model.Reply {
			close(entered)
			<-release
			return model.Reply{Text: "slow"}
		},
		model.Say("quick"),
	}})

	var slow sync.WaitGroup
	slow.Go(func() { assert.Equal(t, "slow", ask(t, server, "[[a]]"), "first") })
	<-entered
	assert.Equal(t, "quick", ask(t, server, "[[a]]"), "retry")
	close(release)
	slow.Wait()
}
