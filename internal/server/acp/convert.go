package acp

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/acpwire"
	"huddle/internal/fault"
)

func partsOf(blocks []sdk.ContentBlock) (parts []bridge.Part, err error) {
	parts = make([]bridge.Part, len(blocks))
	for i, b := range blocks {
		if link := b.ResourceLink; link != nil && strings.HasPrefix(link.Uri, "file:") {
			// This is how a user mentions a file. Few peers take links, but all can read one.
			parts[i].Text = fmt.Sprintf("[%s](%s)", link.Name, link.Uri)
		} else if parts[i], err = acpwire.ReadBlock(b); err != nil {
			return nil, fault.New(fault.Invalid, "part %d of the prompt: %w", i+1, err)
		}
	}
	return parts, nil
}

func toolStart(t bridge.ToolCall) sdk.SessionUpdate {
	return sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(
			t.ID,
		),
		Title:     cmp.Or(t.Title, t.ID),
		Kind:      sdk.ToolKind(t.Kind),
		Status:    statusOf(t.Status),
		Locations: locationsOf(t.Paths),
		RawInput:  t.Input,
		Content:   contentOf(t.Output),
	}}
}

func toolUpdate(t bridge.ToolCall) sdk.SessionUpdate {
	return sdk.SessionUpdate{ToolCallUpdate: &sdk.SessionToolCallUpdate{
		ToolCallId: sdk.ToolCallId(
			t.ID,
		),
		Title:  patch(t.Title),
		Kind:   patch(sdk.ToolKind(t.Kind)),
		Status: patch(statusOf(t.Status)),
		Locations: patchList(
			locationsOf(t.Paths),
		),
		RawInput: patchList(t.Input),
		Content:  patchList(contentOf(t.Output)),
	}}
}

func permissionOf(p bridge.Permission) sdk.ToolCallUpdate {
	t := p.Tool
	return sdk.ToolCallUpdate{
		ToolCallId: sdk.ToolCallId(t.ID),
		Title:      patch(t.Title),
		Kind:       patch(sdk.ToolKind(t.Kind)),
		Locations: patchList(
			locationsOf(t.Paths),
		),
		RawInput: patchList(t.Input),
		Content:  patchList(contentOf(p.Reason)),
	}
}

func statusOf(s bridge.ToolStatus) sdk.ToolCallStatus {
	switch s {
	case bridge.ToolRunning:
		return sdk.ToolCallStatusInProgress
	case bridge.ToolDone:
		return sdk.ToolCallStatusCompleted
	case bridge.ToolFailed, bridge.ToolDenied, bridge.ToolCanceled:
		return sdk.ToolCallStatusFailed
	}
	return ""
}

func locationsOf(paths []string) (locations []sdk.ToolCallLocation) {
	for _, path := range paths {
		locations = append(locations, sdk.ToolCallLocation{Path: path})
	}
	return locations
}

func contentOf(text string) []sdk.ToolCallContent {
	if text == "" {
		return nil
	}
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))}
}

// usageOf returns nil for what the protocol could only state as zero.
func usageOf(u bridge.Usage) *sdk.Usage {
	if u.InputTokens == nil || u.OutputTokens == nil {
		return nil
	}
	return &sdk.Usage{
		InputTokens:  *u.InputTokens,
		OutputTokens: *u.OutputTokens,
		TotalTokens:  *u.InputTokens + *u.OutputTokens,
	}
}

// patch and patchList leave an empty field unchanged in the editor.
func patch[T ~string](v T) (p sdk.Patch[T]) {
	if v != "" {
		p = sdk.PatchSet(v)
	}
	return p
}

func patchList[L ~[]T, T any](v L) (p sdk.Patch[L]) {
	if len(v) > 0 {
		p = sdk.PatchSet(v)
	}
	return p
}
