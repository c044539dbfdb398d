package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// summarizerPrompts are phrases from the instruction that hosts put in the last user message.
var summarizerPrompts = []string{
	"CRITICAL: Respond with TEXT ONLY.", // Claude Code
	"Please create a detailed summary",  // Copilot
	"You MUST summarize",                // OpenCode v2
}

// titlePrompts are phrases from the system text of a request for a session's title.
var titlePrompts = []string{
	"You name conversations",          // OpenCode v2
	"title generator",                 // OpenCode v1
	"You are naming a coding session", // Claude Code
}

// codexTitlePrompt starts Codex's request for a title, which has tools like a turn.
const codexTitlePrompt = "Generate a concise, single-line task title"

func kindOf(r *Request) Kind {
	switch {
	case r.countsTokens(),
		r.Header.Get("x-claude-code-request-class") == "auxiliary",
		strings.HasPrefix(r.lastPrompt(), codexTitlePrompt),
		len(r.Tools) == 0 && containsAny(r.System, titlePrompts):
		return Side
	case r.compactsOnServer(), r.isCodexSummarizer(), r.isTranscriptSummarizer(),
		containsAny(r.lastPrompt(), summarizerPrompts):
		return Compaction
	}
	return Turn
}

func containsAny(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (r *Request) lastPrompt() string {
	if i := r.lastUser(); i >= 0 {
		return r.Messages[i].Text
	}
	return ""
}

func (r *Request) countsTokens() bool {
	return strings.HasSuffix(r.Path, "/count_tokens")
}

func (r *Request) isCompactEndpoint() bool {
	return strings.HasSuffix(r.Path, "/responses/compact")
}

// compactsOnServer reports whether the client expects a compaction item instead of text.
func (r *Request) compactsOnServer() bool {
	return r.isCompactEndpoint() || r.Get(`input.#(type=="compaction_trigger")`).Exists()
}

func (r *Request) isCodexSummarizer() bool {
	return gjson.Get(r.Header.Get("x-codex-turn-metadata"), "request_kind").Str == "compaction"
}

// isToollessCodexSummarizer recognizes Codex with a model it does not know. It empties the summarizer's
// tools but leaves tool_choice and the history's calls, so it is excused from the rules about those.
func (r *Request) isToollessCodexSummarizer() bool {
	return r.isCodexSummarizer() && len(r.Tools) == 0
}

// isTranscriptSummarizer recognizes OpenCode v1, which quotes the whole history in one message.
func (r *Request) isTranscriptSummarizer() bool {
	return len(r.Tools) == 0 && len(r.Messages) == 1 && strings.Contains(r.lastPrompt(), "<conversation>")
}
