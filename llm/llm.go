// Package llm is Hone's view of a language model: messages, requests, one
// streaming interface and one error type, with retry, fallback and history
// repair on top. It imports no other Hone package. Each wire protocol lives in
// a subpackage; vendors are configuration.
package llm

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"time"
)

// Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role     Role       `json:"role"`
	Text     string     `json:"text,omitempty"`
	Calls    []ToolCall `json:"calls,omitempty"`     // Assistant only
	CallID   string     `json:"call_id,omitempty"`   // Tool only: the call that this answers
	ToolName string     `json:"tool_name,omitempty"` // Tool only
	Images   []Image    `json:"-"`                   // User and Tool only
}

// Image is a picture for a model that sees.
type Image struct {
	Type string // image/png, image/jpeg, image/gif or image/webp
	Data []byte
}

// ImageTypes lists the kinds of picture that every provider takes.
func ImageTypes() []string { return []string{"image/png", "image/jpeg", "image/gif", "image/webp"} }

// AsImage reports by its content whether a file is such a picture.
func AsImage(content []byte) (Image, bool) {
	kind := http.DetectContentType(content)
	return Image{Type: kind, Data: content}, slices.Contains(ImageTypes(), kind)
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is the text that the model wrote, which may not be valid JSON.
	Args string `json:"args"`
	// Extra is provider data that must be sent back with the call.
	Extra json.RawMessage `json:"extra,omitempty"`
	// Thinking is Anthropic's sealed reasoning from before the call, which must
	// be sent back too. It is apart from Extra so that no fallback receives it.
	Thinking json.RawMessage `json:"thinking,omitempty"`
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Format asks for a reply that is one JSON value of the given schema.
type Format struct {
	Name   string
	Schema json.RawMessage
}

// Request is one call to a model.
type Request struct {
	Messages    []Message
	Tools       []ToolSpec
	Format      *Format
	MaxTokens   int      // 0 leaves the limit to the server
	Temperature *float64 // nil leaves it to the server
}

// Usage counts tokens as the provider reported them; zero means unreported.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
	// CacheRead and CacheWrite are the parts of Input that a prompt cache served and took in.
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
}

// Finish is the last chunk of a complete reply.
type Finish struct {
	Usage     Usage
	Truncated bool // the reply reached the token limit
}

// Attempt is the record of one call to one provider, failed or not.
type Attempt struct {
	Model string // provider/model
	Usage Usage
	// Estimated says that the provider gave no usage, as with a call that was stopped, so Usage is our own count.
	Estimated bool
	Duration  time.Duration
	Err       error
}

// Chunk is one piece of a streamed reply. Exactly one field is set.
type Chunk struct {
	Text   string
	Call   *ToolCall // whole, never a fragment
	Finish *Finish
	// Attempt comes from a Chain after each call. When its Err is set, the
	// text and calls streamed so far are void.
	Attempt *Attempt
}

// Model streams a reply. The stream yields a Finish, or ends with an error.
type Model interface {
	Stream(ctx context.Context, req Request) iter.Seq2[Chunk, error]
}

// NativeTools reports whether m takes tools through its protocol. A model says
// so with a method of this name, and one without it is taken to. The first call
// may ask the server, and the answer turns false once a server refuses tools.
func NativeTools(ctx context.Context, m Model) bool {
	knows, ok := m.(interface{ NativeTools(context.Context) bool })
	return !ok || knows.NativeTools(ctx)
}

// Sees reports whether m takes images, in the way that NativeTools does for tools.
func Sees(ctx context.Context, m Model) bool {
	knows, ok := m.(interface{ Sees(context.Context) bool })
	return !ok || knows.Sees(ctx)
}

// Embedder turns texts into vectors, one for each text, in order.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, Usage, error)
}

// Reply is a stream, collected.
type Reply struct {
	Text      string
	Calls     []ToolCall
	Truncated bool
	Attempts  []Attempt
}

// Collect reads a whole reply, showing each chunk to watch, which may be nil.
// On an error the reply holds the attempts and nothing of the fragment.
func Collect(ctx context.Context, m Model, req Request, watch func(Chunk)) (Reply, error) {
	var reply Reply
	var text []byte
	for chunk, err := range m.Stream(ctx, req) {
		if err != nil {
			return Reply{Attempts: reply.Attempts}, err
		}
		if watch != nil {
			watch(chunk)
		}
		switch {
		case chunk.Call != nil:
			reply.Calls = append(reply.Calls, *chunk.Call)
		case chunk.Finish != nil:
			reply.Truncated = chunk.Finish.Truncated
		case chunk.Attempt != nil:
			reply.Attempts = append(reply.Attempts, *chunk.Attempt)
			if chunk.Attempt.Err != nil {
				text, reply.Calls = nil, nil
			}
		default:
			text = append(text, chunk.Text...)
		}
	}
	reply.Text = string(text)
	return reply, nil
}
