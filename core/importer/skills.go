package importer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"hone/data"
	"hone/skills"
	"hone/skills/source"
)

// importSkills installs what `hone skills add` would, one folder at a time, so that a bad one spoils no other.
func (r *run) importSkills(ctx context.Context) error {
	for _, top := range r.find(r.product.skills...) {
		manifest, _ := r.text(path.Join(top, ".bundled_manifest")) // only Hermes Agent has one
		err := fs.WalkDir(r.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case r.broken(name, err):
			case name != top && strings.HasPrefix(entry.Name(), "."): // archives and caches
				return skip(entry)
			case entry.Type() == fs.ModeSymlink:
				r.leave(name, "it is a link; give the skill's own folder to `hone skills add`")
			case strings.HasPrefix(entry.Name(), "skill.") && strings.HasSuffix(name, ".meta.json"):
				if skill, err := r.herculesSkill(name); !r.broken(name, err) {
					return r.install(ctx, name, name[len(top):], skill)
				}
			case entry.IsDir() && name != top && (r.has(name+"/SKILL.md") || r.has(name+"/skill.md")):
				return cmp.Or(r.importSkill(ctx, name, manifest), fs.SkipDir)
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func (r *run) importSkill(ctx context.Context, dir, manifest string) error {
	found, err := source.Read(ctx, filepath.Join(r.root.Name(), dir), nil, nil)
	if r.broken(dir, err) || r.broken(dir, found.Skills[0].Problem) {
		return nil
	}
	skill := found.Skills[0]
	if r.isStock(skill.Text) || manifest != "" && strings.Contains(manifest, folderHash(skill.Files)) {
		r.leave("the skills that "+r.product.Title+" ships", "they are written for its tools; `hone skills add` takes any that you want")
		return nil
	}
	return r.install(ctx, dir, path.Base(dir)+"/"+skill.Name, skill)
}

// folderHash is how Hermes Agent tells that a skill is still as it shipped it.
func folderHash(files []skills.File) string {
	hash := md5.New()
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b skills.File) int {
		return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/"))
	}) {
		hash.Write([]byte(f.Path))
		hash.Write(f.Content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// herculesSkill makes a SKILL.md of the files that share a name with skill.ID.meta.json.
func (r *run) herculesSkill(name string) (skill source.Skill, err error) {
	var meta struct {
		ID, Name, Description string
		Phrases               []string `json:"phrase_receivers"`
		Triggers              []string
	}
	stem := strings.TrimSuffix(name, ".meta.json")
	text, err := r.text(name)
	if err == nil {
		err = json.Unmarshal([]byte(text), &meta)
	}
	body, bodyErr := r.text(stem + ".prompt.md")
	if err = cmp.Or(err, bodyErr); err != nil {
		return skill, err
	}
	id := strings.TrimPrefix(path.Base(stem), "skill.")
	if skill.Name = skills.Slug(meta.Name); skill.Name == "" || r.skills[skill.Name] {
		skill.Name = skills.Slug(meta.Name + " " + id)
	}
	skill.Text, err = skills.Skill{
		Name: skill.Name, Description: cmp.Or(strings.TrimSpace(meta.Description), meta.Name, id), Triggers: append(meta.Phrases, meta.Triggers...), Body: strings.TrimSpace(body),
	}.Render()
	if skill.Files = []skills.File{{Path: "SKILL.md", Content: []byte(skill.Text)}}; err == nil {
		_, err = skills.Parse(skill.Text)
	}
	if len(skill.Text) > skills.MaxSize {
		err = fmt.Errorf("its instructions are over the limit of %d KiB", skills.MaxSize>>10)
	}
	return skill, cmp.Or(err, skills.CheckName(skill.Name))
}

// install adds a skill under a free name. Its id must not change when the source grows.
func (r *run) install(ctx context.Context, what, id string, skill source.Skill) error {
	twice := r.skills[skill.Name]
	r.skills[skill.Name] = true
	switch id = "skill " + id; {
	case twice:
		r.leave(what, "another skill in this folder is named "+skill.Name)
	case r.knownVersion(&r.Skills, what, id, skill.Text):
	case r.agent.Skills.Occupied(skill.Name):
		r.leave(what, "you have a skill named "+skill.Name+", in use or archived")
	default:
		for _, note := range skill.Notes {
			r.changed(what, note)
		}
		if files := r.withoutKeys(what, skill.Files); !r.DryRun {
			if err := r.agent.Skills.Install(ctx, skill.Name, files, "imported from "+r.product.Title); err != nil {
				return err
			}
		}
		r.take(&r.Skills.Imported, r.key(id), r.key(id, skill.Text))
	}
	return nil
}

func (r *run) withoutKeys(dir string, files []skills.File) (kept []skills.File) {
	for _, f := range files {
		name, clean := path.Base(f.Path), []byte(r.redact(string(f.Content)))
		holds := !bytes.Equal(clean, f.Content)
		if data.IsEnvFile(name) || holds && !utf8.Valid(f.Content) {
			r.leave(path.Join(dir, f.Path), "keys are not copied")
			continue
		} else if holds {
			r.changed(path.Join(dir, f.Path), "a key in it is redacted")
		}
		f.Content = clean
		kept = append(kept, f)
	}
	return kept
}
