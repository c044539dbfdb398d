package model

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Format is a provider's wire format.
type Format string

// The formats that the server speaks.
const (
	Chat      Format = "chat"      // OpenAI Chat Completions
	Responses Format = "responses" // OpenAI Responses
	Messages  Format = "messages"  // Anthropic Messages
)

// Kind says why a host sent a request.
type Kind string

// The kinds of request.
const (
	Turn       Kind = "turn"       // the agent's next step
	Compaction Kind = "compaction" // a summary of the conversation so far
	Side       Kind = "side"       // a title, a token count and the like
)

// Request is what the server received, in the same shape for every format.
type Request struct {
	Format Format
	Kind   Kind
	Path   string
	Header http.Header
	Body   []byte // decompressed

	// Marker names the conversation: "lead" for a prompt with [[lead]] in it.
	Marker string
	// Compactions counts the summaries that have replaced the conversation's history so far.
	Compactions int

	// System is all system text ahead of the first user message.
	System string
	// Tools holds bare names, without their namespace, from every place a tool can sit.
	// A built-in that has no name goes by its type.
	Tools []string
	// Messages is the conversation that follows System.
	Messages []Message

	// The same three as they were sent, for the checks.
	system, tools, history []gjson.Result
}

// Message is one entry of a conversation.
type Message struct {
	Role    string
	Text    string
	Calls   []Call
	Results []Result
}

// Call is a tool call, in a reply or in a request's history.
type Call struct {
	ID   string // the server picks one when a reply leaves it empty
	Name string
	Args string // a JSON object, or free text for a custom tool

	Namespace string // Responses only
	Custom    bool   // Responses only
}

// Result is a tool's output.
type Result struct {
	CallID string
	Text   string
	Error  bool // only the Messages format flags errors
}

// Get reads a gjson path from the body.
func (r *Request) Get(path string) gjson.Result {
	return gjson.GetBytes(r.Body, path)
}

// Text returns all that the model would read, tool definitions aside.
func (r *Request) Text() string {
	parts := []string{r.System}
	for _, message := range r.Messages {
		for _, result := range message.Results {
			parts = append(parts, result.Text)
		}
		parts = append(parts, message.Text)
		for _, call := range message.Calls {
			parts = append(parts, call.Args)
		}
	}
	return joinText(parts...)
}

// Offers reports whether the request defines the tool.
func (r *Request) Offers(tool string) bool {
	return slices.Contains(r.Tools, tool)
}

// Results returns every tool result in the history, oldest first.
func (r *Request) Results() []Result {
	var results []Result
	for _, message := range r.Messages {
		results = append(results, message.Results...)
	}
	return results
}

// Result returns the result of one call, if the history holds it.
func (r *Request) Result(callID string) (Result, bool) {
	for _, result := range r.Results() {
		if result.CallID == callID {
			return result, true
		}
	}
	return Result{}, false
}

// LastResult returns the newest tool result, or the zero Result.
func (r *Request) LastResult() Result {
	results := r.Results()
	if len(results) == 0 {
		return Result{}
	}
	return results[len(results)-1]
}

// lastUser returns the index of the newest user message, or -1.
func (r *Request) lastUser() int {
	for i, message := range slices.Backward(r.Messages) {
		if message.Role == "user" {
			return i
		}
	}
	return -1
}

func joinText(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
