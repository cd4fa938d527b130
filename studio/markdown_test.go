package studio

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func TestMarkdownKeepsItsMeaningAndNothingThatLoads(t *testing.T) {
	for source, want := range map[string]string{
		"**a**\nb":                       "<strong>a</strong><br>\nb",
		"| a |\n|--:|\n| 1 |":            `<td align="right">1</td>`,
		"a <b onclick=x>c":               "a &lt;b onclick=x&gt;c",
		"<script>\nx\n</script>":         "&lt;script&gt;\nx\n&lt;/script&gt;",
		"![a *cat*](https://x.test/c)":   `nofollow">[Image: a cat]</a>`,
		"[a](https://x.test/?b=1&c=2)":   `<a href="https://x.test/?b=1&amp;c=2"`,
		"[a](java&#115;cript:alert(1))":  "<p>a</p>",
		"[a](/api/v1/files) [b](//x.te)": "<p>a b</p>",
		"see www.example.com":            `href="http://www.example.com"`,
		"a|b|c\n-|-|-\n1":                "<td>1</td>\n<td></td>",
		strings.Repeat(">", 300_000):     `<p class="verbatim">&gt;`,
	} {
		if got := string(markdown(source)); !strings.Contains(got, want) {
			t.Errorf("%.40q gave %.200q, without %q", source, got, want)
		}
	}
}

func TestNoMarkdownMakesAnElementThatRunsOrLoads(t *testing.T) {
	pieces := []string{
		"<", ">", "<img src=x onerror=y>", "<script>", "</script>", "<!--", "-->", "<?", "<![CDATA[", "![", "[", "](", ")", "]", "`", "```", "\"", "'", " ", "\n", "\n\n", "|", "|-|",
		"javascript:", "JAVASCRIPT&colon;", "data:text/html,", "https://x.test/", "a@x.test", "&#34;", "&lt;", "\\", "*", "- [x] ", "# ", "> ", "{onclick=y}", "a",
	}
	tags := strings.Fields("p br a em strong del code pre blockquote ul ol li hr h1 h2 h3 h4 h5 h6 table thead tbody tr th td input")
	attributes := strings.Fields("href title target rel class align start type checked disabled")
	address := regexp.MustCompile(`^(https?://|mailto:)`)
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 25).Draw(t, "pieces"), "")
		rendered := string(markdown(source))
		for tokens := html.NewTokenizer(strings.NewReader(rendered)); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			odd := func(a html.Attribute) bool {
				return !slices.Contains(attributes, a.Key) || a.Key == "href" && !address.MatchString(a.Val)
			}
			if token.Type != html.TextToken && (!slices.Contains(tags, token.Data) || slices.ContainsFunc(token.Attr, odd)) {
				t.Fatalf("%q gave %s", source, rendered)
			}
		}
	})
}

func TestATableCannotAskForMillionsOfCells(t *testing.T) {
	source := strings.Repeat("a|", 500) + "\n" + strings.Repeat("-|", 500) + "\n" + strings.Repeat("a\n", 1000)
	if got := len(markdown(source)); got > 10*len(source) {
		t.Errorf("%d bytes became %d", len(source), got)
	}
}

func TestADiffHidesNoInstruction(t *testing.T) {
	if got := diffLines("--- a\n+++ b\n@@ -0,0 +1 @@\n+Be \u2764\ufe0f\U000e0041\u202e\r\n"); got[0].Text != "Be \u2764\ufe0f⟨U+E0041⟩⟨U+202E⟩" {
		t.Errorf("got %q", got)
	}
}

func TestAnApprovalHidesNoCharacter(t *testing.T) {
	if got := exact("rm\u202e a\u200b\r\nb"); got != "rm⟨U+202E⟩ a⟨U+200B⟩⟨U+000D⟩\nb" {
		t.Errorf("got %q", got)
	}
}
