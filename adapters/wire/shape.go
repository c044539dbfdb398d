package wire

// A kind is a set of JSON types.
type kind uint8

const (
	kindNull kind = 1 << iota
	kindBool
	kindNumber
	kindString
	kindList
	kindObject

	anyKind = kindObject<<1 - 1
)

// A shape says what a JSON value may be, and which of its parts are read. The
// scanner indexes those parts, and only checks the syntax of the rest. Any
// field may also be null, which counts as absent.
type shape struct {
	kinds    kind
	fields   []field // if it is an object
	elements *shape  // if it is a list
}

type field struct {
	key   key
	shape *shape
}

var (
	anything = &shape{kinds: anyKind}
	aString  = &shape{kinds: kindString}
	aBool    = &shape{kinds: kindBool}
	named    = objectOf(field{keyName, aString})

	toolShape   = newToolShape()
	toolsShape  = listOf(toolShape)
	resultShape = newResultShape()
	choiceShape = newChoiceShape()
	partsShape  = listOf(objectOf(field{keyType, aString}, field{keyText, aString})).or(kindString)

	requestShapes = map[Format]*shape{
		Messages:  newMessagesShape(),
		Chat:      newChatShape(),
		Responses: newResponsesShape(),
	}
)

func objectOf(fields ...field) *shape { return &shape{kinds: kindObject, fields: fields} }

func listOf(elements *shape) *shape { return &shape{kinds: kindList, elements: elements} }

// or returns a copy of the shape that allows more types.
func (s *shape) or(more kind) *shape {
	return &shape{kinds: s.kinds | more, fields: s.fields, elements: s.elements}
}

// newToolShape covers the tools of all formats, since gateways that translate
// between them accept one's spelling in another's request.
func newToolShape() *shape {
	tool, filter := objectOf(), objectOf(field{keyType, aString}, field{keyTools, listOf(named)}).or(kindString)
	tool.fields = []field{
		{keyType, aString},
		{keyName, aString},
		{keyFunction, named},
		{keyCustom, named},
		{keyNamespace, aString},
		{keyDeferLoading, aBool},
		{keyCacheControl, objectOf()},
		{keyTools, listOf(tool)},
		{keyDefinition, tool},
		{keyExecution, aString},
		{keyAllowedCallers, listOf(aString)},
		{keyMCPServerName, aString},
		{keyServerLabel, aString},
		{keyServerName, aString},
		{keyURLSources, objectOf(field{keyClientToolResults, filter}, field{keyServerToolResults, filter})},
	}
	return tool
}

// newChoiceShape covers tool_choice, which names a tool as a definition does.
func newChoiceShape() *shape {
	mode := field{keyMode, aString}
	allowed := field{keyAllowedTools, objectOf(mode, field{keyTools, toolsShape})}
	return objectOf(append([]field{mode, allowed}, toolShape.fields...)...).or(kindString)
}

// newResultShape covers each tool's result, whatever its form. Only references and texts matter.
func newResultShape() *shape {
	result := &shape{kinds: anyKind}
	result.elements = result
	result.fields = []field{
		{keyToolName, aString}, {keyToolReferences, result}, {keyContent, result}, {keySource, result},
		{keyType, anything}, {keyText, anything}, {keyData, anything}, {keyStdout, anything}, {keyStderr, anything},
	}
	return result
}

func newMessagesShape() *shape {
	block := objectOf(
		field{keyType, aString},
		field{keyText, aString},
		field{keyID, aString},
		field{keyToolUseID, aString},
		field{keyContent, resultShape},
		field{keySource, resultShape},
		field{keyCaller, objectOf(field{keyType, aString})},
		field{keyTool, toolShape.or(anyKind)},
		field{keyCacheControl, objectOf()},
	)
	block.fields = append(block.fields, field{keyToolChanges, listOf(block)})
	message := objectOf(
		field{keyRole, aString},
		field{keyContent, listOf(block).or(kindString)},
		field{keyOutputConfig, anything},
	)
	contextEdit := objectOf(field{keyType, aString}, field{keyInstructions, aString})
	return objectOf(
		field{keyMessages, listOf(message)},
		field{keySystem, partsShape},
		field{keyTools, toolsShape},
		field{keyToolChoice, choiceShape},
		field{keyMCPServers, listOf(named)},
		field{keyThread, objectOf(field{keyType, aString})},
		field{keyCompaction, contextEdit},
		field{keyContextManagement, objectOf(field{keyEdits, listOf(contextEdit)})},
	)
}

func newChatShape() *shape {
	message := objectOf(
		field{keyRole, aString},
		field{keyContent, partsShape},
		field{keyToolCallID, aString},
		field{keyToolCalls, listOf(objectOf(field{keyID, aString}))},
		field{keyFunctionCall, objectOf()},
	)
	return objectOf(
		field{keyMessages, listOf(message)},
		field{keyTools, toolsShape},
		field{keyToolChoice, choiceShape},
		field{keyParallelToolCalls, aBool},
		field{keyFunctions, toolsShape},
		field{keyFunctionCall, choiceShape},
		field{keyWebSearchOptions, objectOf()},
	)
}

func newResponsesShape() *shape {
	item := objectOf(
		field{keyType, aString},
		field{keyID, aString},
		field{keyRole, aString},
		field{keyContent, partsShape},
		field{keyCallID, aString},
		field{keyOutput, resultShape},
		field{keyTools, toolsShape},
	)
	return objectOf(
		field{keyInput, listOf(item).or(kindString)},
		field{keyInstructions, aString},
		field{keyTools, toolsShape},
		field{keyToolChoice, choiceShape},
		field{keyParallelToolCalls, aBool},
		field{keyMultiAgent, objectOf(field{keyEnabled, aBool})},
		field{keyPreviousResponseID, aString},
		field{keyConversation, objectOf().or(kindString)},
	)
}
