package main

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hone/data"
)

// fixtureOf is where the folder of a released format is kept. Its .gitignore is named _gitignore, or git would leave half of it out.
func fixtureOf(format int) string { return filepath.Join("testdata", "formats", fmt.Sprint(format)) }

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	for format := 1; format <= data.Format(); format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			if _, err := os.Stat(fixtureOf(format)); err != nil && format == data.Format() {
				t.Skip("this format is not frozen yet; `make fixture` does that")
			}
			readFixture(t, fixtureOf(format))
		})
	}
}

// column reads a database without Hone.
func column(t *testing.T, home, query string) (values []string) {
	t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(home, data.Database))
	must(t, err)
	defer func() { _ = db.Close() }()
	rows, err := db.Query(query)
	must(t, err)
	for rows.Next() {
		values = append(values, "")
		must(t, rows.Scan(&values[len(values)-1]))
	}
	must(t, rows.Err())
	return values
}

func rowCounts(t *testing.T, home string) map[string]string {
	counts := map[string]string{}
	for _, table := range column(t, home, `SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'`) {
		counts[table] = column(t, home, `SELECT count(*) FROM `+table)[0]
	}
	return counts
}

// readFixture opens a copy of a folder, and then the backup inside it. It asks nothing that depends on today's date.
func readFixture(t *testing.T, fixture string) {
	h := scriptedHone(t)
	must(t, os.CopyFS(h.home, os.DirFS(fixture)), os.Rename(h.at("_gitignore"), h.at(".gitignore")), os.Chmod(h.at("secrets.yaml"), 0o600))
	rows, files := rowCounts(t, h.home), h.contents()
	h.inDatabase(func(data.Store) error { return nil })
	for table, count := range rowCounts(t, h.home) {
		if before, old := rows[table]; old && count != before {
			t.Errorf("%s had %s rows, and has %s", table, before, count)
		}
	}
	fresh := h.elsewhere()
	fresh.run("sessions")
	const schema = `SELECT name || ': ' || coalesce(sql, '') FROM sqlite_schema`
	got, want := column(t, h.home, schema), column(t, fresh.home, schema)
	for _, part := range slices.Concat(got, want) {
		if slices.Contains(got, part) != slices.Contains(want, part) {
			t.Fatalf("an upgraded folder differs from a new one; leave released migrations as they are, and add one for\n%s", part)
		}
	}
	h.readBack()
	for name, text := range files {
		if !strings.HasPrefix(h.contents()[name], text) {
			t.Errorf("%s was changed", name)
		}
	}
	archives, _ := fs.Glob(os.DirFS(h.home), "backups/*.tar.gz")
	fresh.run("restore", h.at(archives[0]))
	fresh.readBack()
}

func (h *hone) readBack() {
	h.t.Helper()
	for _, read := range [][]string{
		{"doctor --json", "agree with their sources"},
		{"sessions show picnic", "Write a packing list for a picnic", "A list."},
		{"sessions show imported", "The gate opens at dawn"},
		{"sessions show long", "Part 1 "},
		{"why 1", "openai/scripted"},
		{"stats 36500 --json", "packing-list"},
		{"skills list", "packing-list", "proofread"},
		{"skills history packing-list", "v1", "v2", "edited by hand"},
		{"skills route write a packing list for a hike", "packing-list"},
		{"proposals show 1", "Group the items"},
		{"memory show", "The test profile is a sample", "Sample answers are short", "sample is green", "Say when a figure is a guess"},
		{"memory history", "sample is blue"},
		{"memory search kettle", "The kettle is in the attic"},
		{"sessions show spoken", "Count the shelves"},
		{"memory search gate", "The gate opens at dawn"},
		{"memory search ladder", "The ladder is in the shed"},
		{"--agent scout memory show", "The trail is dry"},
		{"--agent scout sessions", "Look at the trail"},
		{"agents", "scout", "Looks at trails"},
		{"schedules", "water the plants", "stretch", "check the trail", "paused"},
		{"tasks", "schedule"},
		{"tools", "dice"},
		{"targets", "sample", "webhook"},
		{"allow", "dice"},
		{"pair list", fmt.Sprint(int(theOwner)), fmt.Sprint(int(theGuest))},
	} {
		h.says(0, read[0], read[1:]...)
	}
	h.says(0, "ask --json --session picnic Write a packing list for a swim", `"skill":"packing-list"`, `"skill_version":2`)
	h.says(0, "reflect")
	h.says(0, "doctor", "agree with their sources")
}
