package acp

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/fault"
)

const (
	modelOption  = "model"   // the id of a session's one config option
	defaultModel = "default" // the value that leaves the choice to the peer
)

// SetSessionConfigOption chooses the model for a session's later prompts. Any name is passed on, since
// only the peer knows which models it has.
func (a *agent) SetSessionConfigOption(
	_ context.Context,
	req sdk.SetSessionConfigOptionRequest,
) (response sdk.SetSessionConfigOptionResponse, err error) {
	choice := req.ValueId
	if choice == nil || choice.ConfigId != modelOption || choice.Value == "" {
		return response, protocolError(fault.New(fault.Invalid,
			"the only option is %q, which takes a model's name: set anything else in the peer's own config",
			modelOption))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s, err := a.sessionLocked(choice.SessionId)
	if err != nil {
		return response, protocolError(err)
	}
	s.model = string(choice.Value)
	a.rememberModel(s.model)
	if s.model == defaultModel {
		s.model = ""
	}
	response.ConfigOptions = a.configOptions(s.model, s.model)
	return response, nil
}

// requestedModel returns the model that a client names as it starts a session, or "". acpx does this for
// its --model flag, whatever the agent, and then sets only a model that the session lists.
func requestedModel(meta sdk.Meta) string {
	var claudeCode struct{ Options struct{ Model string } }
	_ = meta.Get("claudeCode", &claudeCode) // other clients send none
	return claudeCode.Options.Model
}

// rememberModel has later sessions list a model, so that a client can set it again after it loads one.
func (a *agent) rememberModel(model string) {
	err := os.MkdirAll(a.ModelsDir, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(a.ModelsDir, url.QueryEscape(model)), nil, 0o600)
	}
	if err != nil {
		a.Logger.Warn("later sessions will not list the model", "model", model, "error", err)
	}
}

// configOptions returns a session's options: a choice among the default, the requested model and those
// that were set before. Either argument may be "".
func (a *agent) configOptions(current, requested string) []sdk.SessionConfigOption {
	models := []string{requested}
	files, _ := os.ReadDir(a.ModelsDir) // it is made when a model is first set
	for _, file := range files {
		model, _ := url.QueryUnescape(file.Name())
		models = append(models, model)
	}
	slices.Sort(models)
	choices := sdk.SessionConfigSelectOptionsUngrouped{{Value: defaultModel, Name: a.Peer + "'s default"}}
	for _, model := range slices.Compact(models) {
		if model != "" && model != defaultModel {
			choices = append(
				choices,
				sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(model), Name: model},
			)
		}
	}
	return []sdk.SessionConfigOption{{Select: &sdk.SessionConfigOptionSelect{
		Type:         "select",
		Id:           modelOption,
		Name:         "Model",
		Category:     new(sdk.SessionConfigOptionCategoryModel),
		CurrentValue: sdk.SessionConfigValueId(cmp.Or(current, defaultModel)),
		Options:      sdk.SessionConfigSelectOptions{Ungrouped: &choices},
	}}}
}
