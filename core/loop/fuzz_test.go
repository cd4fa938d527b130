package loop

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzWritten holds that a reply without calls is left as it is, that what is quoted never
// runs, and that a marked call carries any text to its tool unchanged.
func FuzzWritten(f *testing.F) {
	for _, seed := range []string{
		`I'll look. <tool_call>{"name": "a", "arguments": {"b": 1}}</tool_call>`, `[TOOL_CALLS][{"function": {"name": "a", "parameters": {}}}]`,
		"<function=a><parameter=b>\nc\n</parameter></function>", "```json\n{name: 'a', arguments: {}}\n```",
	} {
		f.Add(seed)
	}
	yes, no := func(string) bool { return true }, func(string) bool { return false }
	f.Fuzz(func(t *testing.T, reply string) {
		text, calls, unsure := written(reply, yes, no)
		if len(calls) == 0 && text != reply || len(calls) > 0 && (unsure || !strings.HasPrefix(strings.TrimSpace(reply), text)) {
			t.Fatalf("%q, %v, %v", text, calls, unsure)
		}
		if _, calls, _ := written(reply, yes, yes); len(calls) > 0 {
			t.Fatalf("quoted, and yet %v", calls)
		}
		args, _ := json.Marshal(map[string]string{"text": reply})
		_, calls, _ = written(`<tool_call>{"name": "a", "arguments": `+string(args)+`}</tool_call>`, yes, no)
		if utf8.ValidString(reply) && (len(calls) > 1 || len(calls) == 1 && calls[0].Args != string(args) || len(calls) == 0 && !strings.Contains(reply, "[TOOL_CALLS]")) {
			t.Fatalf("%s became %v", args, calls)
		}
	})
}
