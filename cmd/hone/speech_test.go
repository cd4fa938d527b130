package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"hone/facades/telegram/telegramtest"
	"hone/llm/llmtest"
	"hone/llm/realtime/realtimetest"
)

// speaks gives a world its transcription and speech models, and more settings.
func (w *chatWorld) speaks(t *testing.T, more string, heard ...string) *realtimetest.Server {
	server, err := realtimetest.Start(realtimetest.Script{Heard: heard})
	must(t, err)
	t.Cleanup(server.Close)
	w.write("secrets.yaml", fmt.Sprintf("api_keys: {local: %s, gemini: %[1]s}", realtimetest.Key))
	w.write("config.yaml", fmt.Sprintf("transcribe_model: local/ear\nspeech_model: local/mouth\n%s\nproviders:\n  local: {base_url: %s/v1}\n  gemini: {base_url: %[2]s}", more, server.URL))
	return server
}

func TestTelegramAnswersAVoiceNoteInWritingAndByVoice(t *testing.T) {
	w, api := telegramWorld(t)
	w.speaks(t, "daily_cap: 1\nprices: {local/mouth: {input: 1000, output: 0}}", "one", "two", "three", "four")
	w.answers(func(request string, _ llmtest.Call) *llmtest.Response {
		return &llmtest.Response{Text: "Heard **" + request + "**.\n```\ncode\n```\n" + map[string]string{"three": strings.Repeat("word ", 1200)}[request]}
	})
	var fault atomic.Pointer[telegramtest.Fault]
	api.Intercept(func(call telegramtest.Call) *telegramtest.Fault {
		if call.Method == "sendVoice" {
			return fault.Swap(nil)
		}
		return nil
	})
	w.start()
	speak := func(want string) {
		t.Helper()
		api.Say(tgPost{From: int64(theOwner), File: &tgFile{Kind: "voice", Type: "audio/ogg", Data: []byte("OggS")}})
		w.expect(theOwner, want)
		w.settled()
	}
	fault.Store(&telegramtest.Fault{Status: http.StatusTooManyRequests, Description: "Too Many Requests", RetryAfter: 1})
	speak("Heard one.")
	w.tell(theOwner, "typed", "Heard typed.")
	fault.Store(&telegramtest.Fault{Status: http.StatusBadRequest, Description: "Bad Request: VOICE_MESSAGES_FORBIDDEN"})
	speak("Heard two.")
	speak("Heard three.") // which is longer than the speech model takes, and uses up the day's money
	speak("Heard four.")
	var notes []string
	for _, m := range api.Sent(0) {
		if m.File != nil && m.File.Kind == "voice" {
			notes = append(notes, strings.TrimPrefix(string(m.File.Data), realtimetest.Ogg))
		}
	}
	if len(notes) != 2 || notes[0] != "Heard one." || !strings.HasPrefix(notes[1], "Heard three. word") {
		t.Errorf("the voice notes were %.40q", notes)
	}
	for _, text := range []string{"Heard one.", "VOICE_MESSAGES_FORBIDDEN", "Heard four.", "local/mouth is paused"} {
		if w.count(theOwner, text) != 1 {
			t.Errorf("%q was not sent once: %.80q", text, w.texts(theOwner))
		}
	}
}

func TestDoctorTriesTheVoiceModels(t *testing.T) {
	w, _ := telegramWorld(t)
	for settings, want := range map[string]string{
		"voice_model: local/talk":                      "ok    voice model: local/talk is ready",
		"voice_model: gemini/talk\nvoice_name: Kore":   "ok    voice model: gemini/talk is ready",
		"voice_model: gemini/talk\nvoice_name: Nobody": "Nobody). Check voice_model and voice_name",
	} {
		w.speaks(t, settings)
		out, _ := w.command("doctor").Output() // it has other things to find
		for _, want := range []string{want, "ok    transcription model: local/ear", "ok    speech model: local/mouth"} {
			if !strings.Contains(string(out), want) {
				t.Errorf("with %q, doctor did not say %q:\n%s", settings, want, out)
			}
		}
	}
}
