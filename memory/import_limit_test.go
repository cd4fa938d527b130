package memory

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"hone/data"
)

func TestImportMakesNoFileThatCannotBeRead(t *testing.T) {
	db, err := data.Open(data.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	m := New(db, time.Now)
	err = m.Import(t.Context(), slices.Repeat([]Fact{{File: Entities, Text: strings.Repeat("a", MaxFact)}}, maxFileSize/MaxFact))
	if _, readErr := m.Read(string(Entities)); !errors.Is(err, data.ErrTooLarge) || readErr != nil {
		t.Fatal(err, readErr)
	}
}
