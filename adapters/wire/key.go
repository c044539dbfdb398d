package wire

// A key is the name of a field that some shape reads. It is a number so that
// the index holds no pointers and an object's keys fit in one bit set.
type key uint8

const (
	noKey key = iota // a list element, or a field that is not read
	keyAllowedCallers
	keyAllowedTools
	keyCacheControl
	keyCallID
	keyCaller
	keyClientToolResults
	keyCompaction
	keyContent
	keyContextManagement
	keyConversation
	keyCustom
	keyData
	keyDeferLoading
	keyDefinition
	keyEdits
	keyEnabled
	keyExecution
	keyFunction
	keyFunctionCall
	keyFunctions
	keyID
	keyInput
	keyInstructions
	keyMCPServerName
	keyMCPServers
	keyMessages
	keyMode
	keyMultiAgent
	keyName
	keyNamespace
	keyOutput
	keyOutputConfig
	keyParallelToolCalls
	keyPreviousResponseID
	keyRole
	keyServerLabel
	keyServerName
	keyServerToolResults
	keySource
	keyStderr
	keyStdout
	keySystem
	keyText
	keyThread
	keyTool
	keyToolCallID
	keyToolCalls
	keyToolChanges
	keyToolChoice
	keyToolName
	keyToolReferences
	keyToolUseID
	keyTools
	keyType
	keyURLSources
	keyWebSearchOptions
)

var keyNames = [...]string{
	keyAllowedCallers:     "allowed_callers",
	keyAllowedTools:       "allowed_tools",
	keyCacheControl:       "cache_control",
	keyCallID:             "call_id",
	keyCaller:             "caller",
	keyClientToolResults:  "client_tool_results",
	keyCompaction:         "compaction",
	keyContent:            "content",
	keyContextManagement:  "context_management",
	keyConversation:       "conversation",
	keyCustom:             "custom",
	keyData:               "data",
	keyDeferLoading:       "defer_loading",
	keyDefinition:         "definition",
	keyEdits:              "edits",
	keyEnabled:            "enabled",
	keyExecution:          "execution",
	keyFunction:           "function",
	keyFunctionCall:       "function_call",
	keyFunctions:          "functions",
	keyID:                 "id",
	keyInput:              "input",
	keyInstructions:       "instructions",
	keyMCPServerName:      "mcp_server_name",
	keyMCPServers:         "mcp_servers",
	keyMessages:           "messages",
	keyMode:               "mode",
	keyMultiAgent:         "multi_agent",
	keyName:               "name",
	keyNamespace:          "namespace",
	keyOutput:             "output",
	keyOutputConfig:       "output_config",
	keyParallelToolCalls:  "parallel_tool_calls",
	keyPreviousResponseID: "previous_response_id",
	keyRole:               "role",
	keyServerLabel:        "server_label",
	keyServerName:         "server_name",
	keyServerToolResults:  "server_tool_results",
	keySource:             "source",
	keyStderr:             "stderr",
	keyStdout:             "stdout",
	keySystem:             "system",
	keyText:               "text",
	keyThread:             "thread",
	keyTool:               "tool",
	keyToolCallID:         "tool_call_id",
	keyToolCalls:          "tool_calls",
	keyToolChanges:        "tool_changes",
	keyToolChoice:         "tool_choice",
	keyToolName:           "tool_name",
	keyToolReferences:     "tool_references",
	keyToolUseID:          "tool_use_id",
	keyTools:              "tools",
	keyType:               "type",
	keyURLSources:         "url_sources",
	keyWebSearchOptions:   "web_search_options",
}

func (k key) String() string { return keyNames[k] }
