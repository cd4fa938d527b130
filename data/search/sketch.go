package search

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// NearLimit is how many texts a search by meaning finds.
const NearLimit = 100

// Packed is an embedding at a byte for each dimension. It keeps only its direction.
type Packed []byte

// Pack takes from an embedding the part that its model gives to every text, so that
// unrelated texts come out near a cosine of 0 whatever the model, and packs the rest.
func Pack(vector, centre []float32) Packed {
	largest := float32(math.SmallestNonzeroFloat32)
	for i, x := range vector {
		largest = max(largest, x-centre[i], centre[i]-x)
	}
	packed := make(Packed, len(vector))
	for i, x := range vector {
		packed[i] = byte(int8(math.Round(float64((x - centre[i]) / largest * 127))))
	}
	return packed
}

// Cosine compares two embeddings of one model.
func (p Packed) Cosine(other Packed) float64 {
	if len(other) != len(p) {
		return 0
	}
	var dot, own, others int
	for i, b := range p {
		x, y := int(int8(b)), int(int8(other[i]))
		dot, own, others = dot+x*y, own+x*x, others+y*y
	}
	return float64(dot) / math.Sqrt(max(float64(own)*float64(others), 1))
}

const (
	sketchWords = 6
	sketchSize  = 8 * (1 + sketchWords)
)

// signs folds an embedding of any length into a fixed number of bits.
func (p Packed) signs() (signs [sketchWords]uint64) {
	var sums [64 * sketchWords]int
	for i, b := range p {
		sums[i%len(sums)] += int(int8(b))
	}
	for i, sum := range sums {
		if sum > 0 {
			signs[i/64] |= 1 << (i % 64)
		}
	}
	return signs
}

// AppendSketch adds a slot and the signs of its embedding to a page of sketches.
func AppendSketch(page []byte, slot Slot, vector Packed) []byte {
	page = binary.LittleEndian.AppendUint64(page, uint64(slot))
	for _, word := range vector.signs() {
		page = binary.LittleEndian.AppendUint64(page, word)
	}
	return page
}

// Sieve finds among sketches the few texts whose embeddings are worth reading.
type Sieve struct {
	signs [sketchWords]uint64
	need  Slot
	best  top[Slot]
}

// NewSieve starts a search for texts with some traits.
func NewSieve(query Packed, need Slot) *Sieve {
	return &Sieve{signs: query.signs(), need: need, best: top[Slot]{limit: 2 * NearLimit}}
}

// Sift reads a page of sketches.
func (s *Sieve) Sift(page []byte) {
	for ; len(page) >= sketchSize; page = page[sketchSize:] {
		differing, sketch := 0, (*[sketchSize]byte)(page)
		for i := range sketchWords {
			differing += bits.OnesCount64(s.signs[i] ^ binary.LittleEndian.Uint64(sketch[8+8*i:]))
		}
		if slot := Slot(binary.LittleEndian.Uint64(page)); s.best.admits(-float64(differing)) && slot&s.need == s.need {
			s.best.add(slot, -float64(differing))
		}
	}
}

// Slots returns what is left in the sieve.
func (s *Sieve) Slots() []Slot { return s.best.items }
