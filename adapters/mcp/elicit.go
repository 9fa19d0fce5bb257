package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const elicitDefaults = "defaults"

// acceptDefaults fills in a form with its own defaults. It declines one that needs more, or has none to give:
// accepting a form without fields would be saying yes to its question.
func acceptDefaults(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	schema, _ := request.Params.RequestedSchema.(map[string]any)
	fields, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	answers := map[string]any{}
	for name, field := range fields {
		if field, _ := field.(map[string]any); field["default"] != nil {
			answers[name] = field["default"]
		}
	}
	complete := len(answers) > 0
	for _, name := range required {
		name, _ := name.(string)
		complete = complete && answers[name] != nil
	}
	if !complete {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	return &sdk.ElicitResult{Action: "accept", Content: answers}, nil
}
