package search

import (
	"math/bits"
	"strings"
)

// Slot is a text's number in an index. It says enough about the text to rank it unread:
//
//	episode | position in it (6 bits) | Told | Question | length (3 bits)
//
// An episode is a run of messages of one session, so the texts around a slot are its context.
type Slot int64

const (
	traitBits, positionBits = 5, 6
	// EpisodeBits is how far left of a slot's end its episode stands.
	EpisodeBits = traitBits + positionBits
	// Positions is the most texts in an episode.
	Positions = 1 << positionBits
	// TraitMask covers the traits of a slot.
	TraitMask Slot = 1<<traitBits - 1

	// Told marks a message that tells something, and so may be recalled unasked, and a passage that is a fact.
	Told Slot = 1 << 4
	// Question marks a text that ends by asking.
	Question Slot = 1 << 3

	lengthMask Slot = 7
	// unread stands for the traits of a text that is known only as the neighbour of another.
	unread = Told | 3
)

// Traits returns the end of a slot for a text with some keys.
func Traits(text string, keys int, told bool) Slot {
	traits := Slot(min(bits.Len(uint(keys/2)), int(lengthMask)))
	if endsAsking(strings.TrimSpace(text)) {
		traits |= Question
	}
	if told {
		traits |= Told
	}
	return traits
}

// SlotAt returns a slot without traits.
func SlotAt(episode int64, position int) Slot {
	return Slot(episode<<EpisodeBits | int64(position)<<traitBits)
}

// Episode returns the number of the slot's episode.
func (s Slot) Episode() int64 { return int64(s >> EpisodeBits) }

// Position returns the slot's place in its episode, from 0.
func (s Slot) Position() int { return int(s>>traitBits) % Positions }

// Place is the slot without its traits.
func (s Slot) Place() Slot { return s &^ TraitMask }

const highestPrior = 1.1

// Prior says how likely a text is to hold an answer, whatever the question. A few words
// seldom do, and a very long text shares words with everything.
func (s Slot) Prior() float64 {
	prior := [...]float64{0.7, 0.8, 0.9, 1, highestPrior, highestPrior, 0.9, 0.6}[s&lengthMask] // under 2, 4, 8 … keys
	if s&Question != 0 {
		prior *= 0.8
	}
	return prior
}
