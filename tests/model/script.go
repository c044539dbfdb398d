package model

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// Reply is the model's answer to one request.
type Reply struct {
	Text  string
	Calls []Call // made in parallel

	// InputTokens is the usage to report. A large number makes a host compact.
	InputTokens int
	// CachedTokens are reported besides, as read from the cache.
	CachedTokens int
	// Status, when set, makes the reply an HTTP error with Text as its message.
	Status int
	// Repeat keeps a conversation on the same step for its next turn.
	Repeat bool
}

func (r Reply) isEmpty() bool {
	return r.Text == "" && len(r.Calls) == 0 && r.Status == 0
}

// Step answers a request. It may block: other requests are served meanwhile.
type Step func(*Request) Reply

// Say is a step that answers with text, which ends the agent's turn.
func Say(text string) Step {
	return func(*Request) Reply { return Reply{Text: text} }
}

// Do is a step that calls tools, all at once.
func Do(calls ...Call) Step {
	return func(*Request) Reply { return Reply{Calls: calls} }
}

// Tool builds a call. It panics if args does not marshal to JSON.
func Tool(name string, args any) Call {
	text, err := json.Marshal(args, json.Deterministic(true))
	if err != nil {
		panic(fmt.Sprintf("arguments of %s: %v", name, err))
	}
	return Call{Name: name, Args: string(text)}
}

// WithID returns the call under an id of the test's choosing, to look its result up by.
func (c Call) WithID(id string) Call {
	c.ID = id
	return c
}

// Conversations is the usual script. A key is a marker without its brackets, and its steps answer, in
// order, the turns of the one agent whose prompt or brief carries that marker.
//
// A step that returns an empty Reply leaves the request to the next step. Once the steps run out, the
// last text is said again, since hosts start turns of their own to announce a finished child.
type Conversations map[string][]Step

// Stock answers a side request with a title, and a summarizer with a summary that every host
// accepts and that holds nothing of the conversation but its marker.
func Stock(r *Request) Reply {
	if r.Kind != Compaction {
		return Reply{Text: "Scripted session"}
	}
	// OpenCode v2 insists on the headings, Claude Code on the tags.
	const summary = "<summary>\n## Objective\n- Carry on with [[%s]].\n\n## Next Move\n1. Take the next step.\n</summary>"
	return Reply{Text: fmt.Sprintf(summary, r.Marker)}
}

func (c Conversations) script() Step {
	cursors := make(map[string]*cursor, len(c))
	for marker, steps := range c {
		cursors[marker] = &cursor{steps: steps, lastText: "Done."}
	}
	return func(r *Request) Reply {
		if r.Kind != Turn {
			return Stock(r)
		}
		if cursor, ok := cursors[r.Marker]; ok {
			return cursor.answer(r)
		}
		return Reply{Status: http.StatusBadRequest, Text: "the request has no scripted [[marker]]"}
	}
}

// cursor is a conversation's place in its steps.
type cursor struct {
	mu       sync.Mutex
	steps    []Step
	next     int
	lastText string
}

func (c *cursor) answer(r *Request) Reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.next < len(c.steps) {
		at := c.next
		c.next++
		reply := c.runUnlocked(c.steps[at], r)
		if reply.isEmpty() {
			continue
		}
		if reply.Repeat {
			c.next = at
		}
		if reply.Status == 0 && len(reply.Calls) == 0 {
			c.lastText = reply.Text
		}
		return reply
	}
	return Reply{Text: c.lastText}
}

// runUnlocked lets a host's retry take the next step while this one still blocks.
func (c *cursor) runUnlocked(step Step, r *Request) Reply {
	c.mu.Unlock()
	defer c.mu.Lock()
	return step(r)
}

var markerPattern = regexp.MustCompile(`\[\[[\w.-]+\]\]`)

// markerOf finds the first marker in the messages, passing over those that a script lacks. It skips tool
// calls and results, which quote the briefs of children, and reads assistant text, which may be a summary.
func markerOf(r *Request, scripted Conversations) string {
	for _, message := range r.Messages {
		if message.Role != "user" && message.Role != "assistant" {
			continue
		}
		for _, match := range markerPattern.FindAllString(message.Text, -1) {
			marker := strings.Trim(match, "[]")
			if _, ok := scripted[marker]; ok || scripted == nil {
				return marker
			}
		}
	}
	return ""
}
