package importer

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var templates = flag.String("templates", "", "add the untouched Markdown files in `PRODUCT=DIR` to stock.txt")

func TestWriteStock(t *testing.T) {
	product, dir, given := strings.Cut(*templates, "=")
	if !given {
		t.Skip("needs -templates")
	}
	prints := map[string]bool{}
	end := strings.LastIndex(stock, "#")
	heading := stock[:end+strings.Index(stock[end:], "\n")+1]
	for known := range strings.FieldsSeq(stock[len(heading):]) {
		prints[known] = true
	}
	err := filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".md" {
			return err
		}
		text, err := os.ReadFile(name)
		if filepath.Base(name) == "SKILL.md" {
			prints[fingerprint(product, string(text))] = true
		} else if !strings.Contains(name, "/skills/") {
			for line := range strings.Lines(comment().ReplaceAllString(string(text), "")) {
				prints[fingerprint(product, line)] = true
			}
		}
		return err
	})
	if err == nil {
		err = os.WriteFile("stock.txt", []byte(heading+strings.Join(slices.Sorted(maps.Keys(prints)), "\n")+"\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
