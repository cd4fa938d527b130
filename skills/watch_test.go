package skills

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"hone/data"
)

func TestEveryKindOfEditReachesTheNextScanOfManySkills(t *testing.T) {
	db, err := data.Open(data.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	l, outside := NewLibrary(db, time.Now), filepath.Join(t.TempDir(), "SKILL.md")
	write := func(path, description string) error {
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("---\nname: s\ndescription: "+description+"\n---\nBe brief.\n"), 0o600))
	}
	for i := range manySkills + 5 {
		if err := write(l.Path(fmt.Sprint("s", i)), "First."); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		skill, want string
		edit        func(path, text string) error
	}{
		{"s0", "In place.", write},
		{"s0", "Renamed over.", func(path, text string) error { return errors.Join(write(path+"~", text), os.Rename(path+"~", path)) }},
		{"new", "Added.", write},
		{"new", "Added and changed.", write},
		{"s1", "", func(path, _ string) error { return os.RemoveAll(filepath.Dir(path)) }},
		{"s2", "Linked.", func(path, text string) error {
			return errors.Join(write(outside, text), os.Remove(path), os.Symlink(outside, path))
		}},
		{"s2", "Changed behind the link.", func(_, text string) error { return write(outside, text) }},
	} {
		for range shortLived + 2 { // until nothing is left to notice
			_, err = l.Scan(t.Context())
		}
		if err := errors.Join(err, c.edit(l.Path(c.skill), c.want)); err != nil {
			t.Fatal(err)
		}
		catalog, err := l.Scan(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if entry, _ := catalog.Find(c.skill); entry.Description != c.want {
			t.Errorf("%s is %q, want %q", c.skill, entry.Description, c.want)
		}
	}
}
