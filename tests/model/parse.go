package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Parse reads an uncompressed request body. The path gives its format.
func Parse(path string, header http.Header, body []byte) (*Request, error) {
	format, ok := formatOf(path)
	if !ok {
		return nil, fmt.Errorf("%s is not a model endpoint", path)
	}
	root := gjson.ParseBytes(body)
	if !gjson.ValidBytes(body) || !root.IsObject() {
		return nil, errors.New("the body is not a JSON object")
	}

	r := &Request{Format: format, Path: path, Header: header, Body: body}
	r.addTools(root.Get("tools"))
	r.addTools(root.Get("functions"))
	switch format {
	case Chat:
		r.addEntries(root.Get("messages"), chatMessage)
	case Responses:
		r.addSystem(root.Get("instructions"))
		r.addEntries(root.Get("input"), responsesMessage)
	case Messages:
		r.addSystem(root.Get("system"))
		r.addEntries(root.Get("messages"), anthropicMessage)
	}
	r.Kind = kindOf(r)
	return r, nil
}

func formatOf(path string) (Format, bool) {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return Chat, true
	case strings.HasSuffix(path, "/responses"), strings.HasSuffix(path, "/responses/compact"):
		return Responses, true
	case strings.HasSuffix(path, "/messages"), strings.HasSuffix(path, "/messages/count_tokens"):
		return Messages, true
	}
	return "", false
}

func (r *Request) addSystem(content gjson.Result) {
	r.system = append(r.system, content.Array()...)
	r.System = joinText(r.System, textOf(content))
}

func (r *Request) addTools(tools gjson.Result) {
	r.tools = append(r.tools, tools.Array()...)
	r.Tools = append(r.Tools, toolNames(tools)...)
}

func (r *Request) addEntries(entries gjson.Result, read func(gjson.Result) Message) {
	for _, entry := range entries.Array() {
		leading := len(r.history) == 0 && r.Format != Messages
		role := entry.Get("role").Str
		switch {
		case leading && entry.Get("type").Str == "additional_tools":
			r.addTools(entry.Get("tools"))
		case leading && (role == "system" || role == "developer"):
			r.addSystem(entry.Get("content"))
		default:
			r.history = append(r.history, entry)
			r.Messages = append(r.Messages, read(entry))
			r.Tools = append(r.Tools, toolNames(entry.Get("tools"))...)
			r.Tools = append(r.Tools, toolNames(entry.Get(`content.#(type=="tool_addition")#.tool`))...)
		}
	}
}

func toolNames(tools gjson.Result) []string {
	var names []string
	for _, tool := range tools.Array() {
		if tool.Get("type").Str == "namespace" {
			names = append(names, toolNames(tool.Get("tools"))...)
		} else {
			names = append(names, cmp.Or(toolName(tool), tool.Get("type").Str))
		}
	}
	return names
}

func toolName(tool gjson.Result) string {
	return cmp.Or(tool.Get("name").Str, tool.Get("function.name").Str, tool.Get("custom.name").Str)
}

// textOf reads content that is a string or a list of blocks.
func textOf(content gjson.Result) string {
	var parts []string
	for _, block := range content.Array() {
		// Codex labels a child's brief as encrypted, but sends it to a custom provider in the clear.
		parts = append(parts, cmp.Or(block.Str, block.Get("text").Str, block.Get("encrypted_content").Str))
	}
	return joinText(parts...)
}

func chatMessage(entry gjson.Result) Message {
	message := Message{Role: entry.Get("role").Str}
	text := textOf(entry.Get("content"))
	if message.Role == "tool" {
		message.Results = []Result{{CallID: entry.Get("tool_call_id").Str, Text: text}}
		return message
	}
	message.Text = text
	for _, call := range entry.Get("tool_calls").Array() {
		args := cmp.Or(call.Get("function.arguments").Str, call.Get("custom.input").Str)
		message.Calls = append(message.Calls, Call{ID: call.Get("id").Str, Name: toolName(call), Args: args})
	}
	return message
}

func responsesMessage(item gjson.Result) Message {
	if item.Type == gjson.String {
		return Message{Role: "user", Text: item.Str}
	}
	id := item.Get("call_id").Str
	switch kind := item.Get("type").Str; kind {
	case "function_call", "custom_tool_call":
		return Message{Role: "assistant", Calls: []Call{{
			ID:        id,
			Name:      item.Get("name").Str,
			Args:      cmp.Or(item.Get("arguments").Str, item.Get("input").Str),
			Namespace: item.Get("namespace").Str,
			Custom:    kind == "custom_tool_call",
		}}}
	case "function_call_output", "custom_tool_call_output":
		return Message{Role: "tool", Results: []Result{{CallID: id, Text: textOf(item.Get("output"))}}}
	case "agent_message":
		return Message{Role: "user", Text: textOf(item.Get("content"))}
	case "compaction":
		return Message{Role: "assistant", Text: item.Get("encrypted_content").Str}
	default:
		return Message{Role: cmp.Or(item.Get("role").Str, kind), Text: textOf(item.Get("content"))}
	}
}

func anthropicMessage(entry gjson.Result) Message {
	content := entry.Get("content")
	message := Message{Role: entry.Get("role").Str, Text: textOf(content)}
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "tool_use":
			message.Calls = append(message.Calls, Call{
				ID:   block.Get("id").Str,
				Name: block.Get("name").Str,
				Args: block.Get("input").Raw,
			})
		case "tool_result":
			message.Results = append(message.Results, Result{
				CallID: block.Get("tool_use_id").Str,
				Text:   textOf(block.Get("content")),
				Error:  block.Get("is_error").Bool(),
			})
		}
	}
	return message
}
