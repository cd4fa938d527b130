// Command typecheck type-checks the tree, tests included, for the system that its argument names.
// `go vet` cannot without a C compiler for that system, as the SQLite driver uses cgo. This compiles nothing.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// listed is a package as `go list` gives it. A test's variant of one is named "p [p.test]".
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	DepOnly           bool
}

type importer func(path string) (*types.Package, error)

func (find importer) Import(path string) (*types.Package, error) { return find(path) }

func main() {
	log.SetFlags(0)
	list := exec.Command("go", "list", "-deps", "-test", "-tags=live", "-json=ImportPath,Dir,GoFiles,CgoFiles,ImportMap,DepOnly", "./...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+os.Args[1], "GOARCH=arm64", "CGO_ENABLED=1"), os.Stderr
	out, err := list.Output()
	if err != nil {
		log.Fatal(err)
	}
	c := checker{token.NewFileSet(), map[string]*ast.File{}, map[string]*types.Package{"unsafe": types.Unsafe}, map[string]bool{}}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); { // each comes after its imports
		var p listed
		if err := decoder.Decode(&p); err != nil {
			log.Fatal(err)
		} else if p.ImportPath != "unsafe" && !strings.HasSuffix(p.ImportPath, ".test") {
			c.check(p)
		}
	}
	if len(c.faults) > 0 {
		os.Exit(1)
	}
}

type checker struct {
	positions *token.FileSet
	parsed    map[string]*ast.File
	checked   map[string]*types.Package
	faults    map[string]bool
}

// check reads only the declarations of a dependency, and passes over its faults: those of C's types are unavoidable.
func (c checker) check(p listed) {
	var files []*ast.File
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		path := filepath.Join(p.Dir, name)
		if c.parsed[path] == nil {
			file, err := parser.ParseFile(c.positions, path, nil, parser.SkipObjectResolution)
			if err != nil {
				log.Fatal(err)
			}
			c.parsed[path] = file
		}
		files = append(files, c.parsed[path])
	}
	config := types.Config{FakeImportC: true, IgnoreFuncBodies: p.DepOnly, Sizes: types.SizesFor("gc", "arm64")}
	config.Importer = importer(func(path string) (*types.Package, error) {
		if variant, mapped := p.ImportMap[path]; mapped {
			path = variant
		}
		if c.checked[path] == nil {
			return nil, fmt.Errorf("%s was not listed", path)
		}
		return c.checked[path], nil
	})
	config.Error = func(err error) {
		if !p.DepOnly && !c.faults[err.Error()] {
			c.faults[err.Error()] = true
			log.Print(err)
		}
	}
	path, _, _ := strings.Cut(p.ImportPath, " ")
	c.checked[p.ImportPath], _ = config.Check(path, c.positions, files, nil)
}
