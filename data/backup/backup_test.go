package backup

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"hone/data"
)

func TestBackupWaitsForEachWriterAndLeavesNothingIfEnded(t *testing.T) {
	db, err := data.Open(data.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	for _, lock := range []string{"memory", "skills", "agents", "proposals", "erasing", "import"} {
		unlock, _ := db.Home.TryLock(lock)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := Write(ctx, db, Options{}, time.Now())
		if left, _ := os.ReadDir(db.Home.Path(data.Backups)); !errors.Is(err, context.DeadlineExceeded) || len(left) > 0 {
			t.Errorf("with %s locked: %v, and %v is left", lock, err, left)
		}
		cancel()
		unlock()
	}
}
