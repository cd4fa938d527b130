package openai

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"hone/llm"
)

const transcribeWait = 5 * time.Minute

// Transcribe returns the words in a recording, and what the call used. The service reads the format from the file's name.
func (c *Client) Transcribe(ctx context.Context, name string, audio []byte) (text string, used llm.Attempt) {
	ctx, cancel := context.WithTimeout(ctx, transcribeWait)
	defer cancel()
	// Messengers call Ogg .oga or .opus, which not every service knows. The name itself is none of its business.
	if name = "audio" + strings.ToLower(path.Ext(name)); http.DetectContentType(audio) == "application/ogg" {
		name = "audio.ogg"
	}
	var resp struct {
		Text  *string `json:"text"`
		Usage struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		} `json:"usage"`
	}
	start := time.Now()
	err := c.endpoint.PostFile(ctx, "audio/transcriptions", map[string]string{"model": c.endpoint.Model, "response_format": "json"}, name, audio, &resp)
	used = llm.Attempt{Model: c.endpoint.Name(), Usage: llm.Usage{Input: resp.Usage.Input, Output: resp.Usage.Output}, Duration: time.Since(start)}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		used.Err = errors.New(c.endpoint.Name() + " gave no transcript in " + transcribeWait.String())
	case err != nil:
		used.Err = err
	case resp.Text == nil:
		used.Err = c.endpoint.Fail(llm.BadRequest, "the answer holds no transcript")
	case used.Usage == llm.Usage{}: // Whisper reports seconds, and a local server nothing
		text, used.Usage.Input, used.Estimated = *resp.Text, llm.EstimateTokens(*resp.Text), true
	default:
		text = *resp.Text
	}
	return text, used
}
