package openai

import (
	"context"
	"io"
)

// Speak returns a recording of text as it is made, which the caller closes. The format is
// wav, or opus for Opus in Ogg. OpenAI takes 4,096 characters at most.
func (c *Client) Speak(ctx context.Context, text, voice, format string) (io.ReadCloser, error) {
	resp, err := c.endpoint.Post(ctx, "audio/speech", map[string]string{
		"model": c.endpoint.Model, "input": text, "voice": voice, "response_format": format,
	})
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}
