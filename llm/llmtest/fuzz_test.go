package llmtest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"hone/llm"
	"hone/llm/anthropic"
	"hone/llm/ollama"
	"hone/llm/openai"
)

// answering stands in for the network.
type answering struct{ body func() io.Reader }

func (a answering) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(a.body())}, nil
}

// FuzzStreams holds that each protocol's stream ends in one finish or one error of ours,
// and reads the same a byte at a time.
func FuzzStreams(f *testing.F) {
	f.Add(uint8(0), `data: {"choices":[{"delta":{"content":"a","tool_calls":[{"index":0,"id":"1","function":{"name":"f","arguments":"{"}}]}}]}`+"\n\n"+
		`data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":2}}}`+"\r\n\r\ndata: [DONE]\n")
	f.Add(uint8(0), `{"choices":[{"message":{"content":[{"type":"text","text":"a"}]}}],"usage":{"completion_tokens":-1}}`)
	f.Add(uint8(1), `{"message":{"content":"a","tool_calls":[{"function":{"name":"f","arguments":{}}}]}}`+"\n"+`{"done":true,"eval_count":1}`+"\n"+`{"error":"x"}`)
	f.Add(uint8(2), `data: {"type":"message_start","message":{"usage":{"input_tokens":3}}}`+"\n\n"+
		`data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"1","name":"f"}}`+"\n\n"+
		`data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{}"}}`+"\n\n"+
		`data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":1}}`+"\n\n"+`data: {"type":"message_stop"}`+"\n\n")
	f.Fuzz(func(t *testing.T, protocol uint8, body string) {
		defer func(network http.RoundTripper) { http.DefaultTransport = network }(http.DefaultTransport)
		read := func(through func(io.Reader) io.Reader) (told string) {
			http.DefaultTransport = answering{func() io.Reader { return through(strings.NewReader(body)) }}
			e, ends := llm.Endpoint{Provider: "p", Model: "m", BaseURL: "http://model.invalid"}, 0
			for chunk, err := range []llm.Model{openai.New(e), ollama.New(e), anthropic.New(e)}[protocol%3].Stream(t.Context(), llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "hi"}}}) {
				if told += fmt.Sprintln(chunk.Text, chunk.Call, chunk.Finish, err); ends > 0 || err != nil && llm.KindOf(err) == 0 {
					t.Fatal(told)
				} else if err != nil || chunk.Finish != nil {
					ends++
				}
			}
			if ends != 1 {
				t.Fatal(told)
			}
			return told
		}
		if whole, bytewise := read(func(r io.Reader) io.Reader { return r }), read(iotest.OneByteReader); whole != bytewise {
			t.Fatalf("whole:\n%s\na byte at a time:\n%s", whole, bytewise)
		}
	})
}
