package realtime

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

func samples(n int, at func(i float64) float64) (pcm []byte) {
	for i := range n {
		pcm = binary.LittleEndian.AppendUint16(pcm, uint16(int16(at(float64(i)))))
	}
	return pcm
}

func decoded(file []byte) (pcm []byte, err error) {
	err = readWAV(iotest.HalfReader(bytes.NewReader(file)), func(piece []byte) { pcm = append(pcm, piece...) })
	return pcm, err
}

func TestSpeechAtAnyRateKeepsItsPitchAndLength(t *testing.T) {
	for _, rate := range []int{16000, 22050, Rate, 48000} {
		wave := func(i float64, rate int) float64 { return 10000 * math.Sin(2*math.Pi*440*i/float64(rate)) }
		file := WAV(samples(2*rate, func(i float64) float64 { return wave(math.Floor(i/2), rate) }))
		file[22] = 2
		binary.LittleEndian.PutUint32(file[24:], uint32(rate))
		tags := []byte("LIST\x03\x00\x00\x00abc\x00")
		pcm, err := decoded(slices.Concat(file[:36], tags, file[36:], tags))
		if err != nil || len(pcm) != 2*Rate {
			t.Fatalf("%d Hz gave %d bytes: %v", rate, len(pcm), err)
		}
		for i := 4; i < Rate-4; i++ {
			if off := float64(int16(binary.LittleEndian.Uint16(pcm[2*i:]))) - wave(float64(i), Rate); math.Abs(off) > 5 {
				t.Fatalf("at %d Hz, sample %d is off by %.0f", rate, i, off)
			}
		}
	}
}

func TestDamagedWAVIsRefusedOrBounded(t *testing.T) {
	if _, err := decoded([]byte("ID3\x04 this is an MP3 file")); err == nil {
		t.Error("an MP3 file was played")
	}
	rapid.Check(t, func(t *rapid.T) {
		file := WAV(make([]byte, 100))
		file[rapid.IntRange(0, 43).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if pcm, _ := decoded(file[:rapid.IntRange(0, len(file)).Draw(t, "end")]); len(pcm) > 300 || len(pcm)%2 != 0 {
			t.Fatalf("it gave %d bytes", len(pcm))
		}
	})
}

func TestDetectorFindsSpeechAndNotClicksOrAFan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sound := func(ms int, level float64) []byte {
		return samples(ms*Rate/1000, func(float64) float64 { return level * random.NormFloat64() })
	}
	var d detector
	if began, _ := d.hear(slices.Concat(sound(500, 30), sound(40, 6000), sound(500, 30))); began {
		t.Error("a click was taken for speech")
	}
	if d.hear(sound(5000, 600)); d.speaking {
		t.Error("a fan is still taken for speech after five seconds")
	}
	speech := slices.Concat(sound(400, 4000), sound(400, 600), sound(400, 4000))
	if _, clips := d.hear(slices.Concat(speech, sound(1000, 600))); len(clips) != 1 || !bytes.Contains(clips[0], speech) {
		t.Errorf("speech with a pause gave %d clips, or lost a part", len(clips))
	}
	if _, clips := d.hear(bytes.Repeat(speech, 60)); len(clips) != 1 || Duration(len(clips[0])) != longestSpeech || len(d.pause()) != 1 {
		t.Errorf("long speech gave %d clips", len(clips))
	}
}

func sentences(text string) (found []string) {
	for ; sentence(text) > 0; text = text[sentence(text):] {
		found = append(found, text[:sentence(text)])
	}
	return append(found, text)
}

func TestSentences(t *testing.T) {
	for _, want := range []string{"Hi! |Is it 3.5? |\"Yes.\" |Ask Dr. J. Roe", "1. Milk\n|It is 4. |Done.", "好。|是"} {
		if got := strings.Join(sentences(strings.ReplaceAll(want, "|", "")), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(1, 300).Draw(t, "times"))
		for _, s := range sentences(text) {
			if part := Portion(s, time.Duration(len(text)%7), 5); len(s) > 2*maxSentence+8 || !strings.HasPrefix(strings.TrimSpace(s), part) {
				t.Fatalf("%q is too long, or does not begin with %q", s, part)
			}
		}
	})
}
