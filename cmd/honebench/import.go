package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// measureImport times one import of a large PicoClaw folder, after its dry run and before a second one.
func measureImport(ctx context.Context, b *bench) ([]row, error) {
	h, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(h.home, ".picoclaw", "workspace")
	err = errors.Join(writeSkills(filepath.Join(dir, "skills"), generateSkills(b.skills())), appendFile(filepath.Join(dir, "memory", "MEMORY.md"), bullets(generateFacts(b.facts()))))
	for session := range slices.Chunk(generateMessages(b.messages()), 20) {
		var lines strings.Builder
		for _, m := range session {
			err = errors.Join(err, json.NewEncoder(&lines).Encode(object{"role": m.Role, "content": m.Text, "created_at": m.Time}))
		}
		if err = errors.Join(err, appendFile(filepath.Join(dir, "sessions", "cli_"+session[0].Session+".jsonl"), lines.String())); err != nil {
			return nil, err
		}
	}
	var rows []row
	for _, step := range []struct {
		id, name, flag   string
		skills, messages int
	}{
		{"import.dry", "Import, dry run", "--dry-run", b.skills(), b.messages()},
		{"import.first", "Import", "--dry-run=false", b.skills(), b.messages()},
		{"import.again", "Import again", "--dry-run=false", 0, 0},
	} {
		out, took, err := h.run(ctx, "", "import", "picoclaw", "--json", step.flag)
		if err != nil {
			return nil, err
		}
		var report struct{ Skills, Messages struct{ Imported int } }
		if err := json.Unmarshal([]byte(out), &report); err != nil || report.Skills.Imported != step.skills || report.Messages.Imported != step.messages {
			return nil, errors.Join(fmt.Errorf("%s took %+v, and not %d skills and %d messages", step.id, report, step.skills, step.messages), err)
		}
		rows = append(rows, newRow(step.id, step.name+" (one sample)", millis, took.Seconds()*1000))
	}
	return rows, nil
}
