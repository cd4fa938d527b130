// Package tools says what a tool is, and holds the one gate that decides whether
// a call may run. A tool declares what it would do and never asks for itself. The
// tools live in subpackages. It may import llm and data.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"hone/data"
	"hone/llm"
)

// Effect is what a call does to the world.
type Effect int

// The effects.
const (
	Undeclared Effect = iota // anything, so it asks
	Reads                    // looks at what Hone may see, and changes nothing
	Fetches                  // gets an address, and changes nothing
	Writes                   // changes files
	Sends                    // may change something over the network
	Runs                     // runs a command
)

func (e Effect) String() string {
	return [...]string{"undeclared", "reads", "fetches", "writes", "sends", "runs"}[e]
}

// ReadOnly reports whether calls of this effect may run side by side, and in safe mode.
func (e Effect) ReadOnly() bool { return e == Reads || e == Fetches }

// Action is what one call would do, for the gate to judge and the owner to read.
type Action struct {
	Effect Effect
	// Summary is one short line, such as "read notes.txt". Detail is all that the
	// owner must see to consent, such as the whole command, and is never shortened.
	Summary, Detail string
	// Warning is told to the owner whenever the call is put to them.
	Warning string
	// URL is the address that a Fetches or Sends call goes to, when the model chose it.
	URL string
	// Target is the owner's name for where a Sends call goes, in place of a URL.
	Target string
	// Commands holds the literal words of every command that a Runs call would start.
	Commands [][]string
	// AlwaysAsk says that no standing rule can cover the call.
	AlwaysAsk bool
	// Outside says that a Writes call changes a file outside the workspace.
	Outside bool
	// Unconfined says that the call is made by a program with all the owner's rights,
	// which Hone cannot hold to its Effect. It asks unless a rule allows the tool by name.
	Unconfined bool
}

// Result is what a call gave.
type Result struct {
	Text   string
	Images []llm.Image
	File   *File // to go to the user with the answer
	// Links holds the addresses that a search engine gave, which may be fetched without asking.
	Links []string
	// Problem says that the call ran and did not succeed, such as "exit status 1". Text tells the rest.
	Problem string
	// Own says that Text is Hone's own words, such as "Wrote 3 lines". All else is untrusted data.
	Own bool
}

// File is a file as a call read it.
type File struct {
	Name, Path string
	Data       []byte
}

// Env is what a call may reach. The owner can change it between two calls.
type Env struct {
	Session string
	Scope   Scope
	Room    int // the tokens that a result may take before it is cut
	// Hosts lists the hosts, as "name" or "name:port", that may have a private address.
	Hosts []string
	// The core redacts Secrets in every result; a tool needs them only before it shortens or stores a text itself.
	Secrets data.Secrets
}

// Call is a call whose arguments are valid, ready for the gate.
type Call struct {
	Action
	Run func(ctx context.Context) (Result, error)
}

// Tool is something that the model can call.
type Tool struct {
	Name, Description string
	Server            string // the MCP server that it is of, if any
	// Usual is the effect that it is there for; only where that is read-only do its
	// calls run side by side. The gate judges each call by the call's own effect.
	Usual Effect
	// Triggers are requests for which the router should offer it.
	Triggers []string
	// Schema returns the JSON Schema of the arguments.
	Schema func() json.RawMessage
	// Prepare gets arguments that fit the schema and says what the call would do,
	// without doing it. Its error is a refusal, worded for the model.
	Prepare func(env Env, args json.RawMessage) (Call, error)
}

// Source gives tools that come and go, such as plugins and those of MCP servers.
type Source interface {
	// Tools returns the tools on offer now, and a problem for each entry that is broken.
	Tools(ctx context.Context) (tools []Tool, problems []error)
}

// New makes a tool whose arguments are the struct A. A `jsonschema:"..."` tag
// describes a field, and `omitempty` makes it optional. The schema is derived on first use.
func New[A any](name, description string, usual Effect, prepare func(env Env, args A) (Call, error), triggers ...string) Tool {
	return Tool{
		Name: name, Description: description, Usual: usual, Triggers: triggers, Schema: sync.OnceValue(schemaOf[A]),
		Prepare: func(env Env, raw json.RawMessage) (Call, error) {
			var args A
			if err := json.Unmarshal(raw, &args); err != nil {
				return Call{}, err
			}
			return prepare(env, args)
		},
	}
}

// schemaOf panics on a type that has no schema, which is a mistake in the code.
func schemaOf[A any]() json.RawMessage {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(fmt.Sprintf("tools: %v", err))
	}
	plain(schema)
	text, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("tools: %v", err))
	}
	return text
}

// plain drops what every request would pay for and no model needs.
func plain(s *jsonschema.Schema) {
	if len(s.Properties) > 0 {
		s.AdditionalProperties = nil // Check refuses unknown arguments itself, by name
	}
	if s.Types = slices.DeleteFunc(s.Types, func(t string) bool { return t == "null" }); len(s.Types) == 1 {
		s.Type, s.Types = s.Types[0], nil
	}
	for _, property := range s.Properties {
		plain(property)
	}
}
