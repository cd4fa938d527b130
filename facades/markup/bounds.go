package markup

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The parser's time grows with the square of a text's nesting, and of the marks in one paragraph. Past these bounds, marks stay text.
const (
	maxDepth = 20 // a list takes two levels
	// maxEffort bounds a paragraph's marks times its bytes.
	maxEffort = 1 << 23
	// maxNestedLines bounds a text's lines times their depth, as a blank line is one byte and goes on with every level.
	maxNestedLines = 1 << 16
	// maxEscapedPipes bounds the \| in a text's tables, each of which is compared with all the others.
	maxEscapedPipes = 2000
)

// MaxText is the longest text that Studio and the messengers format. They read all of it each time that it grows.
const MaxText = 256 << 10

// shallow is a parser of lists or quotations that stops nesting.
type shallow struct{ parser.BlockParser }

func (p shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

func (p shallow) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	e := effortOf(pc)
	if e.nestedLines++; e.nestedLines > maxNestedLines {
		return parser.Close
	}
	return p.BlockParser.Continue(node, reader, pc)
}

func blockParsers() []util.PrioritizedValue {
	parsers := parser.DefaultBlockParsers()
	for i, p := range parsers {
		if p.Value == parser.NewListParser() || p.Value == parser.NewBlockquoteParser() {
			parsers[i].Value = shallow{p.Value.(parser.BlockParser)}
		}
	}
	return parsers
}

// sparing is a parser of marks that gives up on a paragraph that has too many for its length.
type sparing struct{ parser.InlineParser }

// effort is what has been spent on a text, and on the paragraph being read.
type effort struct {
	nestedLines, escapedPipes int

	block ast.Node
	spent int
}

var effortKey = parser.NewContextKey()

func effortOf(pc parser.Context) *effort {
	return pc.ComputeIfAbsent(effortKey, func() any { return new(effort) }).(*effort)
}

func (p sparing) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	e := effortOf(pc)
	if e.block != block {
		e.block, e.spent = block, 0
	}
	lines := block.Lines()
	if e.spent += lines.At(lines.Len()-1).Stop - lines.At(0).Start; e.spent > maxEffort {
		return nil
	}
	return p.InlineParser.Parse(block, reader, pc)
}

func (p sparing) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(block, reader, pc)
	}
}

func spared(parsers ...util.PrioritizedValue) []util.PrioritizedValue {
	for i, p := range parsers {
		parsers[i].Value = sparing{p.Value.(parser.InlineParser)}
	}
	return parsers
}
