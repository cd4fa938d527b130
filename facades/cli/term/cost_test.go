package term

import (
	"slices"
	"testing"

	"hone/facades/markup/markuptest"
)

func TestLongestReplyCostsLittle(t *testing.T) {
	markuptest.Each(t, 1<<20, func(source string) {
		p, _ := fakeTerminal(80)
		s := p.Stream()
		for piece := range slices.Chunk([]byte(source), 256) {
			s.Write(string(piece))
		}
		s.Close()
	}, "html", "long header")
}
