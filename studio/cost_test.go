package studio

import (
	"testing"

	"hone/facades/markup"
	"hone/facades/markup/markuptest"
)

func TestLongestReplyCostsLittle(t *testing.T) {
	markuptest.Each(t, markup.MaxText, func(source string) { markdown(source) }, "gaps", "image")
}
