package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"hone/core/agents"
	"hone/data"
	"hone/data/search"
	"hone/memory"
)

// maxPersona is what an imported persona may add to every request, in bytes.
const maxPersona = 2000

// logHeading matches what only says when something was written.
var logHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\PL*((обновление|сессия|entry|session|updated)\PL*\d)?[\PLTZ]*$`)
})

var datePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d{4})-?(\d\d)-?(\d\d)`) })

// dateIn returns noon of the first date in a text, or the zero time.
func (r *run) dateIn(text string) (day time.Time) {
	if m := datePattern().FindStringSubmatch(text); m != nil {
		day, _ = time.ParseInLocation("2006010215", m[1]+m[2]+m[3]+"12", r.agent.Now().Location())
	}
	return day
}

// statement is one thing that a memory file says.
type statement struct {
	heading, text string
	date          time.Time
}

func (s statement) String() string { return strings.TrimPrefix(s.heading+": "+s.text, ": ") }

// statements reads a memory file. Each gets its headings, as it will stand alone. The file's title is one only if it names a topic.
func (r *run) statements(name string, topic bool) (all []statement) {
	lines := r.written(name)
	isTitle := func(line string) bool { return strings.HasPrefix(line, "# ") }
	if first := slices.IndexFunc(lines, isTitle); first >= 0 && !topic && len(words(strings.Join(lines[:first], ""))) == 0 && !slices.ContainsFunc(lines[first+1:], isTitle) {
		lines[first] = ""
	}
	fileDate := cmp.Or(r.dateIn(path.Base(name)), r.modified(name).In(r.agent.Now().Location()))
	for entry := range strings.SplitSeq(strings.Join(lines, "\n"), "\n§\n") { // as Hermes Agent parts them
		for _, p := range memory.Passages(entry) {
			s := statement{text: search.Clip(strings.NewReplacer("**", "", "<!--", "").Replace(strings.TrimPrefix(p.Text, "[x] ")), maxFile), date: fileDate}
			p.Headings = slices.DeleteFunc(p.Headings, func(heading string) bool {
				logged := logHeading().MatchString(heading)
				if logged {
					s.date = cmp.Or(r.dateIn(heading), s.date)
				}
				return logged
			})
			s.heading = search.Clip(strings.ReplaceAll(strings.Join(p.Headings, ", "), "**", ""), 200)
			if !isLabel(s.text) && !strings.HasPrefix(s.text, "_Updated: ") {
				all = append(all, s)
			}
		}
	}
	return all
}

// importMemory takes facts and daily notes.
func (r *run) importMemory(ctx context.Context) error {
	var facts []memory.Fact
	present, seen := map[string]bool{}, map[string]bool{}
	own, _ := r.agent.Memory.All() // a file that cannot be read fails when it is written to
	for _, fact := range own {
		present[fact.Text] = true
	}
	add := func(name string, tally *Tally, file memory.File, group string, s statement) {
		if seen[group+s.String()] {
			return
		}
		seen[group+s.String()] = true
		// The heading is no part of the key, or a forgotten fact would come back once the other assistant moved it.
		switch key := r.nthKey("memory", group, s.text); {
		case r.known(tally, key), r.holdsSecret(name, s.String()):
		case present[s.String()]:
			r.take(&tally.Known, key)
		default:
			r.take(&tally.Imported, key)
			for _, s.text = range search.Pieces(s.text, memory.MaxFact-utf8.RuneCountInString(s.heading)-2) {
				facts = append(facts, memory.Fact{File: file, Text: s.String(), Date: s.date, From: r.Product})
			}
		}
	}
	for _, file := range r.product.facts {
		for _, name := range r.find(file.pattern) {
			for _, s := range r.statements(name, strings.Contains(file.pattern, "*")) {
				if file.into != memory.Profile || !strings.HasPrefix(s.text, "[ ]") { // a choice that was not made
					into, s := filed(file.into, s)
					add(name, &r.Facts, into, "", s)
				}
			}
		}
	}
	for _, name := range r.find(r.product.notes...) {
		for _, s := range r.statements(name, false) {
			add(name, &r.Notes, memory.NotesOf(s.date), s.date.Format(time.DateOnly), s)
		}
	}
	if r.DryRun || len(facts) == 0 {
		return nil
	}
	if err := r.agent.Memory.Import(ctx, facts); errors.Is(err, data.ErrTooLarge) {
		r.broken("memory", err) // the next run knows what did fit by its text
		r.fresh, r.Facts.Imported, r.Notes.Imported = nil, 0, 0
	} else if err != nil {
		return err
	}
	_ = r.agent.Memory.Refresh() // to spare the next turn, which tells of a broken file
	return nil
}

func (r *run) holdsSecret(name, line string) bool {
	found := r.settings.secrets.FoundIn(line)
	if found {
		r.leave(name, "a line holds something like a key, password or card number")
	}
	return found
}

// filed lets a section about the user choose its own file, which then says what its heading did.
func filed(file memory.File, s statement) (memory.File, statement) {
	switch first, rest, _ := strings.Cut(s.heading, ", "); strings.ToLower(first) {
	case "preferences", "user preferences":
		file, s.heading = memory.Preferences, rest
	case "user", "user information", "user profile":
		file, s.heading = memory.Profile, rest
	}
	return file, s
}

// importPersona gives the default agent what the owner wrote in the persona files, unless it has a persona.
func (r *run) importPersona(ctx context.Context) error {
	var lines, names []string
	for _, name := range r.find(r.product.persona...) {
		own := r.written(name)
		if own != nil {
			names = append(names, name)
		}
		for _, line := range append(own, "") {
			if !r.holdsSecret(name, line) {
				lines = append(lines, line)
			}
		}
	}
	what, whole := strings.Join(names, ", "), strings.TrimSpace(strings.Join(slices.Compact(lines), "\n"))
	if whole == "" || r.knownVersion(&r.Persona, what, "persona", whole) {
		return nil
	}
	if own, err := r.agent.Agents.Read(agents.Default); own != "" || err != nil {
		r.leave(what, "you have a persona in Hone; add to it with `hone agents edit default`")
		return nil //nolint:nilerr // one that cannot be read is the owner's too
	}
	text := whole
	if len(text) > maxPersona {
		text = strings.ToValidUTF8(text[:maxPersona], "")
		if end := strings.LastIndexAny(text, "\n."); end > maxPersona/2 {
			text = text[:end+1]
		}
		r.changed(what, fmt.Sprintf("a persona goes with every request, so the first %d of its %d bytes are taken; see `hone agents edit default`", len(text), len(whole)))
	}
	if !r.DryRun {
		builtIn, err := r.agent.AgentText(ctx, agents.Default)
		if err == nil {
			text = "---\ndescription: Imported from " + r.product.Title + ".\n---\nYou are a personal assistant. Answer in the user's language.\n\n" + strings.TrimSpace(text) + "\n"
			_, err = r.agent.SaveAgent(ctx, agents.Default, text, builtIn.Hash)
		}
		if err != nil {
			return err
		}
	}
	r.take(&r.Persona.Imported, r.key("persona"), r.key("persona", whole))
	return nil
}

// knownVersion is known for a thing that both sides may edit. It is taken once, and a later change is only mentioned.
func (r *run) knownVersion(tally *Tally, what, id, text string) bool {
	if r.taken[r.key(id)] && !r.taken[r.key(id, text)] {
		r.leave(what, "it has changed since it was imported, and Hone keeps its own")
	}
	return r.known(tally, r.key(id))
}
