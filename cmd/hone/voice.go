package main

import (
	"errors"

	"hone/core/voice"
)

// voiceModel is asked as the voice page is shown and as a call begins. It uses no network.
func (a *app) voiceModel() (voice.Model, error) {
	return voice.Model{}, errors.New("no voice model is set up; set voice_model in config.yaml")
}
