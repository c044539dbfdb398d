package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

const maxCacheMarkers = 4

// rules lists, for each format, what a real provider answers with a 400.
var rules = map[Format][]func(*Request) error{
	Chat:      {toolChoice, chatToolFields, historyHasTools, oneSystemMessage},
	Responses: {toolChoice, historyHasTools, compactionTriggerLast},
	Messages: {
		toolChoice, historyHasTools, cacheMarkers, deferredTools,
		toolReferences, systemMessagePlacement, toolResultsFirst,
	},
}

// Check reports every provider rule that a request breaks by itself. [Extends] compares two.
func Check(r *Request) error {
	var broken []error
	for _, rule := range rules[r.Format] {
		broken = append(broken, rule(r))
	}
	return errors.Join(broken...)
}

func toolChoice(r *Request) error {
	for _, field := range []string{"tool_choice", "function_call"} {
		choice := r.Get(field)
		if choice.Type == gjson.Null {
			continue
		}
		if len(r.Tools) == 0 && !r.isToollessCodexSummarizer() {
			return fmt.Errorf("%s is set but there are no tools", field)
		}
		named := slices.Concat(toolNames(choice.Get("tools")), toolNames(choice.Get("allowed_tools.tools")))
		for _, name := range append(named, toolName(choice)) {
			if name != "" && !r.Offers(name) {
				return fmt.Errorf("%s names %q, which is not among the tools", field, name)
			}
		}
	}
	return nil
}

func chatToolFields(r *Request) error {
	switch tools := r.Get("tools"); {
	case tools.IsArray() && len(tools.Array()) == 0:
		return errors.New("tools is an empty list")
	case len(r.Tools) == 0 && r.Get("parallel_tool_calls").Exists():
		return errors.New("parallel_tool_calls is set but there are no tools")
	}
	return nil
}

func historyHasTools(r *Request) error {
	if len(r.Tools) > 0 || r.isToollessCodexSummarizer() {
		return nil
	}
	if slices.ContainsFunc(r.Messages, func(m Message) bool { return len(m.Calls) > 0 }) {
		return errors.New("the history has tool calls but no tool is defined")
	}
	return nil
}

func oneSystemMessage(r *Request) error {
	switch count := len(r.Get(`messages.#(role=="system")#`).Array()); {
	case count > 1:
		return fmt.Errorf("%d system messages, at most one is allowed", count)
	case count == 1 && r.Get("messages.0.role").Str != "system":
		return errors.New("the system message is not first")
	}
	return nil
}

func compactionTriggerLast(r *Request) error {
	for i, item := range r.history {
		if item.Get("type").Str == "compaction_trigger" && i != len(r.history)-1 {
			return errors.New("compaction_trigger is not the last input item")
		}
	}
	return nil
}

func cacheMarkers(r *Request) error {
	count, sawShort := 0, false
	// The order is that of the cache. A marker on the request itself stands for one on its last block.
	for _, holder := range slices.Concat(r.tools, r.system, r.blocks(), []gjson.Result{gjson.ParseBytes(r.Body)}) {
		marker := holder.Get("cache_control")
		if !marker.IsObject() {
			continue
		}
		long := marker.Get("ttl").Str == "1h"
		if long && sawShort {
			return errors.New("a one-hour cache marker follows a five-minute one")
		}
		sawShort = sawShort || !long
		count++
	}
	if count > maxCacheMarkers {
		return fmt.Errorf("%d cache markers, at most %d are allowed", count, maxCacheMarkers)
	}
	return nil
}

func deferredTools(r *Request) error {
	deferred := 0
	for _, tool := range r.tools {
		if !isDeferred(tool) {
			continue
		}
		if tool.Get("cache_control").IsObject() {
			return fmt.Errorf("deferred tool %q has a cache marker", toolName(tool))
		}
		deferred++
	}
	if deferred > 0 && deferred == len(r.tools) {
		return errors.New("all tools are deferred")
	}
	return nil
}

func toolReferences(r *Request) error {
	for _, name := range r.referencedTools() {
		if !r.Offers(name) {
			return fmt.Errorf("tool_reference %q has no definition", name)
		}
	}
	return nil
}

func systemMessagePlacement(r *Request) error {
	for i, message := range r.Messages {
		if message.Role != "system" {
			continue
		}
		if i == 0 || r.Messages[i-1].Role == "assistant" {
			return fmt.Errorf("system message %d does not follow a user message", i)
		}
		if i+1 < len(r.Messages) && r.Messages[i+1].Role == "user" {
			return fmt.Errorf("system message %d comes just before a user message", i)
		}
	}
	return nil
}

func toolResultsFirst(r *Request) error {
	for i, entry := range r.history {
		for _, block := range entry.Get("content").Array()[:len(r.Messages[i].Results)] {
			if block.Get("type").Str != "tool_result" {
				return fmt.Errorf("message %d has other content ahead of a tool_result", i)
			}
		}
	}
	return nil
}

func isDeferred(tool gjson.Result) bool {
	return tool.Get("defer_loading").Bool()
}

// blocks lists the history's content blocks in order, those inside tool results included.
func (r *Request) blocks() []gjson.Result {
	var blocks []gjson.Result
	for _, entry := range r.history {
		for _, block := range entry.Get("content").Array() {
			blocks = append(append(blocks, block.Get("content").Array()...), block)
		}
	}
	return blocks
}

func (r *Request) referencedTools() []string {
	var names []string
	for _, block := range r.blocks() {
		if block.Get("type").Str == "tool_reference" {
			names = append(names, block.Get("tool_name").Str)
		}
	}
	return names
}
