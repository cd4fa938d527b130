package pdftext

import (
	"cmp"
	"html"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

const (
	unknown = "\uFFFD"
	maxCode = 0xFFFF
)

// font says what each code stands for, and how wide it is in ems.
type font struct {
	codeBytes    int
	letters      map[int]string
	widths       map[int]float64
	defaultWidth float64
	base         *charmap.Charmap // for the codes of a simple font that letters lacks
	unicode      bool             // the codes of a composite font are UTF-16
	guessed      bool             // the file gives no widths, as for the standard fonts
}

func loadFont(v pdf.Value) (*font, error) {
	f := &font{codeBytes: 1, letters: map[int]string{}, widths: map[int]float64{}}
	if v.Key("Subtype").Name() == "Type0" {
		f.loadComposite(v)
	} else {
		f.loadSimple(v)
	}
	toUnicode, err := streamOf(v.Key("ToUnicode"))
	for op, operands := range operations(toUnicode) {
		switch op {
		case "endbfchar":
			for ; len(operands) >= 2; operands = operands[2:] {
				f.letters[codeOf(operands[0].text)] = fromUTF16(operands[1].text, 0)
			}
		case "endbfrange":
			f.loadRanges(operands)
		}
	}
	return f, err
}

func (f *font) loadSimple(v pdf.Value) {
	unit, widths, first := 0.001, v.Key("Widths"), int(v.Key("FirstChar").Int64())
	if v.Key("Subtype").Name() == "Type3" {
		unit = v.Key("FontMatrix").Index(0).Float64()
	}
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64() * unit
	}
	if strings.HasPrefix(v.Key("BaseFont").Name(), "Courier") {
		f.defaultWidth = 0.6
	} else {
		f.guessed = widths.Len() == 0
	}
	encoding := v.Key("Encoding")
	f.base = charmap.Windows1252
	if cmp.Or(encoding.Name(), encoding.Key("BaseEncoding").Name()) == "MacRomanEncoding" {
		f.base = charmap.Macintosh
	}
	if encoding.Name() == "" && v.Key("ToUnicode").IsNull() {
		f.loadBuiltIn(v.Key("FontDescriptor").Key("FontFile"))
	}
	differences, code := encoding.Key("Differences"), 0
	for i := range differences.Len() {
		item := differences.Index(i)
		if item.Kind() == pdf.Integer {
			code = int(item.Int64())
			continue
		}
		if letters := glyph(item.Name()); letters != "" {
			f.letters[code] = letters
		}
		code++
	}
}

// loadBuiltIn reads the encoding in an embedded Type 1 font, which is all that older TeX files give.
func (f *font) loadBuiltIn(file pdf.Value) {
	program, _ := streamOf(file) // without it, the base encoding still gives most letters
	for op, operands := range operations(program) {
		if op == "eexec" {
			return // the rest is encrypted
		}
		if op == "put" && len(operands) == 2 && operands[1].kind == name {
			f.letters[int(operands[0].number)] = cmp.Or(glyph(operands[1].text), unknown)
		}
	}
}

func (f *font) loadComposite(v pdf.Value) {
	inner, encoding := v.Key("DescendantFonts").Index(0), v.Key("Encoding").Name()
	f.codeBytes, f.defaultWidth = 2, cmp.Or(inner.Key("DW").Float64(), 1000)/1000
	f.unicode = strings.Contains(encoding, "UCS2") || strings.Contains(encoding, "UTF16")
	widths := inner.Key("W")
	for i := 0; i+1 < widths.Len(); i += 2 {
		first, next := max(int(widths.Index(i).Int64()), 0), widths.Index(i+1)
		for j := range next.Len() {
			f.widths[first+j] = next.Index(j).Float64() / 1000
		}
		if next.Kind() != pdf.Array {
			i++
			for code, width := first, widths.Index(i+1).Float64(); code <= min(int(next.Int64()), maxCode); code++ {
				f.widths[code] = width / 1000
			}
		}
	}
}

// loadRanges reads "low high first" and "low high [each one]".
func (f *font) loadRanges(operands []token) {
	for len(operands) >= 3 {
		low, high, first := codeOf(operands[0].text), codeOf(operands[1].text), operands[2]
		operands = operands[3:]
		if first.kind == str {
			for code := low; code <= high; code++ {
				f.letters[code] = fromUTF16(first.text, code-low)
			}
			continue
		}
		for ; len(operands) > 0 && operands[0].kind == str; operands = operands[1:] {
			f.letters[low] = fromUTF16(operands[0].text, 0)
			low++
		}
		operands = operands[min(1, len(operands)):]
	}
}

func (f *font) text(code int) string {
	switch letters, ok := f.letters[code]; {
	case ok:
		return letters
	case f.unicode:
		return string(rune(code))
	case f.base != nil && code >= ' ':
		return string(f.base.DecodeByte(byte(code)))
	}
	return unknown
}

func (f *font) width(code int) float64 {
	if width, ok := f.widths[code]; ok {
		return width
	}
	switch letter := f.text(code); {
	case !f.guessed:
		return f.defaultWidth
	case strings.ContainsAny(letter, " !'(),-./:;I[]fijlrt|"):
		return 0.28
	case strings.ContainsAny(letter, "%@MWmw"):
		return 0.85
	case letter != strings.ToLower(letter):
		return 0.68
	}
	return 0.52
}

func codeOf(raw string) (code int) {
	for i := range len(raw) {
		code = (code<<8 | int(raw[i])) & maxCode
	}
	return code
}

// fromUTF16 decodes big-endian text, with its last unit moved on by step.
func fromUTF16(raw string, step int) string {
	var units []uint16
	for ; raw != ""; raw = raw[min(2, len(raw)):] {
		units = append(units, uint16(codeOf(raw[:min(2, len(raw))])))
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(step)
	}
	return string(utf16.Decode(units))
}

// Glyph names that are neither a letter with an accent nor an HTML entity of the same meaning.
const (
	signNames = " exclam ! quotedbl \" numbersign # percent % ampersand & quotesingle ' parenleft ( parenright ) asterisk * " +
		"hyphen - slash / zero 0 one 1 two 2 three 3 four 4 five 5 six 6 seven 7 eight 8 nine 9 semicolon ; less < equal = " +
		"greater > question ? at @ bracketleft [ backslash \\ bracketright ] asciicircum ^ underscore _ braceleft { bar | " +
		"braceright } asciitilde ~ quoteleft ‘ quoteright ’ quotedblleft “ quotedblright ” quotesinglbase ‚ quotedblbase „ " +
		"endash – emdash — ellipsis … germandbls ß sterling £ Euro € section § degree ° copyright © registered ® trademark ™ " +
		"multiply × plusminus ± periodcentered · guillemotleft « guillemotright » dotlessi ı ae æ AE Æ oe œ OE Œ " +
		"lslash ł Lslash Ł exclamdown ¡ questiondown ¿ fi fi fl fl ff ff ffi ffi ffl ffl " +
		"lessequal ≤ greaterequal ≥ approxequal ≈ equivalence ≡ element ∈ infinity ∞ summation ∑ radical √ " +
		"arrowleft ← arrowright → asteriskmath * circleplus ⊕ "
	accentNames = " grave \u0300 acute \u0301 circumflex \u0302 tilde \u0303 macron \u0304 breve \u0306 dotaccent \u0307 " +
		"dieresis \u0308 ring \u030A hungarumlaut \u030B caron \u030C cedilla \u0327 ogonek \u0328 "
)

// glyph returns the text for a glyph's name, or "". The library's table of names would be built at every start of Hone.
func glyph(name string) string {
	name, _, _ = strings.Cut(name, ".")
	if first, rest, ligature := strings.Cut(name, "_"); ligature {
		return glyph(first) + glyph(rest)
	}
	if len(name) <= 1 {
		return name
	}
	if name == "space" {
		return " "
	}
	if sign := lookUp(signNames, name); sign != "" {
		return sign
	}
	if accent := lookUp(accentNames, name[1:]); accent != "" {
		return norm.NFC.String(name[:1] + accent)
	}
	if digits, ok := strings.CutPrefix(name, "uni"); ok {
		if code, err := strconv.ParseUint(digits, 16, 16); err == nil {
			return string(rune(code))
		}
	}
	if entity := html.UnescapeString("&" + name + ";"); len([]rune(entity)) == 1 {
		return entity
	}
	return ""
}

func lookUp(pairs, name string) string {
	_, after, _ := strings.Cut(pairs, " "+name+" ")
	value, _, _ := strings.Cut(after, " ")
	return value
}
