package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
)

// Usage is small unless a script says otherwise, so that no host compacts unasked.
const (
	defaultInputTokens = 100
	outputTokens       = 10
)

// answer is a reply with everything filled in that the wire formats need.
type answer struct {
	Reply
	number int
	model  string
}

// allInput is the input as OpenAI counts it, with what is cached.
func (a answer) allInput() int {
	return a.InputTokens + a.CachedTokens
}

type cached struct {
	Tokens int `json:"cached_tokens"`
}

func writeReply(w http.ResponseWriter, r *Request, number int, reply Reply) {
	if reply.Status != 0 {
		writeError(w, r.Format, reply.Status, cmp.Or(reply.Text, http.StatusText(reply.Status)))
		return
	}
	reply.InputTokens = cmp.Or(reply.InputTokens, defaultInputTokens)
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		call := &reply.Calls[i]
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", number, i))
		if !call.Custom {
			call.Args = cmp.Or(call.Args, "{}")
		}
	}

	a := answer{Reply: reply, number: number, model: r.Get("model").Str}
	switch streaming := r.Get("stream").Bool(); {
	case r.Format == Chat && streaming:
		streamChat(openStream(w), a)
	case r.Format == Chat:
		writeJSON(w, http.StatusOK, wholeChat(a))
	case r.Format == Responses && streaming:
		streamResponse(openStream(w), wholeResponse(r, a))
	case r.Format == Responses:
		writeJSON(w, http.StatusOK, wholeResponse(r, a))
	case streaming:
		streamMessage(openStream(w), wholeMessage(a))
	default:
		writeJSON(w, http.StatusOK, wholeMessage(a))
	}
}

func writeError(w http.ResponseWriter, format Format, status int, message string) {
	var body struct {
		Type  string `json:"type,omitzero"`
		Error struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"error"`
	}
	if format == Messages {
		body.Type = "error"
	}
	body.Error.Type, body.Error.Message = "invalid_request_error", message
	if status >= http.StatusInternalServerError {
		body.Error.Type = "api_error"
	}
	writeJSON(w, status, body)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // A client is free to hang up.
}

// encode panics on a script's malformed arguments, which net/http logs.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// stream writes server-sent events.
type stream struct{ w http.ResponseWriter }

func openStream(w http.ResponseWriter) stream {
	w.Header().Set("Content-Type", "text/event-stream")
	return stream{w}
}

func (s stream) send(event string, data []byte) {
	if event != "" {
		_, _ = fmt.Fprintf(s.w, "event: %s\n", event)
	}
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush()
}
