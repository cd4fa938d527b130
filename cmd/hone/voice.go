package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"hone/cmd/hone/config"
	"hone/cmd/hone/setup"
	"hone/core"
	"hone/core/voice"
	"hone/llm/realtime"
)

// defaultVoice is one that OpenAI's speech models all have, and that most of their imitators map to one of their own.
const defaultVoice = "alloy"

func (a *app) speech(name string) core.Speech {
	client, _, err := a.config.Connect(name)
	speaker, speaks := client.(realtime.Speaker)
	if !speaks {
		err = cmp.Or(err, errors.New("speech_model in config.yaml needs a provider with OpenAI's protocol, and "+name+" has another"))
	}
	return core.Speech{Speaker: speaker, Name: name, Voice: cmp.Or(a.config.Voice.SpeechVoice, defaultVoice), Err: err}
}

// voiceModel is asked as the voice page is shown and as a call begins. It uses no network.
func (a *app) voiceModel() (voice.Model, error) {
	a.choosing.Lock()
	settings := a.config
	a.choosing.Unlock()
	m := a.agent.Models()
	switch {
	case settings.Voice.Model != "":
		return realtimeModel(settings)
	case m.Err == nil && (m.Transcription.Name == "" || m.Speech.Name == ""):
		return voice.Model{}, errors.New("no voice model is set up; in config.yaml set voice_model, such as to openai/gpt-realtime, or both transcribe_model and speech_model, and restart Hone")
	}
	return voice.Model{Name: m.Chat.Name, Provider: realtime.Chain{
		Transcriber: m.Transcription, Model: voice.Guided{Model: m.Chat.Model}, Window: m.Chat.Window, Speaker: m.Speech, SpeechModel: m.Speech.Name, Voice: m.Speech.Voice,
	}}, cmp.Or(m.Err, m.Transcription.Err, m.Speech.Err, a.agent.Spend(m.Transcription.Name), a.agent.Spend(m.Speech.Name))
}

func realtimeModel(settings *config.Config) (voice.Model, error) {
	endpoint, err := settings.Endpoint(settings.Voice.Model)
	switch {
	case err != nil:
		return voice.Model{}, err
	case endpoint.Provider == "gemini":
		return voice.Model{Name: endpoint.Name(), Provider: realtime.Gemini{Endpoint: endpoint, Voice: settings.Voice.Name}}, nil
	case settings.Protocol(endpoint.Provider) != config.OpenAI:
		return voice.Model{}, fmt.Errorf("%s has no realtime models; in config.yaml, remove voice_model and set transcribe_model and speech_model", endpoint.Provider)
	}
	provider := realtime.OpenAI{Endpoint: endpoint, Voice: settings.Voice.Name}
	if at, model := config.Split(settings.TranscribeModel); at == endpoint.Provider {
		provider.Transcriber = model
	}
	return voice.Model{Name: endpoint.Name(), Provider: provider}, nil
}

// examineVoice tries each model that is set to listen or speak, with a second of audio or a word at most.
func (a *app) examineVoice(ctx context.Context) (findings []setup.Finding) {
	check := func(role, name string, try func(context.Context) error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if name != "" {
			findings = append(findings, finding(role+" model", name+" is ready", try(ctx)))
		}
	}
	check("transcription", a.config.TranscribeModel, func(ctx context.Context) (err error) {
		model := a.transcription(a.config.TranscribeModel)
		if err = model.Err; err == nil {
			_, used := model.Transcribe(ctx, "silence.wav", realtime.WAV(make([]byte, 2*realtime.Rate)))
			err = used.Err
		}
		return realtime.Advise(err, "transcribe_model")
	})
	check("speech", a.config.Voice.SpeechModel, func(ctx context.Context) (err error) {
		model := a.speech(a.config.Voice.SpeechModel)
		if err = model.Err; err == nil {
			err = realtime.Say(ctx, model, "Hello.", model.Voice, func([]byte) {})
		}
		return err
	})
	check("voice", a.config.Voice.Model, func(ctx context.Context) error {
		model, err := realtimeModel(a.config)
		if err == nil {
			_, err = model.Dial(ctx, realtime.Setup{}) // the session ends with ctx
		}
		return err
	})
	return findings
}

func (a *app) transcription(name string) core.Transcription {
	client, _, err := a.config.Connect(name)
	transcriber, speaks := client.(realtime.Transcriber)
	if !speaks {
		err = cmp.Or(err, errors.New("transcribe_model in config.yaml needs a provider with OpenAI's protocol, and "+name+" has another"))
	}
	return core.Transcription{Transcriber: transcriber, Name: name, Err: err}
}
