package rich

import (
	"testing"

	"hone/facades/markup"
	"hone/facades/markup/markuptest"
)

func TestLongestReplyCostsLittle(t *testing.T) {
	markuptest.Each(t, markup.MaxText, func(source string) { Split(Markdown(source), Limit{Length: 4096, Marks: 90}) }, "quoted", "bold", "long header")
}
