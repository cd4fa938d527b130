package reflection

import (
	"cmp"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
	"hone/memory"
	"hone/memory/claim"
	"hone/reflection/check"
)

// maxPairs bounds the possible contradictions that one pass puts to the model.
const maxPairs = 6

// statement is something that the user said, which may be worth keeping.
type statement struct {
	memory.Candidate
	// lasts says that code can tell that it is, from its form or as it replaces a fact.
	lasts bool
	// slight says that it is kept only if it replaces a fact, whatever the model thinks of it.
	slight bool
}

// pair is a statement and an earlier text that it may contradict.
type pair struct {
	statement int
	old       string
}

// read returns what a turn asked for, what it stated, and what needs no label.
// before holds the user's messages before it. Piped text states nothing.
func (l Learner) read(turn data.Turn, before []string) (request string, stated []statement, settled []memory.Candidate) {
	if wish := claim.ReadWish(turn.Input); turn.Origin != data.FromUser || turn.Mode == data.MemoryMode || wish.Forget {
		return "", nil, nil
	}
	if name, _, _ := strings.Cut(turn.Input, " "); turn.Skill != "" && strings.HasPrefix(name, "/"+turn.Skill) {
		return "Use the skill " + turn.Skill, nil, nil // what follows its name is material
	}
	if claim.Amends(turn.Input) && !l.Secrets.FoundIn(turn.Input) {
		settled = append(settled, memory.Said("", turn.Input, turn.Time, turn.ID))
		settled[0].Amends = true
	}
	message, reaction := search.Read(turn.Input, true), Reaction(turn.Reaction)
	reacts := message.Kind == search.FollowUp && len(before) > 0 || reaction.Fails()
	enough := claim.Circumstance
	if claim.LeadsIn(turn.Input) {
		enough = claim.State
	}
	for _, words := range claim.Stated(turn.Input, before...) {
		said := memory.Said("", words, turn.Time, turn.ID)
		rule := isLesson(words, lastRequest(before))
		switch weight := claim.Weigh(words); {
		case l.Secrets.FoundIn(words) || len(stated) >= maxStatements || claim.Passing(words):
		case rule && turn.Skill == "" && reaction != NoReaction:
			said.File = memory.Lessons
			settled = append(settled, said)
		case reacts && aboutTask(words, turn, lastRequest(before)):
		case rule || claim.Orders(words):
			stated = append(stated, statement{Candidate: said, lasts: rule})
		case weight != claim.NoStatement:
			_, lasts := claim.Read(said.Text).Kind()
			stated = append(stated, statement{said, lasts && weight >= enough, weight < enough})
		}
	}
	quotable := !l.Secrets.FoundIn(message.Instruction) && !strings.Contains(turn.Input, claim.Gone)
	orders := message.Kind == search.Task && len(stated)+len(settled) == 0 && enough == claim.State
	asks := orders || search.Asks(message.Instruction) || len(search.Statements(turn.Input)) == 0
	if asks && quotable && message.Kind != search.SmallTalk && !reaction.Fails() {
		request = search.Clip(message.Instruction, 200)
	}
	return request, stated, settled
}

// lastRequest returns the latest of some messages that is a request of its own.
func lastRequest(messages []string) string {
	for _, message := range slices.Backward(messages) {
		if search.Read(message, true).Kind == search.Task && (search.Asks(message) || !StatesRule(message)) {
			return message
		}
	}
	return ""
}

// aboutTask reports whether part of a reaction to an answer is about that task, and no fact of the user's life.
func aboutTask(words string, turn data.Turn, asked string) bool {
	if search.LineOf(words).Has("it|its|that|thats|these|them|this|those|you") {
		return true
	}
	if !Reaction(turn.Reaction).Fails() {
		return turn.Skill != "" && !search.LineOf(words).Has("^i|^im|^ive|^my|^we|^our") || len(claim.Read(words).Names()) == 0 && !search.Personal(words) && !search.Lasting(words)
	}
	onTask := len(search.Telling(search.Shared(search.Terms(words), search.Read(asked, false).Terms))) > 0
	return turn.Skill != "" || !search.LineOf(words).Has("^i|^im|^ive|^my|^we|^our|^actually") || len(check.Read(words)) > 0 || onTask && search.Lasting(words)
}

// TaskRule reports whether a message corrects the answer to a request with a rule for that kind of task.
// Such a rule belongs in a skill, and not in every prompt.
func TaskRule(message, rule string, previous data.Turn) bool {
	reaction := React(rule, previous.Input, previous.Output)
	if !reaction.Fails() {
		reaction = React(message, previous.Input, previous.Output)
	}
	turn := data.Turn{Reaction: int(reaction), Skill: previous.Skill}
	return previous.State == data.TurnAnswered && previous.Mode != data.MemoryMode && reaction.Fails() && search.Read(previous.Input, false).Kind == search.Task &&
		!claim.General(rule, previous.Input) && aboutTask(rule, turn, previous.Input)
}

// compare reads each statement against memory and the statements before it.
func (r *reading) compare(notes *memory.Memory) {
	if len(r.stated) == 0 {
		return
	}
	facts, _ := notes.All() // saving reports the files that cannot be read
	var known []*claim.Earlier
	for _, fact := range facts {
		known = append(known, &claim.Earlier{Text: fact.Text})
	}
	for i := range r.stated {
		bearing := claim.Read(r.stated[i].Text).Bearing()
		for _, old := range slices.Backward(known) {
			switch relation := bearing(old); {
			case relation == claim.Replaces:
				r.stated[i].lasts = true
			case relation == claim.Unsure && !r.stated[i].slight && len(r.pairs) < maxPairs:
				r.pairs = append(r.pairs, pair{i, old.Text})
			}
		}
		if !r.stated[i].slight || r.stated[i].lasts {
			known = append(known, &claim.Earlier{Text: r.stated[i].Text})
		}
	}
}

// sort parts the statements into facts and the rest, by the model's labels.
func (f *Findings) sort(r reading, answer reviewAnswer) {
	for i, p := range r.pairs {
		if s := &r.stated[p.statement]; answer.Pairs[key(i)].Label == "changed" {
			s.lasts, s.Outdates = true, append(s.Outdates, p.old)
		}
	}
	files := map[string]memory.File{"profile": memory.Profile, "preference": memory.Preferences, "entity": memory.Entities}
	for i, s := range r.stated {
		file := files[strings.ToLower(answer.Statements[key(i)].Label)]
		if (file == "" || s.slight) && !s.lasts {
			f.Passing = append(f.Passing, s.Fact)
			continue
		}
		if !s.lasts { // else its form tells the file too, and better than a small model does
			s.File = file
		}
		f.Facts = append(f.Facts, s.Candidate)
	}
	slices.SortStableFunc(f.Facts, func(a, b memory.Candidate) int { return cmp.Compare(a.Turn, b.Turn) })
}
