package a2awire

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	legacy "github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/v2/a2a"
)

// LegacyVersion is the version before 1.0. The SDK's own layer for it links gRPC
// and protobuf, whose initialisation every hook would wait for.
const LegacyVersion a2a.ProtocolVersion = "0.3"

// wrappedKey is the metadata key that marks data which is not an object, and is therefore held as the
// "value" of one. Version 0.3 has only objects, and the official SDKs do the same.
const wrappedKey = "data_part_compat"

// LegacyEvent returns an event in the shape of 0.3's JSON-RPC.
func LegacyEvent(event a2a.Event) legacy.Event {
	switch e := event.(type) {
	case *a2a.Message:
		return LegacyMessage(e)
	case *a2a.Task:
		return LegacyTask(e)
	case *a2a.TaskStatusUpdateEvent:
		return &legacy.TaskStatusUpdateEvent{
			TaskID: legacy.TaskID(
				e.TaskID,
			),
			ContextID: e.ContextID,
			Status:    legacyStatus(e.Status),
			Metadata:  e.Metadata,
			Final:     e.Status.State.Terminal() || e.Status.State == a2a.TaskStateInputRequired,
		}
	case *a2a.TaskArtifactUpdateEvent:
		return &legacy.TaskArtifactUpdateEvent{
			TaskID:    legacy.TaskID(e.TaskID),
			ContextID: e.ContextID,
			Artifact:  legacyArtifact(e.Artifact),
			Append:    e.Append,
		}
	}
	return nil
}

// LegacyTask is [LegacyEvent] for a task.
func LegacyTask(t *a2a.Task) *legacy.Task {
	return &legacy.Task{
		ID: legacy.TaskID(t.ID), ContextID: t.ContextID, Status: legacyStatus(t.Status), Metadata: t.Metadata,
		Artifacts: convertAll(t.Artifacts, legacyArtifact), History: convertAll(t.History, LegacyMessage),
	}
}

// LegacyMessage is [LegacyEvent] for a message.
func LegacyMessage(m *a2a.Message) *legacy.Message {
	return &legacy.Message{
		ID:        m.ID,
		Role:      legacy.MessageRole(legacyName(string(m.Role), rolePrefix)),
		TaskID:    legacy.TaskID(m.TaskID),
		ContextID: m.ContextID,
		Parts:     convertAll(m.Parts, legacyPart),
		Metadata:  m.Metadata,
	}
}

// LegacyPush returns a push config in the shape of 0.3's JSON-RPC.
func LegacyPush(c *a2a.PushConfig) legacy.TaskPushConfig {
	config := legacy.PushConfig{ID: c.ID, URL: c.URL, Token: c.Token}
	if c.Auth != nil {
		config.Auth = &legacy.PushAuthInfo{Schemes: []string{c.Auth.Scheme}, Credentials: c.Auth.Credentials}
	}
	return legacy.TaskPushConfig{TaskID: legacy.TaskID(c.TaskID), Config: config}
}

// LegacyPushes is [LegacyPush] for a list.
func LegacyPushes(configs []*a2a.PushConfig) []legacy.TaskPushConfig {
	return convertAll(configs, LegacyPush)
}

func legacyStatus(s a2a.TaskStatus) legacy.TaskStatus {
	status := legacy.TaskStatus{
		State:     legacy.TaskState(legacyName(string(s.State), statePrefix)),
		Timestamp: s.Timestamp,
	}
	if s.Message != nil {
		status.Message = LegacyMessage(s.Message)
	}
	return status
}

// What 1.0 puts before the names of its constants.
const (
	statePrefix = "TASK_STATE_"
	rolePrefix  = "ROLE_"
)

// legacyName turns a constant such as TASK_STATE_INPUT_REQUIRED into input-required.
func legacyName(name, prefix string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, prefix)), "_", "-")
}

func legacyArtifact(a *a2a.Artifact) *legacy.Artifact {
	return &legacy.Artifact{ID: legacy.ArtifactID(a.ID), Name: a.Name, Parts: convertAll(a.Parts, legacyPart)}
}

func legacyPart(p *a2a.Part) legacy.Part {
	file := legacy.FileMeta{Name: p.Filename, MimeType: p.MediaType}
	switch content := p.Content.(type) {
	case a2a.Raw:
		return legacy.FilePart{
			File: legacy.FileBytes{FileMeta: file, Bytes: base64.StdEncoding.EncodeToString(content)},
		}
	case a2a.URL:
		return legacy.FilePart{File: legacy.FileURI{FileMeta: file, URI: string(content)}}
	case a2a.Data:
		var fields map[string]json.RawMessage
		if data := ReadPart(p).Data; json.Unmarshal(data, &fields) != nil || fields == nil {
			return legacy.DataPart{Data: map[string]any{"value": data}, Metadata: map[string]any{wrappedKey: true}}
		}
		return legacy.DataPart{Data: toAnyMap(fields)}
	}
	return legacy.TextPart{Text: p.Text()}
}

func convertAll[In, Out any](all []In, convert func(In) Out) []Out {
	converted := make([]Out, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}
