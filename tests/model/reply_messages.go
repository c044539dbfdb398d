package model

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

type messageBody struct {
	ID         string         `json:"id"`
	Type       string         `json:"type"`
	Role       string         `json:"role"`
	Model      string         `json:"model"`
	Content    []messageBlock `json:"content"`
	StopReason *string        `json:"stop_reason"`
	Usage      messageUsage   `json:"usage"`
}

type messageBlock struct {
	Type  string         `json:"type"`
	Text  *string        `json:"text,omitzero"`
	ID    string         `json:"id,omitzero"`
	Name  string         `json:"name,omitzero"`
	Input jsontext.Value `json:"input,omitzero"`
}

type messageUsage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens,omitzero"`
	CachedTokens int `json:"cache_read_input_tokens,omitzero"`
}

type messageEvent struct {
	Type    string       `json:"type"`
	Message *messageBody `json:"message,omitzero"`
	Index   *int         `json:"index,omitzero"`
	Block   messageBlock `json:"content_block,omitzero"`
	Delta   messageDelta `json:"delta,omitzero"`
	Usage   messageUsage `json:"usage,omitzero"`
}

type messageDelta struct {
	Type        string  `json:"type,omitzero"`
	Text        *string `json:"text,omitzero"`
	PartialJSON string  `json:"partial_json,omitzero"`
	StopReason  *string `json:"stop_reason,omitzero"`
}

func wholeMessage(a answer) messageBody {
	var content []messageBlock
	if a.Text != "" {
		content = append(content, messageBlock{Type: "text", Text: &a.Text})
	}
	stop := "end_turn"
	for _, call := range a.Calls {
		content = append(content, messageBlock{Type: "tool_use", ID: call.ID, Name: call.Name, Input: []byte(call.Args)})
		stop = "tool_use"
	}
	return messageBody{
		ID:         fmt.Sprintf("msg_%d", a.number),
		Type:       "message",
		Role:       "assistant",
		Model:      a.model,
		Content:    content,
		StopReason: &stop,
		Usage:      messageUsage{a.InputTokens, outputTokens, a.CachedTokens},
	}
}

func streamMessage(s stream, whole messageBody) {
	send := func(event messageEvent) { s.send(event.Type, encode(event)) }

	opening := whole
	opening.Content, opening.StopReason = nil, nil
	send(messageEvent{Type: "message_start", Message: &opening})
	for i, block := range whole.Content {
		var delta messageDelta
		if block.Type == "text" {
			delta, block.Text = messageDelta{Type: "text_delta", Text: block.Text}, new("")
		} else {
			delta, block.Input = messageDelta{Type: "input_json_delta", PartialJSON: string(block.Input)}, []byte("{}")
		}
		send(messageEvent{Type: "content_block_start", Index: &i, Block: block})
		send(messageEvent{Type: "content_block_delta", Index: &i, Delta: delta})
		send(messageEvent{Type: "content_block_stop", Index: &i})
	}
	send(messageEvent{Type: "message_delta", Delta: messageDelta{StopReason: whole.StopReason}, Usage: whole.Usage})
	send(messageEvent{Type: "message_stop"})
}

func writeTokenCount(w http.ResponseWriter, r *Request) {
	const bytesPerToken = 4
	writeJSON(w, http.StatusOK, messageUsage{InputTokens: len(r.Body) / bytesPerToken})
}
