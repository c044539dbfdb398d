package engine

import "encoding/binary"

// cacheKey returns what tells an event from all others, or "" for one that will not come again.
func (ev *Event) cacheKey() string {
	// What a call does depends on the disk as well.
	if ev.Type == ToolCall || ev.Type == Prompt || ev.Tokens != (Tokens{}) || ev.Call != "" || ev.Text != "" || len(ev.Args)+len(ev.Extra) > maxCachedEventBytes {
		return ""
	}
	key := make([]byte, 0, 2048)
	for _, field := range ev.texts() {
		key = appendText(key, field[1])
	}
	key = appendText(appendText(key, string(ev.Args)), string(ev.Extra))
	for _, flag := range [...]bool{bool(ev.Error), ev.CannotAsk, ev.Synthetic, ev.Tools != nil} {
		if key = append(key, 0); flag {
			key[len(key)-1] = 1
		}
	}
	if key = appendTools(key, ev.Tools); len(key) > maxCachedEventBytes {
		return ""
	}
	return string(key)
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func appendTools(key []byte, tools []string) []byte {
	for _, tool := range tools {
		key = appendText(key, tool)
	}
	return key
}
