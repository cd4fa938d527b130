package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"hone/data"
)

func TestKillAtAnyStepLeavesTheOldFolderOrTheNew(t *testing.T) {
	const steps = 6 // three names go out, and three come in
	for done := -1; done <= steps; done++ {
		home := data.Home(t.TempDir())
		fresh, old := []string{data.Database, "skills/a", "agents/a"}, []string{data.Database, "skills/a", "plugins/a"}
		var err error
		for i := range fresh {
			err = cmp.Or(err, data.WriteFile(stageOf(home).Path(fresh[i]), []byte("new")), data.WriteFile(home.Path(old[i]), []byte("old")))
		}
		p, drawErr := draw(home, []string{data.Database, "skills", "agents"}, append(owned, data.Database), "before-restore-", time.Now())
		want := map[string]string{"skills/a": "old", data.Database: "old", "plugins/a": "old", "agents/a": ""}
		if done >= 0 { // the plan was written
			text, _ := json.Marshal(p)
			err = cmp.Or(err, data.WriteFile(planOf(home), text))
			for _, move := range p.moves(home)[:done] {
				err = cmp.Or(err, data.Move(move[0], move[1]))
			}
			want = map[string]string{"plugins/a": ""}
			for i := range fresh {
				want[fresh[i]], want[p.Kept+"/"+old[i]] = "new", "old"
			}
		}
		resumed, resumeErr := Resume(home)
		if err := cmp.Or(err, drawErr, resumeErr); err != nil || resumed != (done >= 0) || exists(string(stageOf(home))) {
			t.Fatalf("after %d steps: %v, resumed %v", done, err, resumed)
		}
		for name, text := range want {
			if got, _ := os.ReadFile(home.Path(name)); string(got) != text {
				t.Errorf("after %d steps, %s holds %q", done, name, got)
			}
		}
	}
}

func TestStageThatCannotBeSyncedReplacesNothing(t *testing.T) {
	home := data.Home(t.TempDir())
	_, err := replace(t.Context(), home, "before-restore-", time.Now(), func(stage data.Home) (in, out []string, err error) {
		// A socket stands for a failing disk, as it cannot be opened.
		return nil, nil, cmp.Or(data.WriteFile(home.Path(data.Database), []byte("old")), data.WriteFile(stage.Path(data.Database), []byte("new")),
			syscall.Mknod(stage.Path("socket"), syscall.S_IFSOCK|0o600, 0))
	})
	if errors.Is(err, syscall.EPERM) {
		t.Skip(err)
	}
	if got, _ := os.ReadFile(home.Path(data.Database)); !errors.Is(err, data.ErrUnwritable) || string(got) != "old" {
		t.Fatalf("%v, and the database is %q", err, got)
	}
}
