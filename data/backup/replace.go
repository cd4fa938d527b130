package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"hone/data"
)

// New contents are staged inside the folder, and then a plan is written beside them. Before the
// plan exists nothing has changed. Once it does, any process can carry it out, from any point.

// patience is how long a command or a worker is given to end.
const patience = 3 * time.Second

func stageOf(home data.Home) data.Home { return data.Home(home.Path("run", "staged", "new")) }
func planOf(home data.Home) string     { return home.Path("run", "staged", "plan.json") }

type plan struct {
	Kept    string   // relative to the data folder
	Out, In []string // what goes there, and what comes from the stage
}

// replace swaps the database, and the further names that fill returns, for what fill has staged.
// It returns the folder that holds the old ones.
func replace(ctx context.Context, home data.Home, label string, now time.Time, fill func(stage data.Home) (in, out []string, err error)) (kept string, err error) {
	unlock, err := alone(ctx, home)
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := resume(home); err != nil {
		return "", err
	}
	if err := os.MkdirAll(string(stageOf(home)), 0o700); err != nil {
		return "", data.Unwritable(string(home), err)
	}
	in, out, err := fill(stageOf(home))
	var p plan
	if err == nil {
		p, err = draw(home, append(in, data.Database), append(out, data.Database, data.Database+"-wal", data.Database+"-shm"), label, now)
	}
	if err == nil {
		err = flush(string(stageOf(home)))
	}
	if err == nil {
		text, _ := json.Marshal(p)
		err = data.WriteFile(planOf(home), text)
	}
	if len(p.Out) > 0 {
		kept = home.Path(p.Kept)
	}
	return kept, cmp.Or(err, resume(home))
}

// alone keeps every other process out of the database.
func alone(ctx context.Context, home data.Home) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if unlock, err = home.Lock(ctx, data.InUse); errors.Is(err, context.DeadlineExceeded) {
		err = data.Conflictf("Hone is running on %s; stop the server, or its service, and close any conversation first", home)
	}
	return unlock, err
}

// draw makes a plan of renames, all of which can be done.
func draw(home data.Home, in, out []string, label string, now time.Time) (p plan, err error) {
	movable := func(name string) bool {
		var folder, entry syscall.Stat_t
		return syscall.Stat(string(home), &folder) != nil || syscall.Lstat(home.Path(name), &entry) != nil || folder.Dev == entry.Dev
	}
	parent := data.Backups
	if info, err := os.Lstat(home.Path(parent)); err == nil && (!info.IsDir() || !movable(parent)) { // it leads to another place, which is left alone
		parent = "run"
	}
	stays := func(name string) bool {
		return filepath.Dir(name) == data.Backups && (parent != data.Backups || exists(home.Path(name)))
	}
	p.Kept, _ = filepath.Rel(string(home), unused(home.Path(parent, label), now, ""))
	p.In = slices.DeleteFunc(in, stays)
	p.Out = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(out))), func(name string) bool { return stays(name) || !exists(home.Path(name)) })
	for _, name := range append([]string{"run"}, p.Out...) {
		info, err := os.Lstat(home.Path(name))
		if err == nil && (!movable(name) || info.IsDir() && syscall.Access(home.Path(name), 2) != nil) {
			return p, fmt.Errorf("%s is read-only or on another disk, so it cannot be set aside; nothing was changed. Set HONE_HOME to a new folder instead", home.Path(name))
		}
	}
	return p, nil
}

// Resume finishes a restore or repair that was killed, and reports whether there was one.
func Resume(home data.Home) (resumed bool, err error) {
	if !exists(filepath.Dir(planOf(home))) {
		return false, nil
	}
	unlock, err := home.TryLock(data.InUse)
	if unlock == nil && exists(planOf(home)) {
		return false, cmp.Or(err, data.Conflictf("%s is being restored or repaired; try again when that is done", home))
	} else if unlock == nil {
		return false, nil
	}
	defer unlock()
	resumed = exists(planOf(home))
	return resumed, resume(home)
}

// resume carries out the plan, if there is one, and clears the stage.
func resume(home data.Home) error {
	var p plan
	text, err := os.ReadFile(planOf(home))
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(filepath.Dir(planOf(home)))
	} else if err := cmp.Or(err, json.Unmarshal(text, &p)); err != nil {
		return fmt.Errorf("%s: %w", planOf(home), err)
	}
	for _, move := range p.moves(home) {
		if err := data.Move(move[0], move[1]); err != nil {
			return fmt.Errorf("the data folder is half replaced, and the next command goes on with that: %w", err)
		}
	}
	for _, folder := range []string{p.Kept + "/run", p.Kept, data.Backups, "run", "."} { // all that a move can change
		if err := syncPath(home.Path(folder)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return data.Unwritable(home.Path(folder), err)
		}
	}
	if err := os.Remove(planOf(home)); err != nil {
		return err
	}
	return resume(home)
}

// flush returns once all that is in a folder is on the disk. sync(2) only gives it a start, as that reports no
// failure and on macOS may return early. There fsync(2) ends at the drive's cache, which the last step empties for all.
func flush(folder string) error {
	syscall.Sync()
	err := filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		return cmp.Or(syscall.Fsync(int(file.Fd())), file.Close())
	})
	return data.Unwritable(folder, cmp.Or(err, syncPath(folder)))
}

// moves returns the renames that are left to do.
func (p plan) moves(home data.Home) (moves [][2]string) {
	for _, name := range p.Out {
		if exists(home.Path(name)) && !exists(home.Path(p.Kept, name)) {
			moves = append(moves, [2]string{home.Path(name), home.Path(p.Kept, name)})
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.In))) {
		if exists(stageOf(home).Path(name)) {
			moves = append(moves, [2]string{stageOf(home).Path(name), home.Path(name)})
		}
	}
	return moves
}
