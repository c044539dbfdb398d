package model

import "fmt"

type chatCompletion struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int          `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   chatUsage    `json:"usage,omitzero"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Message      *chatContent `json:"message,omitzero"`
	Delta        *chatContent `json:"delta,omitzero"`
	FinishReason *string      `json:"finish_reason"`
}

type chatContent struct {
	Role      string     `json:"role,omitzero"`
	Content   string     `json:"content,omitzero"`
	ToolCalls []chatCall `json:"tool_calls,omitzero"`
}

type chatCall struct {
	Index    int          `json:"index"`
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type chatUsage struct {
	PromptTokens     int    `json:"prompt_tokens"`
	CompletionTokens int    `json:"completion_tokens"`
	TotalTokens      int    `json:"total_tokens"`
	Details          cached `json:"prompt_tokens_details,omitzero"`
}

func wholeChat(a answer) chatCompletion {
	message, finish := &chatContent{Role: "assistant", Content: a.Text}, "stop"
	for i, call := range a.Calls {
		message.ToolCalls = append(message.ToolCalls, chatCall{i, call.ID, "function", chatFunction{call.Name, call.Args}})
		finish = "tool_calls"
	}
	return chatCompletion{
		ID:      fmt.Sprintf("chatcmpl-%d", a.number),
		Object:  "chat.completion",
		Created: 1,
		Model:   a.model,
		Choices: []chatChoice{{Message: message, FinishReason: &finish}},
		Usage:   chatUsage{a.allInput(), outputTokens, a.allInput() + outputTokens, cached{a.CachedTokens}},
	}
}

func streamChat(s stream, a answer) {
	whole := wholeChat(a)
	send := func(usage chatUsage, choices ...chatChoice) {
		chunk := whole
		chunk.Object, chunk.Choices, chunk.Usage = "chat.completion.chunk", choices, usage
		s.send("", encode(chunk))
	}
	send(chatUsage{}, chatChoice{Delta: whole.Choices[0].Message})
	send(chatUsage{}, chatChoice{Delta: &chatContent{}, FinishReason: whole.Choices[0].FinishReason})
	send(whole.Usage)
	s.send("", []byte("[DONE]"))
}
