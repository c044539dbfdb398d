package wire

var (
	textBlock     = envelope{`{"type":"text","text":`, `}`}
	inputText     = envelope{`{"type":"input_text","text":`, `}`}
	systemMessage = envelope{`{"role":"system","content":`, `}`}
	userMessage   = envelope{`{"role":"user","content":`, `}`}
	developerItem = envelope{`{"type":"message","role":"developer","content":[{"type":"input_text","text":`, `}]}`}
	userItem      = envelope{`{"type":"message","role":"user","content":[{"type":"input_text","text":`, `}]}`}
)

// addSystemText adds text to the end of the system text.
func (r *Request) addSystemText(ed editor, text string) {
	var lastSystem value
	for _, t := range r.preamble() {
		if t.speaker == system {
			lastSystem = t.entry
		}
	}
	switch {
	case r.format == Messages:
		// Always a block of its own: text that joins Claude Code's attribution
		// block is discarded with it.
		ed.pushTo(r.root, keySystem, textBlock, text)
	case r.format == Chat && lastSystem.exists():
		// Some chat templates reject a second system message.
		extendMessage(ed, lastSystem, text)
	case r.format == Chat:
		ed.prepend(r.history, systemMessage.around(text))
	case lastSystem.exists() && !r.root.get(keyInstructions).hasText() && !r.Chained():
		// Not when chained: the server would keep one copy for each request.
		ed.insertAfter(lastSystem, developerItem.around(text))
	default:
		ed.extend(r.root, keyInstructions, text)
	}
}

// extendMessage adds a paragraph to a Chat message, with the same result
// whether its content is a string or one text part.
func extendMessage(ed editor, message value, text string) {
	content := message.get(keyContent)
	var lastPart value
	for part := range content.children {
		lastPart = part
	}
	switch {
	case lastPart.has(keyText):
		ed.extend(lastPart, keyText, text)
	case content.is(kindList):
		ed.push(content, textBlock, text)
	default:
		ed.extend(message, keyContent, text)
	}
}

// addUserText puts text after a turn, in a way that every model accepts.
func (r *Request) addUserText(ed editor, t turn, text string) {
	switch {
	case r.format == Messages:
		ed.push(t.content, textBlock, text)
	case r.format == Chat:
		ed.insertAfter(t.entry, userMessage.around(text))
	case r.history.is(kindString):
		ed.push(r.history, userItem, text)
	default:
		ed.insertAfter(t.entry, userItem.around(text))
	}
}

// addSummaryText puts text next to the summarizer's instruction, and reports
// whether there was a valid place for it.
func (r *Request) addSummaryText(ed editor, text string, instructed bool) bool {
	if edit := r.compactionEdit(); edit.exists() {
		ed.extend(edit, keyInstructions, text)
		return true
	}
	i := r.lastBefore(len(r.turns))
	if instructed && i >= 0 && r.turns[i].speaker == user && r.turns[i].content.exists() && !r.history.is(kindString) {
		switch r.format {
		case Chat:
			extendMessage(ed, r.turns[i].entry, text)
			return true
		case Responses:
			ed.push(r.turns[i].content, inputText, text)
			return true
		case Messages: // user text always joins a message
		}
	}
	if r.format == Responses {
		return r.addSummaryItem(ed, i, text)
	}
	if i >= 0 && r.turns[i].speaker == model && r.pending == 0 {
		i = r.lastBefore(i) // a prefill: the instruction comes before it
	}
	if i < 0 || !r.turns[i].open {
		return false
	}
	r.addUserText(ed, r.turns[i], text)
	return true
}

// addSummaryItem is addSummaryText for Responses. There the server may supply
// the instruction, so the input may end with the model's turn, or be empty.
func (r *Request) addSummaryItem(ed editor, last int, text string) bool {
	switch {
	case !r.history.exists():
		ed.pushTo(r.root, keyInput, userItem, text)
	case last < 0:
		ed.prepend(r.history, userItem.around(text))
	case r.pending > 0, r.turns[last].entry.hasType("reasoning"): // both need what follows
		return false
	default:
		r.addUserText(ed, r.turns[last], text)
	}
	return true
}
