package pdftext

import (
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

// matrix is an affine map, in the order that PDF writes it.
type matrix [6]float64

func identity() matrix { return shift(0, 0) }

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// state is the part of the graphics state that places text.
type state struct {
	ctm                                        matrix
	font                                       *font
	size, scale, leading, charSpace, wordSpace float64
}

// painter follows a page's drawing operators, and puts each glyph on a sheet.
type painter struct {
	state
	saved      []state
	text, line matrix
	fonts      map[string]*font // by their dictionary, as names differ from page to page
	spans      []span
	sheet      sheet
}

// span is marked content. Its ActualText stands for all of its glyphs, as for a ligature.
type span struct {
	replaced bool
	actual   string
}

func (p *painter) run(content []byte, resources pdf.Value, depth int) (err error) {
	named := map[string]*font{}
	for op, operands := range operations(content) {
		var n matrix // the operands as numbers, padded with zeros
		for i := range min(len(operands), len(n)) {
			n[i] = operands[i].number
		}
		switch {
		case op == "Tf" && len(operands) == 2:
			p.size = n[1]
			p.font, err = p.fontNamed(operands[0].text, resources, named)
		case op == "Do" && len(operands) == 1 && depth < maxDepth/4:
			err = p.form(resources.Key("XObject").Key(operands[0].text), resources, depth)
		case op == "BDC" || op == "BMC":
			p.spans = append(p.spans, spanOf(operands))
		case op == "EMC" && len(p.spans) > 0:
			p.spans = p.spans[:len(p.spans)-1]
		case op == "Tj" || op == "TJ":
			p.show(operands)
		case (op == "'" || op == `"`) && len(operands) > 0:
			if op == `"` {
				p.wordSpace, p.charSpace = n[0], n[1]
			}
			p.move("T*", n)
			p.show(operands[len(operands)-1:])
		default:
			p.set(op, n)
			p.move(op, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *painter) set(op string, n matrix) {
	switch op {
	case "q":
		p.saved = append(p.saved, p.state)
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.ctm = n.then(p.ctm)
	case "Tc":
		p.charSpace = n[0]
	case "Tw":
		p.wordSpace = n[0]
	case "Tz":
		p.scale = n[0] / 100
	case "TL":
		p.leading = n[0]
	case "TD":
		p.leading = -n[1]
	}
}

func (p *painter) move(op string, n matrix) {
	switch op {
	case "BT":
		p.line = identity()
	case "Tm":
		p.line = n
	case "Td", "TD":
		p.line = shift(n[0], n[1]).then(p.line)
	case "T*":
		p.line = shift(0, -p.leading).then(p.line)
	default:
		return
	}
	p.text = p.line
}

func (p *painter) fontNamed(name string, resources pdf.Value, named map[string]*font) (_ *font, err error) {
	if named[name] == nil {
		value := resources.Key("Font").Key(name)
		key := value.String()
		if p.fonts[key] == nil {
			p.fonts[key], err = loadFont(value)
		}
		named[name] = p.fonts[key]
	}
	return named[name], err
}

func (p *painter) form(form, resources pdf.Value, depth int) error {
	if form.Key("Subtype").Name() != "Form" {
		return nil
	}
	content, err := streamOf(form)
	if err != nil {
		return err
	}
	if own := form.Key("Resources"); !own.IsNull() {
		resources = own
	}
	outer := p.state
	defer func() { p.state = outer }()
	if given := form.Key("Matrix"); given.Len() == 6 {
		var m matrix
		for i := range m {
			m[i] = given.Index(i).Float64()
		}
		p.ctm = m.then(p.ctm)
	}
	return p.run(content, resources, depth+1)
}

func spanOf(operands []token) span {
	for i := 1; i < len(operands); i++ {
		if operands[i-1].text == "ActualText" && operands[i].kind == str {
			if wide, ok := strings.CutPrefix(operands[i].text, "\xfe\xff"); ok {
				return span{true, fromUTF16(wide, 0)}
			}
			return span{true, strings.ToValidUTF8(operands[i].text, unknown)}
		}
	}
	return span{}
}

// show draws strings, and moves back by the numbers between them.
func (p *painter) show(operands []token) {
	for _, operand := range operands {
		if operand.kind == number {
			p.text = shift(-operand.number/1000*p.size*p.scale, 0).then(p.text)
		}
		if operand.kind != str || p.font == nil {
			continue
		}
		for raw := operand.text; len(raw) >= p.font.codeBytes; raw = raw[p.font.codeBytes:] {
			p.draw(codeOf(raw[:p.font.codeBytes]))
		}
	}
}

func (p *painter) draw(code int) {
	letters := p.font.text(code)
	if last := len(p.spans) - 1; last >= 0 && p.spans[last].replaced {
		letters, p.spans[last].actual = p.spans[last].actual, ""
	}
	width := p.font.width(code) * p.size
	at := p.text.then(p.ctm)
	along := math.Hypot(at[0], at[1])
	p.sheet.add(mark{
		text: letters, x: at[4], y: at[5], dx: at[0] / along, dy: at[1] / along,
		width: width * p.scale * along, size: math.Abs(p.size) * math.Hypot(at[2], at[3]),
	})
	width += p.charSpace
	if code == ' ' && p.font.codeBytes == 1 {
		width += p.wordSpace
	}
	p.text = shift(width*p.scale, 0).then(p.text)
}
