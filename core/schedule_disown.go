package core

import (
	"slices"
	"strings"
	"unicode"

	"hone/core/tasks"
	"hone/core/tasks/when"
	"hone/data"
	"hone/data/search"
)

const (
	// promises are how an English answer says that a schedule was made, changed or removed.
	promises = "ll remind you|ll be reminded|going to remind you|ll send you a reminder|ll notify you|ll ping you|ll alert you|ll wake you|ll make sure to remind|ll be sure to remind|" +
		"ll set a reminder|ll set an alarm|ve set a reminder|ve set the reminder|ve set up a reminder|ve set an alarm|ve set a timer|i set a reminder|ve added a reminder|ve created a reminder|" +
		"ve scheduled|i scheduled|ll schedule|ve rescheduled|reminder set|reminder is set|reminder is now|reminder has been|reminder was|reminder cancel|reminder updated|alarm set|alarm is set|timer set|timer is set|" +
		"cancelled the reminder|canceled the reminder|cancelled your reminder|canceled your reminder|deleted the reminder|removed the reminder|changed the reminder|updated the reminder|moved the reminder"
	// reminding holds the stems of asking for a reminder or a waking, in some thirty languages.
	reminding = "remind me|remind us|reminder:|set a reminder|wake me|напомн|напомин|разбуд|нагада|erinner|weck mich|recuérd|recuerdame|recordaré|recordatorio|recordarm|avísame|despiért|rappel|réveille|ricorda|promemoria|svegliami|" +
		"lembr|herinner|påminn|påmind|muistut|przypom|připom|pripom|podsjet|podset|aminte|emlékezte|υπενθ|θύμισ|hatırlat|ingatkan|nhắc|ذكرني|ذكّرني|یادآوری|תזכיר|याद दिला|เตือน|提醒|叫醒|リマインド|知らせて|起こして|알림|리마인드|깨워"
	// timeWords holds their words for a time, where there is no digit.
	timeWords = "minut|hour|later|soon|завтра|через|утром|вечером|кажд|morgen|jeden|uhr|mañana|cada |demain|chaque|domani|ogni |amanhã|jutro|zítra|yarın|besok|mâine|holnap|huomenna|αύριο|غدا|فردا|מחר|कल |明天|每天|点|明日|毎日|내일|매일"
	// inquiries holds the words by which a request is to be told something now: "remind me what we said on Monday".
	inquiries = "remind me what|remind me how|remind me who|remind me why|remind me where|remind me when|remind me which|remind me of|reminds me|translate|write |draft "
)

// disown keeps an answer from claiming a schedule that no tool made, changed or removed. A model without tools of its
// own agrees to any such request, so there its answer is replaced. Where it is less sure, the truth is added to the answer.
func (a *AgentCore) disown(t *turn) error {
	if t.Origin != data.FromUser {
		return nil
	}
	request, answer := gist(t.Input), gist(t.Output)
	promised := search.HasPiece(answer, promises) && !search.HasPiece(request, promises)
	ordering := !t.native && len(request) < 400 && !search.HasPiece(request, inquiries)
	reminds, likely := false, false
	if ordering {
		named, exact := when.Mentions(request)
		numbered := strings.ContainsFunc(request, unicode.IsDigit)
		reminds = search.HasPiece(request, reminding) && (named || numbered || search.HasPiece(request, timeWords))
		amends := t.previous.Mode == Scheduling && len(request) < 40 && (exact || search.HasPiece(request, "cancel|delete|never mind|remove|make it|change it|move it|instead"))
		likely = amends || exact && search.HasPiece(answer, "i will |i'll ") && !strings.HasSuffix(request, "?") // a job that code could not read
	}
	if !promised && !reminds && !likely {
		return nil
	}
	if changed, err := a.changedSchedules(t); changed || err != nil {
		if reminds && len(t.caveats) > 0 { // the confirmation is all that there is to say, and such a model may contradict it
			t.void()
			t.answerAboutSchedules(strings.Join(t.caveats, "\n\n"))
			t.caveats = nil
		}
		return err
	}
	truth := "No schedule was made or changed by this answer. " + t.spell("schedules") + " lists what is set"
	if replaces := ordering && (promised || reminds && search.HasPiece(answer, "remind|"+reminding) && !strings.HasSuffix(request, "?")); !replaces {
		t.caveats = append(t.caveats, truth)
		return nil
	}
	t.void()
	t.answerAboutSchedules(truth + `. With this model, ask in plain English with the time first, like "remind me tomorrow at 9 to call the bank".`)
	return nil
}

// changedSchedules reports whether a call of this turn, even one before a restart, made or deleted a schedule.
func (a *AgentCore) changedSchedules(t *turn) (bool, error) {
	calls, err := a.DB.ToolCallsOf([]int64{t.ID})
	if slices.ContainsFunc(calls, func(call data.ToolCall) bool { return call.Result == scheduleDeleted }) || err != nil {
		return err == nil, err
	}
	list, err := a.Schedules(t.Scope)
	return slices.ContainsFunc(list, func(c tasks.Schedule) bool { return c.Turn == t.ID }), err
}

const scheduleDeleted = "Deleted."

func gist(text string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text[:min(len(text), 1000)])), "’", "'")
}
