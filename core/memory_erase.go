package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"hone/core/tools"
	"hone/data"
	"hone/data/backup"
	"hone/memory"
	"hone/memory/claim"
	"hone/reflection"
)

// erasingLock is held while words are erased, and while what a model made of them is stored.
const erasingLock = "erasing"

// erasing runs a change that erases words, and then clears the places in which deleted bytes linger.
func (a *AgentCore) erasing(ctx context.Context, change func() error) error {
	return a.DB.Home.Locked(ctx, erasingLock, func() error {
		if err := change(); err != nil {
			return err
		}
		// The routers are trained on past requests.
		return errors.Join(os.RemoveAll(a.DB.Home.Path("cache", "router")), os.RemoveAll(a.DB.Home.Path("cache", "agents")), a.DB.Purge())
	})
}

// unlessErased runs store if some messages still read as they did when a model was given them.
func (a *AgentCore) unlessErased(ctx context.Context, unchanged func() (bool, error), store func() error) (stored bool, err error) {
	unlock, err := a.DB.Home.Lock(ctx, erasingLock)
	if err != nil {
		return false, err
	}
	defer unlock()
	if same, err := unchanged(); !same || err != nil {
		return false, err
	}
	return true, store()
}

// dropDerived deletes what was computed from some turns, in forms that no search for words would find.
func dropDerived(s data.Store, turns []int64) error {
	if len(turns) == 0 {
		return nil
	}
	return errors.Join(s.DropDerived(turns), reflection.DropRequests(s, turns))
}

// Deletion is what deleting a session erased.
type Deletion struct {
	Messages int `json:"messages"`
	// Facts holds what was learned from the session. It stays until it is forgotten.
	Facts []memory.Fact `json:"facts_kept"`
}

// DeleteSession erases a conversation, with its calls, summaries, notes and reports. It waits for a turn that is running there.
func (a *AgentCore) DeleteSession(ctx context.Context, scope data.Scope, session string) (d Deletion, err error) {
	scope = scope.In(session)
	if first, err := a.DB.For(scope).FirstMessage(session); first == 0 {
		return d, errors.Join(err, fmt.Errorf("session %q %w", session, data.ErrNotFound))
	}
	leave, err := a.DB.Home.Lock(ctx, turnLine(session))
	if err != nil {
		return d, err
	}
	defer leave()
	err = a.erasing(ctx, func() error {
		turns, err := a.DB.For(scope).TurnsIn(session)
		if err := errors.Join(err, a.Memory.For(scope).DropNotes(ctx, turns)); err != nil {
			return err
		}
		facts, _ := a.Memory.For(scope).All() // only to name them
		d.Facts = slices.DeleteFunc(facts, func(f memory.Fact) bool { return !slices.Contains(turns, f.Turn) })
		return a.DB.WriteFor(scope, func(s data.Store) (err error) {
			if err = dropDerived(s, turns); err == nil {
				d.Messages, err = s.DeleteSession(session, turns)
			}
			return err
		})
	})
	return d, err
}

// maxSearched is the size of a file past which it is not searched for what is forgotten, in bytes.
const maxSearched = 4 << 20

// holds reports whether a file repeats what an eraser looks for. known is false if it is no text, or too large.
func holds(files fs.FS, name string, eraser *claim.Eraser) (held, known bool) {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSearched {
		return false, false
	}
	file, err := files.Open(name)
	if err != nil {
		return false, false
	}
	defer func() { _ = file.Close() }()
	text, err := data.Text(file, maxSearched)
	return err == nil && eraser.Finds(text), err == nil
}

// copiesOf names the schedules and the files of the data folder that hold a topic and that forgetting leaves alone.
// A backup that cannot be searched is named too. Only the owner is told where such files are.
func (a *AgentCore) copiesOf(scope data.Scope, eraser *claim.Eraser) (copies []string) {
	const mostFiles, mostNamed = 5000, 20 // in each folder, and in all
	schedules, _ := a.Schedules(scope)    // what cannot be listed cannot be named
	for _, c := range schedules {
		if eraser.Finds(c.Text) {
			copies = append(copies, fmt.Sprintf("schedule %d", c.ID))
		}
	}
	if !scope.Owner() {
		return copies
	}
	copies = append(copies, a.agentsHolding(scope, eraser)...)
	copies = append(copies, backup.Holding(a.DB.Home, eraser.Finds)...)
	home := os.DirFS(string(a.DB.Home))
	for _, folder := range []string{data.Backups, "skills", "agents", "replaced", "workspace", "run/outbox", ScratchpadFile} {
		seen := 0
		_ = fs.WalkDir(home, folder, func(name string, entry fs.DirEntry, err error) error {
			seen++
			erasedToo := strings.HasPrefix(name, "workspace/"+resultsFolder+"/") || strings.HasPrefix(name, scope.Folder()+"/")
			switch {
			case seen > mostFiles || len(copies) >= mostNamed:
				return fs.SkipAll
			case err == nil && entry.IsDir() && folder == data.Backups && backup.SetAside(a.DB.Home.Path(name)):
				copies = append(copies, a.DB.Home.Path(name))
				return fs.SkipDir
			case err != nil || entry.IsDir() || erasedToo || backup.Tracked(name):
				return nil
			}
			if held, known := holds(home, name, eraser); held || !known && folder == data.Backups {
				copies = append(copies, a.DB.Home.Path(name))
			}
			return nil
		})
	}
	for _, repository := range []string{".git", path.Join(scope.Folder(), ".git")} {
		if _, err := fs.Stat(home, repository); err == nil {
			copies = append(copies, a.DB.Home.Path(repository))
		}
	}
	return copies
}

// agentsHolding names the owner's other agents whose conversations hold a topic, as a delegated task may have taken it there.
func (a *AgentCore) agentsHolding(scope data.Scope, eraser *claim.Eraser) (names []string) {
	others, _ := a.DB.AgentsSpokenTo() // what cannot be read cannot be named
	for _, other := range append(others, data.Scope{}) {
		held := false
		if other != scope {
			_ = a.DB.For(other).EachMessage(func(m data.Message) { held = held || eraser.Finds(m.Text) })
		}
		if held {
			names = append(names, "your conversations with the agent "+cmp.Or(other.Agent, "default"))
		}
	}
	return names
}

// dropResults removes the long tool results in the workspace that hold a topic.
func (a *AgentCore) dropResults(scope data.Scope, eraser *claim.Eraser) error {
	if !scope.Owner() {
		return nil
	}
	root, err := os.OpenRoot(tools.Scope{Home: a.DB.Home}.Workspace())
	if err != nil {
		return nil // no workspace, no results
	}
	defer func() { _ = root.Close() }()
	files, _ := fs.ReadDir(root.FS(), resultsFolder) // likewise
	for _, file := range files {
		if held, _ := holds(root.FS(), resultsFolder+"/"+file.Name(), eraser); held {
			err = errors.Join(err, root.Remove(resultsFolder+"/"+file.Name()))
		}
	}
	return err
}
