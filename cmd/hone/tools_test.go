package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hone/llm"
	"hone/llm/llmtest"
)

func hundredTools() (names []string) {
	for verb := range strings.FieldsSeq("create get list update delete archive share export count rename") {
		for noun := range strings.FieldsSeq("invoice contact ticket calendar playlist recipe parcel booking sensor branch") {
			names = append(names, verb+"_"+noun)
		}
	}
	return names
}

// manyTools is an MCP server of 100 tools.
func manyTools() {
	type arguments struct {
		ID   string `json:"id" jsonschema:"the identifier of the record, as another tool of this server gave it"`
		Note string `json:"note,omitempty" jsonschema:"a remark to store in the record's history"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "many"}, nil)
	for _, name := range hundredTools() {
		tool := &mcp.Tool{Name: name, Description: "Use this to " + strings.ReplaceAll(name, "_", " one ") + " in the connected account, and get the record back."}
		mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, a arguments) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf("did %s to %s", name, a.ID)}}}, nil, nil
		})
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func TestHundredMCPToolsCostNothingAndEachIsReached(t *testing.T) {
	// This model knows only the words of the request. It searches for them, and calls the first tool that it is told of.
	server, err := llmtest.Start(func(call llmtest.Call) llmtest.Response {
		last := call.Messages[len(call.Messages)-1]
		_, wish, _ := strings.Cut(last.Text, "]\n\nPlease ")
		switch name, _, _ := strings.Cut(last.Text, ":"); {
		case wish != "":
			return llmtest.Response{Calls: []llm.ToolCall{{Name: "find_tools", Args: fmt.Sprintf(`{"query": %q}`, wish)}}}
		case last.ToolName == "find_tools":
			return llmtest.Response{Calls: []llm.ToolCall{{Name: "call_tool", Args: fmt.Sprintf(`{"name": %q, "arguments": {"id": "7"}}`, name)}}}
		default:
			return llmtest.Response{Text: last.Text}
		}
	})
	must(t, err)
	defer server.Close()
	h := newHone(t, "HONE_MODEL=openai/scripted", "HONE_BASE_URL="+server.URL+"/v1", "PATH="+os.Getenv("PATH"))
	h.write("config.yaml", "learning:\n  enabled: false\n")
	h.run("ask", "hi")
	h.run("mcp", "add", "crm", "--", "many-tools")
	h.run("ask", "hi")
	if without, with := len(server.Calls()[0].Body), len(server.Calls()[1].Body); without > 5000 || with > 7000 {
		t.Fatalf(`"hi" takes %d bytes, and %d with 100 tools`, without, with)
	}
	h.run("allow", "tool", "crm_*")
	var input, want strings.Builder
	for _, name := range hundredTools() {
		fmt.Fprintf(&input, "Please %s\n/new\n", strings.ReplaceAll(name, "_", " my "))
		fmt.Fprintf(&want, "did %s to 7\n", name)
	}
	repl := h.command()
	repl.Stdin = strings.NewReader(input.String())
	out, err := repl.Output()
	for line := range strings.Lines(want.String()) {
		if !strings.Contains(string(out), line) {
			t.Errorf("never %s(%v)", line, err)
		}
	}
	if first := server.Calls()[2]; !strings.Contains(first.Last(), "crm_create_invoice: Use this") || len(first.Body) > 7000 {
		t.Errorf("the router did not offer the tool, within 7 KB: %d bytes: %s", len(first.Body), first.Last())
	}
}
