package markup

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

func TestMarksPastTheBoundsStayText(t *testing.T) {
	for _, c := range []struct {
		source      string
		kind        ast.NodeKind
		least, most int
	}{
		{strings.Repeat("> ", 10) + "a", ast.KindBlockquote, 10, 10},
		{strings.Repeat(">", 100_000) + "a", ast.KindBlockquote, maxDepth, maxDepth},
		{strings.Repeat("- ", 100_000) + "a", ast.KindList, maxDepth / 2, maxDepth / 2},
		{strings.Repeat(strings.Repeat("[a](b) *c* ", 200)+"\n\n", 50), ast.KindLink, 10_000, 10_000},
		{strings.Repeat("|a|\n|-|\n|`\\|`|\n\n", 3000), gfm.KindTable, maxEscapedPipes, maxEscapedPipes},
		{strings.Repeat("[a](b) ", 50_000), ast.KindLink, 1, 100},
	} {
		count := 0
		_ = ast.Walk(NewParser().Parse(text.NewReader([]byte(c.source))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering && n.Kind() == c.kind {
				count++
			}
			return ast.WalkContinue, nil
		})
		if count < c.least || count > c.most {
			t.Errorf("%.20q… has %d of %v", c.source, count, c.kind)
		}
	}
}
