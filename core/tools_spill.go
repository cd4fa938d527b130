package core

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"time"
)

const (
	resultsFolder = ".results"
	resultLife    = 7 * 24 * time.Hour
)

// spill stores a result that is too long for the prompt in the workspace, where
// the model can read on. It returns the path, or "" if it cannot be stored.
func (a *AgentCore) spill(text string) string {
	if a.incognito {
		return ""
	}
	// Through a root, as a command may have put a link in the folder's place.
	root, err := a.openWorkspace()
	if err != nil {
		return ""
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Lstat(resultsFolder); err == nil && !info.IsDir() {
		return ""
	}
	old, _ := fs.ReadDir(root.FS(), resultsFolder) // no folder, nothing to clear
	for _, file := range old {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > resultLife {
			_ = root.Remove(resultsFolder + "/" + file.Name()) // the next spill tries again
		}
	}
	path := resultsFolder + "/" + strings.ToLower(rand.Text()[:8]) + ".txt"
	if errors.Join(root.MkdirAll(resultsFolder, 0o700), root.WriteFile(path, []byte(text), 0o600)) != nil {
		return ""
	}
	return path
}
