package realtime

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

var errNotWAV = errors.New("the speech model's answer is not a WAV file of 16-bit PCM")

type wavChunk struct {
	ID   [4]byte
	Size uint32
}

type wavFormat struct {
	Encoding, Channels uint16
	Rate, ByteRate     uint32
	Block, Bits        uint16
}

// WAV makes a file of audio at Rate.
func WAV(pcm []byte) []byte {
	file := binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(36+len(pcm)))
	file = binary.LittleEndian.AppendUint32(append(file, "WAVEfmt "...), 16)
	file, _ = binary.Append(file, binary.LittleEndian, wavFormat{1, 1, Rate, 2 * Rate, 2, 16}) // its size is fixed
	return append(binary.LittleEndian.AppendUint32(append(file, "data"...), uint32(len(pcm))), pcm...)
}

// wavHeader reads up to the samples, and returns their format and size.
func wavHeader(r *bufio.Reader) (format wavFormat, size int64, err error) {
	if magic, _ := r.Peek(12); len(magic) < 12 || string(magic[:4]) != "RIFF" || string(magic[8:]) != "WAVE" {
		return format, 0, errNotWAV
	}
	for skip := 12; ; {
		var chunk wavChunk
		if _, err := r.Discard(skip); err != nil || binary.Read(r, binary.LittleEndian, &chunk) != nil {
			return format, 0, errNotWAV
		}
		switch skip = int(chunk.Size) + int(chunk.Size%2); string(chunk.ID[:]) {
		case "fmt ":
			skip -= binary.Size(format)
			_ = binary.Read(r, binary.LittleEndian, &format) // the next read fails too
		case "data":
			if format.Bits != 16 || format.Channels == 0 || format.Channels > 8 || format.Rate < 8000 || format.Rate > 192000 {
				return format, 0, errNotWAV
			} else if chunk.Size == 0 { // a server that streams does not know the size, and writes 0 or the largest
				chunk.Size = math.MaxUint32
			}
			return format, int64(chunk.Size), nil
		}
	}
}

// readWAV passes on the first channel of a file as it arrives, at Rate. Speech servers answer at
// their model's own rate, which is why they are asked for WAV and not for bare samples.
func readWAV(file io.Reader, play func(pcm []byte)) error {
	r := bufio.NewReaderSize(file, 10*frameBytes)
	format, size, err := wavHeader(r)
	if err != nil {
		return err
	}
	var pcm []byte
	block, to := make([]byte, 2*format.Channels), resampler{from: int(format.Rate)}
	for ; size >= int64(len(block)); size -= int64(len(block)) {
		if len(pcm) >= 5*frameBytes || len(pcm) > 0 && r.Buffered() < len(block) {
			play(pcm)
			pcm = nil
		}
		if _, err = io.ReadFull(r, block); err != nil {
			break
		}
		pcm = to.add(pcm, int16(binary.LittleEndian.Uint16(block)))
	}
	if pcm = to.add(to.add(pcm, 0), 0); len(pcm) > 0 {
		play(pcm)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// resampler converts to Rate along a cubic through four samples, so it lags by two. At Rate it changes nothing.
type resampler struct {
	from  int
	last  [4]float64
	seen  int
	phase int // where the next sample falls between last[1] and last[2], in parts of Rate
}

func (r *resampler) add(pcm []byte, sample int16) []byte {
	a, b, c, d := r.last[1], r.last[2], r.last[3], float64(sample)
	if r.last, r.seen = [4]float64{a, b, c, d}, r.seen+1; r.seen < 3 {
		return pcm
	}
	for ; r.phase < Rate; r.phase += r.from {
		t := float64(r.phase) / Rate
		value := b + t/2*(c-a+t*(2*a-5*b+4*c-d+t*(3*(b-c)+d-a)))
		pcm = binary.LittleEndian.AppendUint16(pcm, uint16(int16(max(math.MinInt16, min(math.Round(value), math.MaxInt16)))))
	}
	r.phase -= Rate
	return pcm
}
