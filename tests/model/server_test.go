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
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

func send(t *testing.T, url, encoding string, body io.Reader) (int, gjson.Result) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Encoding", encoding)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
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
		wantEqual(t, path, reply.Get(query).Raw, `["text","id",{"N":1},7]`)
	}

	_, count := send(t, server.URL+messagesPath+"/count_tokens?beta=true", "", strings.NewReader(`{"system": "four"}`))
	wantEqual(t, "token count", count.Raw, `{"input_tokens":4}`)
}

func TestCompressedBodies(t *testing.T) {
	var body bytes.Buffer
	zstdWriter, err := zstd.NewWriter(&body)
	if err != nil {
		t.Fatal(err)
	}
	server := model.Start(t)
	server.Handle(func(r *model.Request) model.Reply { return model.Reply{Text: r.System} })
	for encoding, writer := range map[string]io.WriteCloser{"gzip": gzip.NewWriter(&body), "zstd": zstdWriter} {
		_, err := io.WriteString(writer, `{"system": "packed"}`)
		wantError(t, err, "")
		wantError(t, writer.Close(), "")
		_, reply := send(t, server.URL+messagesPath, encoding, &body)
		wantEqual(t, encoding, reply.Get("content.0.text").Str, "packed")
	}
}

func TestErrors(t *testing.T) {
	server := model.Start(t)
	server.Handle(func(*model.Request) model.Reply { return model.Reply{Status: http.StatusBadGateway} })

	status, reply := send(t, server.URL+messagesPath, "", strings.NewReader("{}"))
	wantEqual(t, "scripted status", status, http.StatusBadGateway)
	wantEqual(t, "scripted error", reply.Raw, `{"type":"error","error":{"type":"api_error","message":"Bad Gateway"}}`)
	wantEqual(t, "violations", len(server.Violations()), 0)

	for _, body := range []string{`{"tools": []}`, `{"tools": `} {
		status, reply := send(t, server.URL+chatPath, "", strings.NewReader(body))
		wantEqual(t, "status", status, http.StatusBadRequest)
		wantEqual(t, "error type", reply.Get("error.type").Str, "invalid_request_error")
	}
	wantEqual(t, "violations", len(server.Violations()), 2)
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

	wantEqual(t, "first", ask(t, server, "[[unscripted]] [[a]]"), "waiting")
	wantEqual(t, "another conversation", ask(t, server, "[[b]] [[a]]"), "other")
	wantEqual(t, "repeated", ask(t, server, "[[unscripted]] [[a]]"), "waiting")
	wantEqual(t, "passed on", ask(t, server, "[[unscripted]] [[a]]", "go"), "last")
	wantEqual(t, "past the end", ask(t, server, "[[unscripted]] [[a]]", "go", "more"), "last")
	wantEqual(t, "no marker", ask(t, server, "hello"), "the request has no scripted [[marker]]")
	wantEqual(t, "turns", len(server.Turns("a")), 4)
}

func TestPrefixStartsAfreshOnceForEachSummary(t *testing.T) {
	server := model.Start(t)
	ask(t, server, "[[a]] one")
	ask(t, server, "[[a]] edited")
	wantEqual(t, "violations after an edit", len(server.Violations()), 1)

	wantEqual(t, "summary has the marker", strings.Contains(ask(t, server, "[[a]] one", "You MUST summarize"), "[[a]]"), true)
	ask(t, server, "[[a]] one", "while the summary is written")
	ask(t, server, "[[a]] summary")
	wantEqual(t, "violations after a summary", len(server.Violations()), 1)
	wantEqual(t, "compactions", server.Turns("a")[3].Compactions, 1)

	ask(t, server, "[[a]] edited")
	wantEqual(t, "violations after a second edit", len(server.Violations()), 2)

	server.ResetPrefix("a")
	ask(t, server, "[[a]] edited")
	wantEqual(t, "violations after a reset", len(server.Violations()), 2)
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
	slow.Go(func() { wantEqual(t, "first", ask(t, server, "[[a]]"), "slow") })
	<-entered
	wantEqual(t, "retry", ask(t, server, "[[a]]"), "quick")
	close(release)
	slow.Wait()
}
