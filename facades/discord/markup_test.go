package discord

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hone/facades/chat/rich"
	"hone/facades/discord/discordtest"
)

func TestMarkup(t *testing.T) {
	for source, want := range map[string]string{
		"**bold** *and* ~~not~~ `a_b`":            "**bold** *and* ~~not~~ `a_b`",
		"**one *two***":                           "**one** ***two***",
		"> said\n> twice\n\nthen":                 "> said\n> twice\n\nthen",
		"3. c\n7. d":                              "3\\. c\n7\\. d",
		"[docs](https://example.com/a_b).":        "docs (<https://example.com/a_b>).",
		"see https://example.com/Go_(game), then": "see <https://example.com/Go_(game)>, then",
		"@everyone <@1> ||x|| at 10:30:15":        `\@everyone \<\@1> \|\|x\|\| at 10\:30\:15`,
		"````md\n```\n````":                       "```md\n``\u200b`\n```",
	} {
		if got := markup(rich.Markdown(source)); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

var pieces = rapid.SampledFrom([]string{
	"word", " ", "\n", "*", "**", "_", "__", "~~", "||", "`", "```", `\`, "# ", "-# ", "> ", "- ", "1. ", "<@1>", "<t:1>", "@everyone",
	":smile:", "[a](https://b.c)", "https://example.com/_a_", "😀", "<", ">",
})

func TestPlainTextNeverBecomesMarkup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text rich.Text
		for _, piece := range rapid.SliceOfN(pieces, 1, 30).Draw(t, "pieces") {
			text = append(text, rich.Span{Text: piece})
		}
		shown, marks := discordtest.Render(markup(text))
		if shown != strings.TrimRight(text.String(), " \n") || marks != nil {
			t.Fatalf("%q shows as %q, with %v", markup(text), shown, marks)
		}
	})
}

func TestPartsFitWithTheirMarkupAndLoseNothing(t *testing.T) {
	letters := strings.NewReplacer(" ", "", "\n", "", rich.Apart, "").Replace
	styles := rapid.SampledFrom([]rich.Style{0, 0, rich.Bold, rich.Italic, rich.Bold | rich.Italic, rich.Struck, rich.Code, rich.Block})
	rapid.Check(t, func(t *rapid.T) {
		var text rich.Text
		for range rapid.IntRange(1, 12).Draw(t, "spans") {
			text = append(text, rich.Span{Text: strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), ""), Style: styles.Draw(t, "style")})
		}
		limit, all := rich.Limit{Length: rapid.IntRange(30, 200).Draw(t, "length"), Marks: 2000, Written: markup}, ""
		for _, part := range rich.Split(text, limit) {
			shown, marks := discordtest.Render(markup(part))
			if all += shown; rich.Length(markup(part)) > limit.Length || slices.Contains(marks, "mention") {
				t.Fatalf("%q is over %d, or has %v", markup(part), limit.Length, marks)
			}
		}
		if letters(all) != letters(text.String()) {
			t.Fatalf("%q shows as %q", markup(text), all)
		}
	})
}

// TestMain fixes the seed. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}
