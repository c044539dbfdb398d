package wire

import "slices"

// Answered returns how many messages there are up to the model's last, which it has therefore had.
func (r *Request) Answered() int {
	for i, t := range slices.Backward(r.turns) {
		if t.speaker == model {
			return i + 1
		}
	}
	return 0
}

// redact takes secrets out of every message but the model's own, which may be signed, and the system prompt.
// Hosts send attachments as the user's text, so that is included.
func (r *Request) redact(ed editor, redactions []Redaction, applied *Applied) {
	if len(redactions) == 0 {
		return
	}
	answered := r.Answered()
	for i := len(r.preamble()); i < len(r.turns); i++ {
		if r.turns[i].speaker == model {
			continue
		}
		for text := range r.turns[i].entry.readableTexts {
			quoted, isChanged := text.raw(), false
			for _, redaction := range redactions {
				if i < redaction.Start || i >= redaction.End {
					continue
				}
				if clean := redaction.Quoted(quoted); clean != nil {
					quoted, isChanged = clean, true
				}
			}
			if isChanged {
				if ed.at(text).text = quoted; i >= answered {
					applied.Redacted++
				}
			}
		}
	}
}

// readableTexts ranges over the strings in a message that a model reads as text, and so over no id or image.
func (v value) readableTexts(yield func(value) bool) {
	nodes := v.doc.nodes
	for i := v.index; i < nodes[v.index].next; i++ {
		text, isReadable := value{v.doc, i}, false
		switch nodes[i].key {
		case keyText, keyContent, keyOutput, keyStdout, keyStderr, keyInput:
			isReadable = true
		case keyData:
			isReadable = text.parent().hasType("text")
		default:
		}
		if isReadable && text.hasText() && !yield(text) {
			return
		}
	}
}
