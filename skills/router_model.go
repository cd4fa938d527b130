package skills

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"slices"

	"hone/data"
	"hone/data/search"
)

// modelFormat rises with any change to the file, the features or the training.
const modelFormat = 2

// A trained model is one file: the header, the print of each skill, the skill judged for each request, the end of each bucket, the
// postings by bucket, and the weights for embeddings. A request reads only the buckets of its own features.
type header struct {
	Format                                        uint32
	Basis                                         basis
	Trained                                       int64 // Unix seconds
	Texts, Skills, Past, Requests, Buckets, Width uint32
	Postings                                      uint32
	ByWords, ByBoth                               float32 // the thresholds without and with embeddings
}

// basis is what a model was trained on.
type basis struct {
	Catalog, Embedder uint64 // hashes
	Entries           uint32
	Message, Verdicts int64 // see data.RoutingStamp
}

// posting is the weight of a feature in one column: a skill, then a past or confirmed request, or rarityColumn.
type posting struct {
	feature search.Feature
	column  uint32
	weight  float32
}

const (
	rarityColumn      = math.MaxUint32
	nobody            = math.MaxUint32 // refused a past request
	postingSize       = 12
	postingsPerBucket = 64
)

type model struct {
	header
	prints       []uint64 // see printsOf
	judged, ends []uint32
	file         io.ReaderAt // an os.File is closed by the collector, as other turns may still read it
	start        int64       // of the postings
}

func bucketOf(f search.Feature, buckets uint32) uint32 { return uint32(f>>2) % buckets }

// encode lays a model out. dense holds the mean embedding and then a row for each skill and past request.
func encode(h header, prints []uint64, judged []uint32, postings []posting, dense []float32) []byte {
	h.Format, h.Requests, h.Postings = modelFormat, uint32(len(judged)), uint32(len(postings))
	h.Buckets = h.Postings/postingsPerBucket + 1
	next := make([]uint32, h.Buckets+1)
	for _, p := range postings {
		next[bucketOf(p.feature, h.Buckets)+1]++
	}
	for i := range h.Buckets {
		next[i+1] += next[i]
	}
	var file []byte
	for _, part := range []any{h, prints, judged, next[1:]} {
		file, _ = binary.Append(file, binary.LittleEndian, part) // all are of fixed size
	}
	start := len(file)
	file = append(file, make([]byte, postingSize*len(postings))...)
	for _, p := range postings {
		bucket := bucketOf(p.feature, h.Buckets)
		at := file[start+postingSize*int(next[bucket]):]
		next[bucket]++
		binary.LittleEndian.PutUint32(at, uint32(p.feature))
		binary.LittleEndian.PutUint32(at[4:], p.column)
		binary.LittleEndian.PutUint32(at[8:], math.Float32bits(p.weight))
	}
	return data.AppendFloats(file, dense)
}

// openModel returns nil for a file that is missing, damaged or of another format.
func openModel(path string) *model {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	const small = 512 << 10 // such a one is read whole, which spares each request a read for every feature
	if info, err := file.Stat(); err == nil && info.Size() <= small {
		content := make([]byte, info.Size())
		if _, err := io.ReadFull(file, content); err == nil {
			_ = file.Close()
			return modelOf(content)
		}
	} else if err == nil {
		if m := decode(file, info.Size()); m != nil {
			return m
		}
	}
	_ = file.Close() // it was only read
	return nil
}

func modelOf(content []byte) *model { return decode(bytes.NewReader(content), int64(len(content))) }

func decode(file io.ReaderAt, size int64) *model {
	m, in := &model{file: file}, io.NewSectionReader(file, 0, size)
	if binary.Read(in, binary.LittleEndian, &m.header) != nil || m.Format != modelFormat || m.Buckets == 0 || m.Past > m.Requests {
		return nil
	}
	m.start = int64(binary.Size(m.header)) + 4*(2*int64(m.Skills)+int64(m.Requests)+int64(m.Buckets))
	if size != m.denseStart()+4*int64(m.Width)*(1+int64(m.Skills)+int64(m.Past)) {
		return nil
	}
	m.prints, m.judged, m.ends = make([]uint64, m.Skills), make([]uint32, m.Requests), make([]uint32, m.Buckets)
	if binary.Read(in, binary.LittleEndian, m.prints) != nil || binary.Read(in, binary.LittleEndian, m.judged) != nil || binary.Read(in, binary.LittleEndian, m.ends) != nil ||
		!slices.IsSorted(m.ends) || m.ends[m.Buckets-1] != m.Postings {
		return nil
	}
	return m
}

func (m *model) denseStart() int64 { return m.start + postingSize*int64(m.Postings) }

// score rates every skill for a request, by its embedding too if both have one.
func (m *model) score(features []search.Feature, vector []float32) (scores, error) {
	columns, err := m.scoreWords(features)
	if err != nil {
		return scores{}, err
	}
	s := scores{skills: columns[:m.Skills], threshold: float64(m.ByWords)}
	past := columns[m.Skills:][:m.Past]
	for i, skill := range m.judged {
		switch like := columns[int(m.Skills)+i]; {
		case i < len(past) && skill != nobody && like >= refusedAgain:
			s.refused = append(s.refused, int(skill))
		case i >= len(past) && like >= confirmedAgain:
			s.confirmed = append(s.confirmed, int(skill))
		}
	}
	if s.embedded = m.Width > 0 && len(vector) == int(m.Width); s.embedded {
		s.threshold, err = float64(m.ByBoth), m.addMeaning(columns[:m.Skills+m.Past], vector)
	}
	// A request that is like one that wanted no skill has more to prove.
	if len(past) > 0 {
		s.threshold += likePast * float64(max(slices.Max(past), 0))
	}
	return s, err
}

func (m *model) scoreWords(features []search.Feature) ([]float32, error) {
	// The request's vector is known only after the last rarity, so each group is summed apart and scaled then.
	var sums [search.Groups][]float32
	for group := range sums {
		sums[group] = make([]float32, m.Skills+m.Requests)
	}
	rarities := make(map[search.Feature]float32, len(features))
	var buffer []byte
	for _, f := range features {
		var err error
		if buffer, err = m.bucket(buffer, f); err != nil {
			return nil, err
		}
		rarity, sum := search.Rarity(0, int(m.Texts)), sums[f.Group()]
		for at := buffer; len(at) > 0; at = at[postingSize:] {
			if search.Feature(binary.LittleEndian.Uint32(at)) != f {
				continue
			}
			column, weight := binary.LittleEndian.Uint32(at[4:]), math.Float32frombits(binary.LittleEndian.Uint32(at[8:]))
			if column == rarityColumn { // which comes first
				rarity = weight
			} else if int(column) < len(sum) {
				sum[column] += rarity * weight
			}
		}
		rarities[f] = rarity
	}
	var scales [search.Groups]float32
	for i, weight := range search.Weigh(features, func(f search.Feature) float32 { return rarities[f] }).Weights {
		scales[features[i].Group()] = weight / rarities[features[i]]
	}
	columns := make([]float32, len(sums[0]))
	for group, sum := range sums {
		row{values: sum}.addTo(columns, scales[group])
	}
	return columns, nil
}

// bucket reads the postings among which a feature's are.
func (m *model) bucket(buffer []byte, f search.Feature) ([]byte, error) {
	bucket, from := bucketOf(f, m.Buckets), uint32(0)
	if bucket > 0 {
		from = m.ends[bucket-1]
	}
	size := postingSize * int(m.ends[bucket]-from)
	buffer = slices.Grow(buffer[:0], size)[:size]
	if size == 0 {
		return buffer, nil
	}
	_, err := m.file.ReadAt(buffer, m.start+postingSize*int64(from))
	return buffer, err
}

// addMeaning blends the scores by embedding into those by words.
func (m *model) addMeaning(byWords, vector []float32) error {
	const rowsAtOnce = 32
	width := int(m.Width)
	buffer, at := make([]byte, 4*width*rowsAtOnce), m.denseStart()
	if _, err := m.file.ReadAt(buffer[:4*width], at); err != nil {
		return err
	}
	vector, at = centred(vector, data.Floats(buffer[:4*width])), at+int64(4*width)
	for part := range slices.Chunk(byWords, rowsAtOnce) {
		rows := buffer[:4*width*len(part)]
		if _, err := m.file.ReadAt(rows, at); err != nil {
			return err
		}
		at += int64(len(rows))
		for i := range part {
			var byMeaning float32
			for j, x := range vector {
				byMeaning += x * math.Float32frombits(binary.LittleEndian.Uint32(rows[4*(i*width+j):]))
			}
			part[i] = blend(part[i], byMeaning)
		}
	}
	return nil
}
