package data

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge reports input past a stated limit.
var ErrTooLarge = errors.New("over the limit")

// TooLarge is ErrTooLarge with a limit in bytes.
func TooLarge(limit int64) error {
	if limit > 1<<20 {
		return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
	}
	return fmt.Errorf("%w of %d KiB", ErrTooLarge, limit>>10)
}

// EncodingError reports a line in an encoding that could only be guessed.
type EncodingError struct{ Line int }

func (e EncodingError) Error() string {
	return fmt.Sprintf("not UTF-8 text at line %d; save it as UTF-8", e.Line)
}

// WriteFile replaces a file atomically and durably, making its folders as
// needed. A symbolic link stays one: the file behind it is replaced.
func WriteFile(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Unwritable(dir, err)
	}
	if err := renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(dir)); err != nil {
		return Unwritable(path, err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Move renames a file or folder, making the new place's folders as needed.
func Move(from, to string) error {
	err := os.MkdirAll(filepath.Dir(to), 0o700)
	if err == nil {
		err = os.Rename(from, to)
	}
	if err != nil {
		return Unwritable(to, err)
	}
	return nil
}

// ReadText reads a text file of at most limit bytes, as Text does.
func ReadText(path string, limit int64) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) // a named pipe would wait for a writer
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return "", fmt.Errorf("%s is %w", path, TooLarge(limit))
	}
	text, err := Text(file, limit)
	if errors.Is(err, ErrTooLarge) || errors.As(err, new(EncodingError)) {
		err = fmt.Errorf("%s is %w", path, err)
	}
	return text, err
}

// ReadOptional is ReadText for a file that need not exist. A missing one is empty.
func ReadOptional(path string, limit int64) (string, error) {
	text, err := ReadText(path, limit)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

// Text reads at most limit bytes as UTF-8 with "\n" line ends.
func Text(r io.Reader, limit int64) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(Decode(r), limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(raw)) > limit {
		return "", TooLarge(limit)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(raw), "\r\n", "\n"), "\r", "\n")
	if !utf8.ValidString(text) {
		line := slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
		return "", EncodingError{line + 1}
	}
	return text, nil
}

// Decode turns a stream with a byte-order mark into plain UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Stamp changes whenever the file does, so that an index can skip a file
// without reading it. It includes the inode's change time, which catches an
// edit that keeps both size and modification time.
func Stamp(path string) (string, error) {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return fmt.Sprintf("%x.%x.%x", st.Ino, st.Size, st.Ctim.Nano()), nil
}
