package realtime

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
)

const (
	frameTime  = 20 * time.Millisecond
	frameBytes = 2 * Rate / int(time.Second/frameTime)

	startOfSpeech = 120 * time.Millisecond // of sound; a click or a key is shorter
	endOfSpeech   = 700 * time.Millisecond // of quiet
	leadIn        = 400 * time.Millisecond // kept from before the start was certain
	longestSpeech = time.Minute            // longer speech is passed on in parts

	quietest    = 250 // the RMS, of 32,768, below which nothing is speech
	overNoise   = 3   // how many times louder than the room speech is
	noiseFrames = 150 // the room's level is that of the quietest of so many frames
)

// detector finds speech in audio by its loudness over the room's. It counts samples, never the clock.
type detector struct {
	speaking bool

	levels [noiseFrames]float64
	frames int
	run    time.Duration // of sound while not speaking, and of quiet while speaking
	audio  []byte        // the speech so far, or the lead-in
	rest   []byte        // less than a frame
}

// hear reports whether speech began within pcm, and returns each stretch of speech that ended.
func (d *detector) hear(pcm []byte) (began bool, clips [][]byte) {
	for d.rest = append(d.rest, pcm...); len(d.rest) >= frameBytes; d.rest = d.rest[frameBytes:] {
		d.audio = append(d.audio, d.rest[:frameBytes]...)
		switch loud := d.loud(d.rest[:frameBytes]); {
		case loud != d.speaking:
			d.run += frameTime
		case loud:
			d.run = 0
		default: // a stop consonant does not undo the syllable before it
			d.run = max(d.run-frameTime/2, 0)
		}
		switch {
		case !d.speaking && d.run >= startOfSpeech:
			d.speaking, d.run, began = true, 0, true
		case !d.speaking:
			d.audio = d.audio[max(len(d.audio)-int(leadIn/frameTime)*frameBytes, 0):]
		case d.run >= endOfSpeech:
			clips = append(clips, d.audio)
			d.speaking, d.run, d.audio = false, 0, nil
		case Duration(len(d.audio)) >= longestSpeech:
			clips, d.audio = append(clips, d.audio), nil
		}
	}
	return began, clips
}

// pause ends the speech under way, and returns it if there was any.
func (d *detector) pause() (clips [][]byte) {
	if d.speaking && len(d.audio) > 0 {
		clips = append(clips, d.audio)
	}
	*d = detector{levels: d.levels, frames: d.frames}
	return clips
}

func (d *detector) loud(frame []byte) bool {
	var energy float64
	for sample := range slices.Chunk(frame, 2) {
		value := float64(int16(binary.LittleEndian.Uint16(sample)))
		energy += value * value
	}
	level := math.Sqrt(energy / float64(len(frame)/2))
	d.levels[d.frames%noiseFrames] = level
	d.frames++
	return level > max(quietest, overNoise*slices.Min(d.levels[:]))
}
