package backup

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"hone/data"
)

var keyFiles = []string{"secrets.yaml", "mcp.json", "targets.json"}

// withheld reports whether something stays out of a backup without keys: a file of keys wherever it lies, what an
// editor or a link has made of one, and git's history of the folder, which is compressed and so cannot be searched.
func (p *packer) withheld(name string, info os.FileInfo) bool {
	base := path.Base(name)
	return p.noKeys && (name == ".git" || data.IsEnvFile(base) && !info.IsDir() || slices.ContainsFunc(keyFiles, func(file string) bool {
		own, _ := os.Stat(p.home.Path(file))
		return strings.HasPrefix(strings.TrimLeft(base, ".#"), file) || os.SameFile(info, own)
	}))
}

// redacted returns a copy of a file without keys. Only a text that is read in one piece is searched for those that Hone does not know.
func (p *packer) redacted(name string, file io.Reader) (copied *os.File, err error) {
	if p.piece == nil {
		p.piece = make([]byte, maxText)
	}
	if copied, err = os.Create(filepath.Join(p.work, "redacted")); err != nil {
		return nil, unsaved(p.File, err)
	}
	held, found := "", false
	for first, last := true, false; !last && err == nil; first = false {
		n, readErr := io.ReadFull(file, p.piece)
		text, safe := held+string(p.piece[:n]), ""
		safe, held = p.secrets.Hold(text)
		if last = readErr != nil; last {
			safe, held = safe+held, ""
		}
		if first && last && utf8.ValidString(safe) {
			safe = data.RedactKeys(safe)
		}
		found = found || safe+held != text
		if _, err = copied.WriteString(safe); err != nil {
			err = unsaved(p.File, err)
		} else if !errors.Is(readErr, io.EOF) && !errors.Is(readErr, io.ErrUnexpectedEOF) {
			err = readErr
		}
	}
	if found {
		p.note("A key in %s is redacted.", name)
	}
	if _, seekErr := copied.Seek(0, io.SeekStart); cmp.Or(err, seekErr) != nil {
		return nil, cmp.Or(err, seekErr, copied.Close())
	}
	return copied, nil
}
