package memory

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"hone/data"
	"hone/data/search"
)

// notesFolder grows by a file a day, so a turn looks at the folder and not at each file.
const notesFolder = "context/"

func isNote(file string) bool { return strings.HasPrefix(file, notesFolder) }

// refresh indexes the files that changed. It returns what it could not index,
// which leaves the rest of memory usable.
func (m *Memory) refresh() (problems []error) { return m.update(true) }

// Refresh brings the index up to date with the files.
func (m *Memory) Refresh() error { return errors.Join(m.refresh()...) }

// update is refresh, except that unless thorough it trusts the notes of a folder that has not changed.
func (m *Memory) update(thorough bool) (problems []error) {
	m.indexing.Lock()
	defer m.indexing.Unlock()
	known, err := m.stamps(`file <= 'context/' UNION ALL SELECT file, stamp FROM memory_files WHERE scope = ?1 AND file >= 'context0'`)
	present := map[string]string{}
	if stamp, missing := data.Stamp(m.Path(notesFolder)); missing == nil {
		present[notesFolder] = stamp
	}
	if thorough = thorough || present[notesFolder] != known[notesFolder]; thorough && err == nil {
		known, err = m.stamps(`true`)
	}
	if err != nil {
		return []error{err}
	}
	problems = m.walk("", thorough, present)
	var changed []string
	for file := range known {
		if _, there := present[file]; !there {
			changed = append(changed, file)
		}
	}
	for file, stamp := range present {
		if known[file] != stamp {
			changed = append(changed, file)
		}
	}
	slices.Sort(changed)
	slices.Reverse(changed) // so that the folder of notes is marked after its files
	for files := range slices.Chunk(changed, 100) {
		problems = append(problems, m.indexFiles(files, present)...)
	}
	return problems
}

func (m *Memory) stamps(where string) (map[string]string, error) {
	rows, err := data.All(m.store(), func(r *[2]string) []any { return []any{&r[0], &r[1]} }, `SELECT file, stamp FROM memory_files WHERE scope = ?1 AND `+where, m.scope)
	stamps := make(map[string]string, len(rows))
	for _, r := range rows {
		stamps[r[0]] = r[1]
	}
	return stamps, err
}

// walk stamps the Markdown files of a folder and those within it. It follows no link to a folder.
func (m *Memory) walk(folder string, notes bool, stamps map[string]string) (problems []error) {
	entries, err := os.ReadDir(m.Path(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []error{err}
	}
	for _, entry := range entries {
		name := folder + entry.Name()
		switch {
		case strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"people", "reflections", "history"}, strings.ToLower(name)):
		case entry.IsDir() && (notes || name+"/" != notesFolder):
			problems = append(problems, m.walk(name+"/", notes, stamps)...)
		case (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink) && strings.EqualFold(path.Ext(name), ".md"):
			if stamp, err := data.Stamp(m.Path(name)); err == nil {
				stamps[name] = stamp
			} else if !errors.Is(err, fs.ErrNotExist) {
				problems = append(problems, err)
			}
		}
	}
	return problems
}

// indexFiles reads files before it takes the database. One without a stamp is gone.
func (m *Memory) indexFiles(files []string, stamps map[string]string) (problems []error) {
	read := map[string][]passage{}
	for _, file := range files {
		if file == notesFolder || stamps[file] == "" {
			read[file] = nil
		} else if text, err := m.Read(file); err != nil {
			problems = append(problems, err)
		} else {
			read[file] = passagesOf(text)
		}
	}
	if len(read) == 0 {
		return problems
	}
	err := m.db.WriteFor(m.scope, func(s data.Store) (err error) {
		var added []data.Entry
		for _, file := range slices.Sorted(maps.Keys(read)) {
			if added, err = m.index(s, file, stamps[file], read[file], added); err != nil {
				return err
			}
		}
		return data.FactIndex.Add(s, added...)
	})
	if err != nil {
		problems = append(problems, err)
	}
	return problems
}

// index stores the passages of a file that are new, and adds them to added. It tells them by a list
// of hashes, and so reads no row of those that have not changed.
func (m *Memory) index(s data.Store, file, stamp string, passages []passage, added []data.Entry) ([]data.Entry, error) {
	list, err := data.One[[]byte](s, `SELECT passages FROM memory_files WHERE scope = ? AND file = ?`, m.scope, file)
	if err != nil {
		return nil, err
	}
	old := make(map[uint64]uint64, len(list)/16)
	for pair := range slices.Chunk(list, 16) {
		old[binary.LittleEndian.Uint64(pair)] = binary.LittleEndian.Uint64(pair[8:])
	}
	list = list[:0]
	seen := make(map[uint64]bool, len(passages))
	for _, p := range passages {
		hash := p.hash()
		if seen[hash] {
			continue
		}
		id, kept := old[hash]
		if !kept {
			entry, err := m.insert(s, file, p)
			if err != nil {
				return nil, err
			}
			id, added = uint64(entry.ID), append(added, entry)
		}
		delete(old, hash)
		seen[hash], list = true, binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(list, hash), id)
	}
	if len(old) > 0 {
		err = s.Exec(`DELETE FROM facts WHERE id IN (SELECT value FROM json_each(?))`, data.JSON(slices.Sorted(maps.Values(old))))
	}
	if stamp == "" {
		return added, errors.Join(err, s.Exec(`DELETE FROM memory_files WHERE scope = ? AND file = ?`, m.scope, file))
	}
	return added, errors.Join(err, s.Exec(`REPLACE INTO memory_files VALUES (?, ?, ?, ?)`, m.scope, file, stamp, list))
}

func (p passage) hash() uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(p.heading + "\n" + p.line)) // a hash cannot fail
	return hash.Sum64()
}

func (m *Memory) insert(s data.Store, file string, p passage) (data.Entry, error) {
	fact, name := p.fact(), ""
	if !fact.Date.IsZero() || isNote(file) {
		p.heading = "" // Hone adds at the end, under whatever heading comes last
	} else if !File(file).OfFacts() {
		name = strings.TrimSuffix(file, path.Ext(file))
	}
	var noon *int64
	if day := dayOf(file, fact); !day.IsZero() {
		noon = new(m.noonOf(day).UnixMilli())
	}
	keys := search.Keys(name + " " + p.heading + " " + fact.Text)
	traits := search.Traits(fact.Text, len(keys), File(file).OfFacts())
	id, err := s.Insert(`INSERT INTO facts (scope, file, heading, text, line, time, standing, traits) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		m.scope, file, p.heading, fact.Text, p.line, noon, standingOf(File(file), p.heading, fact.Text), traits)
	return data.Entry{ID: id, Slot: search.SlotAt(id, 0) | traits, Keys: keys}, err
}

// dayOf is the day that a fact names, or else the day on which it was said.
func dayOf(file string, fact Fact) time.Time {
	if day := dateIn(fact.Text); !day.IsZero() && !isNote(file) {
		return day
	} else if !fact.Date.IsZero() {
		return fact.Date
	}
	return dateIn(file)
}

// dateIn returns the first date that is written as 2027-01-02, or the zero time.
func dateIn(text string) time.Time {
	for at := 0; at+len(time.DateOnly) <= len(text); at++ {
		if text[at+4] == '-' && text[at+7] == '-' {
			if day, err := time.Parse(time.DateOnly, text[at:at+len(time.DateOnly)]); err == nil {
				return day
			}
		}
	}
	return time.Time{}
}

func (m *Memory) noonOf(day time.Time) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), 12, 0, 0, 0, m.now().Location())
}
