// Package memory owns what Hone knows about its owner: facts and daily context
// in Markdown, and recall over them and over past messages. It may import llm and data.
package memory

import (
	"slices"
	"sync"
	"time"

	"hone/data"
)

// File names one of the files that hold facts.
type File string

// The files of facts.
const (
	Profile     File = "user_profile.md"
	Preferences File = "preferences.md"
	Entities    File = "entities.md"
	Lessons     File = "lessons.md"
)

// Files lists the files of facts.
func Files() []File { return []File{Profile, Preferences, Entities, Lessons} }

// OfFacts reports whether f is one of Files.
func (f File) OfFacts() bool { return slices.Contains(Files(), f) }

func (f File) heading() string {
	return map[File]string{Profile: "Profile", Preferences: "Preferences", Entities: "People, places and things", Lessons: "Lessons"}[f]
}

const (
	maxFileSize = 16 << 20
	// MaxFact is the longest fact that Hone saves, in characters.
	MaxFact = 500
)

// Memory is one scope's memory folder. The files are the truth: every recall sees hand edits.
type Memory struct {
	db    *data.DB
	scope data.Scope
	now   func() time.Time
	// indexing lets one of many concurrent turns do the work for a changed file.
	indexing *sync.Mutex
}

// New opens the owner's memory in a data folder. now gives the time in the owner's zone.
func New(db *data.DB, now func() time.Time) *Memory {
	return &Memory{db: db, now: now, indexing: new(sync.Mutex)}
}

// For returns the memory of one person with one agent, which sees no other.
func (m *Memory) For(scope data.Scope) *Memory {
	view := *m
	view.scope = scope
	return &view
}

func (m *Memory) store() data.Store { return m.db.For(m.scope) }

// Path is where a file of the memory folder is.
func (m *Memory) Path(name string) string { return m.db.Home.Path(m.scope.Folder(), name) }

// Read returns a file of the memory folder, or "" if there is none.
func (m *Memory) Read(name string) (string, error) {
	return data.ReadOptional(m.Path(name), maxFileSize)
}
