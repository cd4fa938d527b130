package llm

import (
	"slices"
	"strings"
	"testing"
)

// FuzzReasoning holds that chunking changes nothing, that a text without tags is kept, and that a leading block is hidden.
func FuzzReasoning(f *testing.F) {
	for _, seed := range []string{"<think>a</think>\nb", "a</think>b", "Use `<think>` or (<thought>).\n```\n</thinking>\n```", " {\"a\": \"<think>\"}<reasoning>"} {
		f.Add(seed, uint8(2), false)
	}
	f.Fuzz(func(t *testing.T, reply string, size uint8, wantsJSON bool) {
		filtered := func(text string, size int) (shown string) {
			filter := reasoningFilter{wantsJSON: wantsJSON}
			take := func() {
				if filter.takeRetraction() {
					shown = ""
				}
				shown += filter.takeText()
			}
			for chunk := range slices.Chunk([]byte(text), size) {
				filter.write(string(chunk))
				take()
			}
			filter.close()
			take()
			return shown
		}
		whole := filtered(reply, len(reply)+1)
		if chunked := filtered(reply, int(size)+1); chunked != whole || !strings.Contains(reply, "<") && strings.TrimSpace(whole) != strings.TrimSpace(reply) {
			t.Fatalf("whole %q, in chunks %q", whole, chunked)
		}
		if shown := filtered("<think>"+reply+"\n</think>Yes", int(size)+1); !strings.Contains(reply, "</think>") && shown != "Yes" {
			t.Fatalf("shown %q", shown)
		}
	})
}
