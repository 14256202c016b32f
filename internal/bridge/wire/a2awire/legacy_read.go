package a2awire

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	legacy "github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/v2/a2a"
)

// ReadLegacySend reads the parameters of 0.3's message/send and message/stream.
func ReadLegacySend(p legacy.MessageSendParams) (*a2a.SendMessageRequest, error) {
	var r reader
	req := &a2a.SendMessageRequest{Metadata: p.Metadata, Message: r.message(p.Message)}
	if c := p.Config; c != nil {
		req.Config = &a2a.SendMessageConfig{
			HistoryLength:     c.HistoryLength,
			ReturnImmediately: c.Blocking != nil && !*c.Blocking,
		}
		if c.PushConfig != nil {
			req.Config.PushConfig = ReadLegacyPush("", *c.PushConfig)
		}
	}
	return req, r.err
}

// ReadLegacyPush reads a task's push config from the shape of 0.3's JSON-RPC.
func ReadLegacyPush(task a2a.TaskID, c legacy.PushConfig) *a2a.PushConfig {
	config := &a2a.PushConfig{TaskID: task, ID: c.ID, URL: c.URL, Token: c.Token}
	if c.Auth != nil && len(c.Auth.Schemes) > 0 {
		config.Auth = &a2a.PushAuthInfo{Scheme: c.Auth.Schemes[0], Credentials: c.Auth.Credentials}
	}
	return config
}

// ReadLegacyEvent is the reverse of [LegacyEvent], but leaves out a task's history.
func ReadLegacyEvent(old legacy.Event) (event a2a.Event, err error) {
	var r reader
	switch e := old.(type) {
	case *legacy.Message:
		event = r.message(e)
	case *legacy.Task:
		event = &a2a.Task{
			ID:        a2a.TaskID(e.ID),
			ContextID: e.ContextID,
			Status:    r.status(e.Status),
			Metadata:  e.Metadata,
			Artifacts: convertAll(e.Artifacts, r.artifact),
		}
	case *legacy.TaskStatusUpdateEvent:
		event = &a2a.TaskStatusUpdateEvent{
			TaskID:    a2a.TaskID(e.TaskID),
			ContextID: e.ContextID,
			Status:    r.status(e.Status),
			Metadata:  e.Metadata,
		}
	case *legacy.TaskArtifactUpdateEvent:
		event = &a2a.TaskArtifactUpdateEvent{
			TaskID:    a2a.TaskID(e.TaskID),
			ContextID: e.ContextID,
			Artifact:  r.artifact(e.Artifact),
			Append:    e.Append,
		}
	}
	return event, r.err
}

// A reader converts from 0.3, and keeps the first error.
type reader struct{ err error }

// currentName is the reverse of [legacyName].
func currentName(name, prefix string) string {
	if name == "" || name == "unknown" {
		return ""
	}
	return prefix + strings.ReplaceAll(strings.ToUpper(name), "-", "_")
}

func (r *reader) status(s legacy.TaskStatus) a2a.TaskStatus {
	return a2a.TaskStatus{
		State:     a2a.TaskState(currentName(string(s.State), statePrefix)),
		Timestamp: s.Timestamp,
		Message:   r.message(s.Message),
	}
}

func (r *reader) message(m *legacy.Message) *a2a.Message {
	if m == nil {
		return nil
	}
	return &a2a.Message{
		ID:        m.ID,
		Role:      a2a.MessageRole(currentName(string(m.Role), rolePrefix)),
		TaskID:    a2a.TaskID(m.TaskID),
		ContextID: m.ContextID,
		Parts:     r.parts(m.Parts),
		Metadata:  m.Metadata,
	}
}

func (r *reader) artifact(a *legacy.Artifact) *a2a.Artifact {
	if a == nil {
		return nil
	}
	return &a2a.Artifact{ID: a2a.ArtifactID(a.ID), Name: a.Name, Parts: r.parts(a.Parts)}
}

func (r *reader) parts(old legacy.ContentParts) a2a.ContentParts {
	parts := make(a2a.ContentParts, len(old))
	for i := range old {
		var err error
		if parts[i], err = readLegacyPart(old[i]); err != nil {
			r.err = cmp.Or(r.err, fmt.Errorf("the bytes of part %d: %w", i+1, err))
		}
	}
	return parts
}

func readLegacyPart(part legacy.Part) (*a2a.Part, error) {
	switch p := part.(type) {
	case legacy.TextPart:
		return a2a.NewTextPart(p.Text), nil
	case legacy.DataPart:
		if marked, _ := p.Metadata[wrappedKey].(bool); marked {
			return a2a.NewDataPart(p.Data["value"]), nil
		}
		return a2a.NewDataPart(p.Data), nil
	case legacy.FilePart:
		switch f := p.File.(type) {
		case legacy.FileURI:
			return &a2a.Part{Content: a2a.URL(f.URI), Filename: f.Name, MediaType: f.MimeType}, nil
		case legacy.FileBytes:
			raw, err := base64.StdEncoding.DecodeString(f.Bytes)
			return &a2a.Part{Content: a2a.Raw(raw), Filename: f.Name, MediaType: f.MimeType}, err
		}
	}
	return &a2a.Part{}, nil
}
