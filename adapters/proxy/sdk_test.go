package proxy_test

import (
	"errors"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

const answer, sdkSeen = "Hello there.", "read | For all."

func newAnswering(t *testing.T) strict {
	s := newStrict(t, config)
	s.server.Handle(model.Say(answer))
	return s
}

func TestAnthropicSDK(t *testing.T) {
	s := newAnswering(t)
	client := anthropic.NewMessageService(anthropicoption.WithBaseURL(s.URL), anthropicoption.WithAPIKey("dummy"))
	schema := anthropic.ToolInputSchemaParam{Properties: map[string]any{}}
	params := anthropic.MessageNewParams{
		Model: "m", MaxTokens: 100, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("[[talk]]"))},
		Tools: []anthropic.ToolUnionParam{anthropic.ToolUnionParamOfTool(schema, "read"), anthropic.ToolUnionParamOfTool(schema, "webfetch")},
	}

	message, err := client.New(t.Context(), params)
	require.NoError(t, err)
	assert.Equal(t, sdkSeen+answer, s.seen()+message.Content[0].Text, "the exchange")

	params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(anthropic.NewTextBlock("Again.")))
	var streamed anthropic.Message
	stream := client.NewStreaming(t.Context(), params)
	for stream.Next() {
		require.NoError(t, streamed.Accumulate(stream.Current()))
	}
	require.NoError(t, stream.Err())
	assert.Equal(t, sdkSeen+answer, s.seen()+streamed.Content[0].Text, "the streamed exchange")

	_, err = client.CountTokens(t.Context(), anthropic.MessageCountTokensParams{Model: "m", Messages: params.Messages, Tools: []anthropic.MessageCountTokensToolUnionParam{
		anthropic.MessageCountTokensToolParamOfTool(schema, "read"), anthropic.MessageCountTokensToolParamOfTool(schema, "webfetch"),
	}})
	require.NoError(t, err)
	assert.Equal(t, sdkSeen, s.seen(), "the count")

	_, err = client.New(t.Context(), params, anthropicoption.WithJSONSet("tools", 1))
	refused, _ := errors.AsType[*anthropic.Error](err)
	assert.Equal(t, "invalid_request_error", string(refused.Type()), "the refusal")
}

func TestOpenAISDKOnChat(t *testing.T) {
	s := newAnswering(t)
	client := openai.NewChatCompletionService(option.WithBaseURL(s.URL+"/v1"), option.WithAPIKey("dummy"))
	params := openai.ChatCompletionNewParams{
		Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("[[talk]]")},
		Tools: []openai.ChatCompletionToolUnionParam{
			openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "read"}),
			openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "webfetch"}),
		},
	}

	completion, err := client.New(t.Context(), params)
	require.NoError(t, err)
	assert.Equal(t, sdkSeen+answer, s.seen()+completion.Choices[0].Message.Content, "the exchange")

	params.Messages = append(params.Messages, completion.Choices[0].Message.ToParam(), openai.UserMessage("Again."))
	var streamed openai.ChatCompletionAccumulator
	stream := client.NewStreaming(t.Context(), params)
	for stream.Next() {
		streamed.AddChunk(stream.Current())
	}
	require.NoError(t, stream.Err())
	assert.Equal(t, sdkSeen+answer, s.seen()+streamed.Choices[0].Message.Content, "the streamed exchange")

	_, err = client.New(t.Context(), params, option.WithJSONSet("tools", 1))
	refused, _ := errors.AsType[*openai.Error](err)
	assert.Equal(t, "invalid_request_error", refused.Type, "the refusal")
}

func TestOpenAISDKOnResponses(t *testing.T) {
	s := newAnswering(t)
	client := responses.NewResponseService(option.WithBaseURL(s.URL+"/v1"), option.WithAPIKey("dummy"))
	params := responses.ResponseNewParams{
		Model: "m", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("[[talk]]")},
		Tools: []responses.ToolUnionParam{responses.ToolParamOfFunction("read", nil, false), responses.ToolParamOfFunction("webfetch", nil, false)},
	}

	response, err := client.New(t.Context(), params)
	require.NoError(t, err)
	assert.Equal(t, sdkSeen+answer, s.seen()+response.OutputText(), "the exchange")

	streamed := ""
	stream := client.NewStreaming(t.Context(), params)
	for stream.Next() {
		streamed += stream.Current().Delta
	}
	require.NoError(t, stream.Err())
	assert.Equal(t, sdkSeen+answer, s.seen()+streamed, "the streamed exchange")
}
