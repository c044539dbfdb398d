package wire

import (
	"fmt"
	"path"
	"strings"
)

// Format is the API that a request body is written for.
type Format uint8

const (
	// Messages is Anthropic's Messages API, with count_tokens.
	Messages Format = iota + 1
	// Chat is OpenAI's Chat Completions API.
	Chat
	// Responses is OpenAI's Responses API, with compact and input_tokens.
	Responses
)

var endpoints = map[string]Format{
	"/messages":               Messages,
	"/messages/count_tokens":  Messages,
	"/chat/completions":       Chat,
	"/responses":              Responses,
	"/responses/compact":      Responses,
	"/responses/input_tokens": Responses,
}

// FormatOf returns the format served at a decoded URL path, under any base
// path. It reads the path as loosely as a lenient server might, ignoring case,
// extra slashes, dot segments and parameters on the last segment.
func FormatOf(urlPath string) (Format, bool) {
	dir, last := path.Split(path.Clean("/" + strings.ToLower(urlPath)))
	if i := strings.IndexAny(last, ";?"); i >= 0 {
		last = last[:i]
	}
	clean := path.Join(dir, last)
	for suffix, f := range endpoints {
		if strings.HasSuffix(clean, suffix) {
			return f, true
		}
	}
	return 0, false
}

// String returns "messages", "chat" or "responses".
func (f Format) String() string {
	switch f {
	case Messages:
		return "messages"
	case Chat:
		return "chat"
	case Responses:
		return "responses"
	}
	return fmt.Sprintf("Format(%d)", uint8(f))
}

var anthropicErrorTypes = map[int]string{
	401: "authentication_error",
	403: "permission_error",
	404: "not_found_error",
	413: "request_too_large",
	429: "rate_limit_error",
	529: "overloaded_error",
}

// ErrorBody returns the JSON with which the format's provider would report an
// error of that HTTP status, so that its clients show the message.
func (f Format) ErrorBody(status int, message string) []byte {
	layout, serverError := `{"error":{"type":%q,"message":%s,"param":null,"code":null}}`, "server_error"
	if f == Messages {
		layout, serverError = `{"type":"error","error":{"type":%q,"message":%s}}`, "api_error"
	}
	errorType := "invalid_request_error"
	if specific, ok := anthropicErrorTypes[status]; ok && f == Messages {
		errorType = specific
	} else if status >= 500 {
		errorType = serverError
	}
	return fmt.Appendf(nil, layout, errorType, quote(message))
}
