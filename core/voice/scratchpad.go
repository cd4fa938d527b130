package voice

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"hone/core"
	"hone/data"
)

// maxPad is the scratchpad's largest size, in bytes.
const maxPad = 64 << 10

// Pad is the scratchpad at one moment.
type Pad struct {
	Text    string `json:"text,omitempty"`
	Version string `json:"version" doc:"a change must name the version that it was made from"`
}

func padOf(text string) Pad { return Pad{text, fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))} }

// Pad reads the scratchpad.
func (l *Line) Pad() (Pad, error) {
	text, err := data.ReadText(l.Agent.DB.Home.Path(core.ScratchpadFile), maxPad)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if errors.As(err, new(data.EncodingError)) {
		err = data.Conflictf("%w", err)
	}
	return padOf(text), err
}

// SetPad replaces the scratchpad's text, unless that has changed since the version.
func (l *Line) SetPad(ctx context.Context, fresh Pad) (Pad, error) {
	return l.changePad(ctx, func(now Pad) (string, error) {
		if now.Version != fresh.Version {
			return "", data.Conflictf("the scratchpad has changed meanwhile")
		}
		return fresh.Text, nil
	})
}

// ReadForPad returns the text of a workspace file that would fit the scratchpad.
func (l *Line) ReadForPad(path string) (Pad, error) {
	file, err := l.Agent.OpenWorkspaceFile(path)
	if err != nil {
		return Pad{}, err
	}
	defer file.Close()
	text, err := data.Text(file, maxPad)
	switch {
	case errors.As(err, new(data.EncodingError)):
		return Pad{}, data.Conflictf("%q is %w", path, err)
	case err != nil:
		return Pad{}, fmt.Errorf("%q is %w", path, err)
	case strings.ContainsRune(text, 0):
		return Pad{}, data.Conflictf("%q is not text", path)
	}
	return padOf(text), nil
}

func (l *Line) changePad(ctx context.Context, change func(Pad) (string, error)) (Pad, error) {
	home := l.Agent.DB.Home
	unlock, err := home.Lock(ctx, core.ScratchpadFile)
	if err != nil {
		return Pad{}, err
	}
	defer unlock()
	now, err := l.Pad()
	if err != nil {
		return now, err
	}
	text, err := change(now)
	if err == nil { // as it will be read, so that its version holds
		if text, err = data.Text(strings.NewReader(l.Agent.Models().Secrets.Redact(text)), maxPad); err != nil {
			err = fmt.Errorf("the scratchpad would be %w", err)
		}
	}
	if err != nil {
		return now, err
	}
	return padOf(text), data.WriteFile(home.Path(core.ScratchpadFile), []byte(text))
}
