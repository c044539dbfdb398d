package model

import "fmt"

type response struct {
	ID        string         `json:"id"`
	Object    string         `json:"object"`
	CreatedAt int            `json:"created_at"`
	Model     string         `json:"model"`
	Status    string         `json:"status"`
	Output    []responseItem `json:"output"`
	Usage     responseUsage  `json:"usage,omitzero"`
}

type responseItem struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	Status    string         `json:"status,omitzero"`
	Role      string         `json:"role,omitzero"`
	Content   []responsePart `json:"content,omitzero"`
	CallID    string         `json:"call_id,omitzero"`
	Namespace string         `json:"namespace,omitzero"`
	Name      string         `json:"name,omitzero"`
	Arguments *string        `json:"arguments,omitzero"`
	Input     *string        `json:"input,omitzero"`
	Encrypted string         `json:"encrypted_content,omitzero"`
}

type responsePart struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"`
}

type responseUsage struct {
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"output_tokens"`
	TotalTokens  int    `json:"total_tokens"`
	Details      cached `json:"input_tokens_details,omitzero"`
}

type responseEvent struct {
	Type         string        `json:"type"`
	Sequence     int           `json:"sequence_number"`
	Response     *response     `json:"response,omitzero"`
	OutputIndex  *int          `json:"output_index,omitzero"`
	ContentIndex *int          `json:"content_index,omitzero"`
	ItemID       string        `json:"item_id,omitzero"`
	Item         *responseItem `json:"item,omitzero"`
	Part         *responsePart `json:"part,omitzero"`
	Delta        *string       `json:"delta,omitzero"`
	Text         *string       `json:"text,omitzero"`
	Arguments    *string       `json:"arguments,omitzero"`
	Input        *string       `json:"input,omitzero"`
}

func wholeResponse(r *Request, a answer) response {
	whole := response{
		ID:        fmt.Sprintf("resp_%d", a.number),
		Object:    "response",
		CreatedAt: 1,
		Model:     a.model,
		Status:    "completed",
		Usage:     responseUsage{a.allInput(), outputTokens, a.allInput() + outputTokens, cached{a.CachedTokens}},
	}
	if r.isCompactEndpoint() {
		whole.Object = "response.compaction"
	}
	if r.compactsOnServer() {
		whole.Output = []responseItem{{Type: "compaction", ID: fmt.Sprintf("cmp_%d", a.number), Encrypted: a.Text}}
		return whole
	}
	if a.Text != "" {
		whole.Output = append(whole.Output, responseItem{
			Type:    "message",
			ID:      fmt.Sprintf("msg_%d", a.number),
			Status:  "completed",
			Role:    "assistant",
			Content: []responsePart{{Type: "output_text", Text: a.Text}},
		})
	}
	for _, call := range a.Calls {
		item := responseItem{Status: "completed", CallID: call.ID, Namespace: call.Namespace, Name: call.Name}
		if call.Custom {
			item.Type, item.ID, item.Input = "custom_tool_call", "ctc_"+call.ID, &call.Args
		} else {
			item.Type, item.ID, item.Arguments = "function_call", "fc_"+call.ID, &call.Args
		}
		whole.Output = append(whole.Output, item)
	}
	return whole
}

func streamResponse(s stream, whole response) {
	sequence := 0
	send := func(event responseEvent) {
		event.Sequence = sequence
		sequence++
		s.send(event.Type, encode(event))
	}

	opening := whole
	opening.Status, opening.Output, opening.Usage = "in_progress", nil, responseUsage{}
	send(responseEvent{Type: "response.created", Response: &opening})
	for i, item := range whole.Output {
		empty, filling := splitItem(item)
		send(responseEvent{Type: "response.output_item.added", OutputIndex: &i, Item: &empty})
		for _, event := range filling {
			event.OutputIndex, event.ItemID = &i, item.ID
			send(event)
		}
		send(responseEvent{Type: "response.output_item.done", OutputIndex: &i, Item: &item})
	}
	send(responseEvent{Type: "response.completed", Response: &whole})
}

// splitItem returns an item as it is first announced, and the events that then fill it.
func splitItem(item responseItem) (empty responseItem, filling []responseEvent) {
	empty = item
	empty.Status = "in_progress"
	switch item.Type {
	case "message":
		part, first := &item.Content[0], new(0)
		empty.Content = []responsePart{}
		filling = []responseEvent{
			{Type: "response.content_part.added", ContentIndex: first, Part: &responsePart{Type: part.Type}},
			{Type: "response.output_text.delta", ContentIndex: first, Delta: &part.Text},
			{Type: "response.output_text.done", ContentIndex: first, Text: &part.Text},
			{Type: "response.content_part.done", ContentIndex: first, Part: part},
		}
	case "function_call":
		empty.Arguments = new("")
		filling = []responseEvent{
			{Type: "response.function_call_arguments.delta", Delta: item.Arguments},
			{Type: "response.function_call_arguments.done", Arguments: item.Arguments},
		}
	case "custom_tool_call":
		empty.Input = new("")
		filling = []responseEvent{
			{Type: "response.custom_tool_call_input.delta", Delta: item.Input},
			{Type: "response.custom_tool_call_input.done", Input: item.Input},
		}
	}
	return empty, filling
}
