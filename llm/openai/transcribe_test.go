package openai_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"hone/llm"
	"hone/llm/openai"
)

func TestTranscriptionRequestIsWhatTheSDKSends(t *testing.T) {
	requests := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		audio, _ := io.ReadAll(file)
		requests <- fmt.Sprintln(r.Method, r.URL.Path, r.Header.Get("Authorization"), r.MultipartForm.Value, header.Filename, string(audio))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"text": "Buy milk.", "usage": {"type": "tokens", "input_tokens": 14, "output_tokens": 4, "total_tokens": 18}}`)
	}))
	defer server.Close()
	audio := []byte("OggS\x00\x02 sound")
	text, used := openai.New(llm.Endpoint{Provider: "openai", Model: "whisper-1", BaseURL: server.URL + "/v1", APIKey: "dummy"}).Transcribe(t.Context(), "file_7.oga", audio)
	if used.Err != nil || text != "Buy milk." || used.Usage != (llm.Usage{Input: 14, Output: 4}) || used.Estimated {
		t.Fatalf("got %q, %+v", text, used)
	}
	official := sdk.NewClient(option.WithBaseURL(server.URL+"/v1"), option.WithAPIKey("dummy"))
	if _, err := official.Audio.Transcriptions.New(t.Context(), sdk.AudioTranscriptionNewParams{
		Model: "whisper-1", File: sdk.File(bytes.NewReader(audio), "audio.ogg", "audio/ogg"), ResponseFormat: sdk.AudioResponseFormatJSON,
	}); err != nil {
		t.Fatal(err)
	}
	if ours, theirs := <-requests, <-requests; ours != theirs {
		t.Errorf("we send %sand the SDK %s", ours, theirs)
	}
}
