package whatsapp

import (
	"net/http"
	"testing"

	"hone/core/tasks"
	"hone/facades/chat/rich"
	"hone/facades/whatsapp/whatsapptest"
)

func TestMarkup(t *testing.T) {
	for source, want := range map[string]string{
		"**bold** *and* ~~not~~ `a_b`":      "*bold* _and_ ~not~ `a_b`",
		"# One\n\n**two\nlines**":           "*One*\n\n*two*\n*lines*",
		"> said\n> twice":                   "> said\n> twice",
		"[docs](https://example.com/_a_/b)": "docs (https://example.com/_a_/b)",
		"```go\nx := *p * *q\n```":          "```x := *p * *q```",
	} {
		if got := markup(rich.Markdown(source)); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestPlainTextKeepsItsMarks(t *testing.T) {
	for _, text := range []string{"call __init__ first", "rm *.txt or *.md*", "_a_ _b_ ~c~", "2*3*4 and snake_case_x", "(*x*), *y*", "~5 to ~7", "a * b * c"} {
		if sent := markup(rich.Plain(text)); whatsapptest.Render(sent) != text {
			t.Errorf("%q is sent as %q, and shows as %q", text, sent, whatsapptest.Render(sent))
		}
	}
}

func TestRefusalsTellTheQueueWhatToDo(t *testing.T) {
	n := &Number{}
	for code, want := range map[int]string{130429: "wait", 131056: "wait", 80007: "wait", 131048: "wait", 190: "retry", 200: "retry", 131000: "retry", 100: "give up", 131026: "give up"} {
		err, got := n.explain(refusal{Code: code}, http.StatusBadRequest), "retry"
		if tasks.IsPermanent(err) {
			got = "give up"
		} else if tasks.WaitOf(err) > 0 {
			got = "wait"
		}
		if got != want {
			t.Errorf("%d: %s, want %s", code, got, want)
		}
	}
}
