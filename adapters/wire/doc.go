// Package wire reads the body of a model request and splices edits into it.
//
// It knows Anthropic Messages, OpenAI Chat Completions and OpenAI Responses,
// and the rules by which their servers reject a request. It decides nothing and
// keeps no state: the caller says which tools go and which text is added.
//
// [Parse] validates the body and indexes the fields that matter in one pass.
// [Request.Apply] returns slices of that body with the new text between them,
// so bytes that are not edited go upstream exactly as they came.
//
// [Meter] reads the usage of a reply.
//
// Edits only append, or redact a message the same way each time. When a request extends an earlier one, the same edits give
// a body that extends the earlier result, which keeps prompt caches and signed
// thinking valid. The exception is a change in [Applied.Retained]: a server
// would reject the request without those definitions.
package wire
