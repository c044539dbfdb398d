package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// Extends reports how after fails to keep the prefix of before: the same system text and tools, and the
// same messages with any number added. Key order, cache markers, tool_choice, deferred tools that nothing
// has referred to, and whether a text is a string or a single block make no difference.
//
// A summarizer's request may also leave out the newest messages, as hosts keep those verbatim,
// and may differ in the ways in which the host that sent it makes it differ.
func Extends(before, after *Request) error {
	if after.isTranscriptSummarizer() {
		return nil // OpenCode v1 shares nothing between a conversation and its summarizer.
	}
	return errors.Join(sameSystem(before, after), sameTools(before, after), extendsHistory(before, after))
}

var copilotSessionContext = regexp.MustCompile(`(?s)<session_context>.*?</session_context>\s*`)

func sameSystem(before, after *Request) error {
	// Copilot leaves this one section out when a resumed session starts with /compact.
	if after.Kind == Compaction && copilotSessionContext.ReplaceAllString(before.System, "") == after.System {
		return nil
	}
	return same("system block", systemBlocks(before), systemBlocks(after))
}

func sameTools(before, after *Request) error {
	if after.isToollessCodexSummarizer() {
		return nil
	}
	referenced := before.referencedTools()
	return same("tool", loadedTools(before, referenced), loadedTools(after, referenced))
}

func extendsHistory(before, after *Request) error {
	kept := len(before.history)
	if after.Kind == Compaction && !after.compactsOnServer() {
		kept = min(kept, max(after.lastUser(), 0))
	}
	return same("message", before.history[:kept], after.history[:min(kept, len(after.history))])
}

// systemBlocks leaves out Claude Code's attribution block, which changes by itself and is no part of the prompt.
func systemBlocks(r *Request) []gjson.Result {
	if len(r.system) > 0 && strings.HasPrefix(r.system[0].Get("text").Str, "x-anthropic-billing-header:") {
		return r.system[1:]
	}
	return r.system
}

func loadedTools(r *Request, referenced []string) []gjson.Result {
	return slices.DeleteFunc(slices.Clone(r.tools), func(tool gjson.Result) bool {
		return isDeferred(tool) && !slices.Contains(referenced, toolName(tool))
	})
}

func same(what string, before, after []gjson.Result) error {
	for i := range max(len(before), len(after)) {
		was, is := canonicalAt(before, i), canonicalAt(after, i)
		if was == is {
			continue
		}
		at := 0
		for at < min(len(was), len(is)) && was[at] == is[at] {
			at++
		}
		return fmt.Errorf("the prefix changed at %s %d:\n was %s\n now %s", what, i, excerpt(was, at), excerpt(is, at))
	}
	return nil
}

func canonicalAt(list []gjson.Result, i int) string {
	if i >= len(list) {
		return "absent"
	}
	text, err := json.Marshal(simplify(list[i].Value()), json.Deterministic(true))
	if err != nil {
		return list[i].Raw // Invalid UTF-8: compare it as it came.
	}
	return string(text)
}

// simplify drops cache markers and reduces plain text blocks to strings. It only descends
// through content, so that a tool's schema or arguments are compared in full.
func simplify(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = simplify(value[i])
		}
		if len(value) == 1 {
			if text, ok := value[0].(string); ok {
				return text
			}
		}
	case map[string]any:
		delete(value, "cache_control")
		// When Copilot resumes a session, it adds a private field and drops a null one.
		delete(value, "__copilotMessageSource")
		if value["refusal"] == nil {
			delete(value, "refusal")
		}
		if content, ok := value["content"]; ok {
			value["content"] = simplify(content)
		}
		if kind := value["type"]; len(value) == 2 && (kind == "text" || kind == "input_text") {
			return value["text"]
		}
	}
	return value
}

func excerpt(text string, at int) string {
	const before, after = 60, 200
	return strings.ToValidUTF8(text[max(at-before, 0):min(at+after, len(text))], "")
}

// prefix follows one conversation from request to request.
type prefix struct {
	last        *Request // the newest turn that was accepted
	summarized  bool     // a summary has been asked for and is not in use yet
	compactions int
}

// accept checks r against the conversation so far and, if it is a turn, makes it the one to extend.
func (p *prefix) accept(r *Request) error {
	var err error
	switch {
	case p.last == nil:
	case r.Kind == Turn && p.summarized && extendsHistory(p.last, r) != nil:
		// Not always the very next turn: Copilot carries on while the summary is being written.
		p.summarized = false
		p.compactions++
	default:
		err = Extends(p.last, r)
	}
	r.Compactions = p.compactions
	if err != nil {
		return err
	}
	if r.Kind == Compaction {
		p.summarized = true
	} else {
		p.last = r
	}
	return nil
}
