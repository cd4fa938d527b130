package agents

import (
	"testing"

	"hone/data"
)

// A Mac writes accents apart from their letters, and takes two names that differ in case for one.
func TestNamesAsOnAMac(t *testing.T) {
	f := &Folder{Home: data.Home(t.TempDir())}
	for _, name := range []string{"cafe\u0301", "Coach", archive + "/coach"} {
		if err := data.WriteFile(f.Path(name), []byte("Hi.")); err != nil {
			t.Fatal(err)
		}
	}
	if found, err := f.Find("Caf\u00e9"); found != "cafe\u0301" {
		t.Errorf("found %q, %v", found, err)
	}
	if stored, err := f.Archive("Coach"); stored != "Coach-2" || err != nil {
		t.Errorf("stored as %q, %v", stored, err)
	}
}
