package skills

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hone/data"
	"hone/data/search"
)

// shelf is a data folder with the starter skills and no history.
type shelf struct {
	*Library
	t *testing.T
}

func newShelf(t *testing.T) shelf {
	db, err := data.Open(data.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return shelf{NewLibrary(db, time.Now), t}
}

func (s shelf) add(name, description string, triggers ...string) {
	s.t.Helper()
	if _, err := s.Save(s.t.Context(), Skill{Name: name, Description: description, Triggers: triggers, Body: "Do it well."}, Change{Author: Owner}); err != nil {
		s.t.Fatal(err)
	}
}

func (s shelf) route(text string) Route {
	s.t.Helper()
	catalog, err := s.Scan(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	route, err := s.Route(s.t.Context(), catalog, search.Read(text, false), nil, Meaning{})
	if err != nil {
		s.t.Fatal(err)
	}
	return route
}

func (s shelf) expect(skill string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if route := s.route(text); route.Skill != skill {
			s.t.Errorf("%q: want %q, got %+v", text, skill, route)
		}
	}
}

// turn stores an answered turn.
func (s shelf) turn(text, mode, skill string, outcome data.Outcome) data.Turn {
	s.t.Helper()
	turn := data.Turn{Session: "s", Time: time.Now(), Origin: data.FromUser, Input: text}
	err := s.db.Write(func(store data.Store) error {
		if err := store.Accept("test", &turn); err != nil {
			return err
		}
		return store.Exec(`UPDATE turns SET state = 'answered', mode = ?, skill = ?, outcome = ? WHERE id = ?`, mode, skill, outcome, turn.ID)
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return turn
}

// The requests here are model-written and model-labelled. Each language has a report skill and a
// shopping skill with three triggers, two paraphrases for each, and three requests for neither.
func TestParaphrasesMatchInSixLanguages(t *testing.T) {
	for language, lines := range map[string][5]string{
		"English": {
			"write my weekly report|summarise what I did this week|prepare the status update for the week",
			"Could you put together the weekly status report?|I need a summary of my week for the report",
			"make a shopping list|what groceries do I need to buy|plan the grocery shopping",
			"Draw up my grocery list for Saturday|I need a list for the shopping",
			"What day of the week is Christmas?|List the rivers of France|Write a story about a dragon",
		},
		"Russian": {
			"напиши мой недельный отчёт|подведи итоги недели|подготовь отчёт о работе за неделю",
			"Составь, пожалуйста, еженедельный отчет|Мне нужен отчёт по итогам этой недели",
			"составь список покупок|какие продукты нужно купить|спланируй покупку продуктов",
			"Сделай список продуктов на субботу|Что мне купить из продуктов?",
			"Сколько недель в году?|Назови столицу Перу|Напиши сказку про дракона",
		},
		"German": {
			"schreib meinen Wochenbericht|fasse meine Woche zusammen|erstelle den Statusbericht für diese Woche",
			"Kannst du bitte den Wochenbericht schreiben?|Ich brauche den Bericht für die Woche",
			"mach eine Einkaufsliste|welche Lebensmittel muss ich kaufen|plane den Einkauf",
			"Erstelle mir die Einkaufslisten für Samstag|Was muss ich an Lebensmitteln einkaufen?",
			"Wie viele Wochen hat ein Jahr?|Was ist die Hauptstadt von Peru?|Schreib eine Geschichte über einen Drachen",
		},
		"Spanish": {
			"escribe mi informe semanal|resume lo que hice esta semana|prepara el reporte de la semana",
			"¿Puedes preparar el informe de esta semana?|Necesito un resumen semanal de lo que hice",
			"haz la lista de la compra|qué alimentos tengo que comprar|planifica las compras del supermercado",
			"Prepárame una lista de compras para el sábado|¿Qué debo comprar en el supermercado?",
			"¿Cuántas semanas tiene un año?|¿Cuál es la capital de Perú?|Escribe un cuento sobre un dragón",
		},
		"Chinese": {
			"帮我写周报|总结一下我这周的工作|准备本周的工作报告",
			"请整理一份本周工作总结|把这周的周报写一下",
			"列一个购物清单|我需要买哪些菜|计划去超市买东西",
			"帮我做周六的购物清单|去超市要买哪些东西？",
			"一年有多少周？|秘鲁的首都是哪里？|写一个关于龙的故事",
		},
		"Japanese": {
			"週報を書いて|今週の仕事をまとめて|今週の業務報告を作成して",
			"今週の週報を作成してください|今週の業務をまとめてほしい",
			"買い物リストを作って|どの食材を買えばいい|スーパーでの買い物を計画して",
			"土曜日の買い物リストをお願いします|スーパーで買う食材は何？",
			"一年は何週間ですか？|ペルーの首都はどこですか？|竜の物語を書いて",
		},
	} {
		t.Run(language, func(t *testing.T) {
			s, part := newShelf(t), func(i int) []string { return strings.Split(lines[i], "|") }
			s.add("first", "One.", part(0)...)
			s.add("second", "Another.", part(2)...)
			fired := 0
			for skill, texts := range map[string][]string{"first": part(1), "second": part(3)} {
				for _, text := range texts {
					route := s.route(text)
					if len(route.Shortlist) == 0 || route.Shortlist[0].Name != skill {
						t.Errorf("%q: want %s offered first, got %+v", text, skill, route)
					} else if route.Skill == skill {
						fired++
					}
				}
			}
			if fired < 3 {
				t.Errorf("%d of 4 paraphrases fired", fired)
			}
			s.expect("", part(4)...)
		})
	}
}

func TestSkillWithOnlyADescriptionIsRouted(t *testing.T) {
	s := newShelf(t)
	s.add("pdf-forms", "Fills in PDF forms and merges PDF documents. Use when the user asks to fill a form or combine several PDFs.")
	s.add("commit-message", "Writes a git commit message from a diff.")
	s.expect("pdf-forms", "Merge these two PDF documents", "can you fill in this PDF form for me?")
	s.expect("commit-message", "Write a commit message for my staged changes")
	s.expect("", "What form of government does Peru have?", "Send a message to Anna")
}

func TestSmallTalkAndRemarksMatchOnlySkillsWrittenForThem(t *testing.T) {
	s := newShelf(t)
	s.expect("", "good morning", "I finally fixed the grammar", "don't proofread this")
	s.add("briefing", "Lists what is due.", "good morning")
	s.add("expenses", "Keeps the ledger.", "I spent 20 euros on lunch", "I spent money on a taxi")
	s.expect("briefing", "Good morning!")
	s.expect("expenses", "I spent 35 euros on a taxi")
	s.expect("", "thanks a lot", "good night")
}

func TestSmallTalkTrainsNothing(t *testing.T) {
	s := newShelf(t)
	s.expect("", "hi")
	if _, err := os.Stat(s.modelPath()); err == nil {
		t.Error("a greeting trained the router")
	}
}

func TestVerdictsChangeTheVeryNextRoute(t *testing.T) {
	s := newShelf(t)
	const film, missed = "Who directed Pros and Cons?", "Should I rent a flat or buy one?"
	s.expect("pros-and-cons", film)
	s.expect("", missed)
	s.turn(film, "misrouted", "pros-and-cons", data.Unknown)
	s.turn(missed, "loaded", "pros-and-cons", data.Unknown)
	s.expect("", film, "who directed the film Pros and Cons", missed)
	s.turn(missed, "loaded", "pros-and-cons", data.Helped)
	s.expect("pros-and-cons", "Should I buy a flat or rent?", "Give me the pros and cons of cycling")
}

func TestPastRequestsOfASkillsOwnKindAreNotHeldAgainstIt(t *testing.T) {
	s := newShelf(t)
	for team := range strings.FieldsSeq("sales design support finance legal research platform mobile") {
		s.turn("Put together the weekly status report for "+team, "direct", "", data.Unknown)
	}
	s.add("report", "Reports on the week.", "write my weekly report", "prepare the status update for the week", "summarise what I did this week")
	s.expect("report", "Put together the weekly status report for marketing")
}

func TestDamagedModelIsTrainedAgain(t *testing.T) {
	s := newShelf(t)
	want := s.route("fix the grammar in my essay")
	whole, err := os.ReadFile(s.modelPath())
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range [][]byte{whole, nil, whole[:40], whole[:len(whole)-1]} {
		if err := os.WriteFile(s.modelPath(), content, 0o600); err != nil {
			t.Fatal(err)
		}
		next := shelf{NewLibrary(s.db, time.Now), t}
		if got := next.route("fix the grammar in my essay"); got.Skill != "proofread" || !slices.Equal(got.Shortlist, want.Shortlist) {
			t.Errorf("with %d bytes: got %+v, want %+v", len(content), got, want)
		}
	}
}

func TestVetDropsTriggersThatUnrelatedRequestsHold(t *testing.T) {
	s := newShelf(t)
	s.turn("Check the status of my parcel from the bookshop", "direct", "", data.Unknown)
	s.turn("Write the weekly report for sales", "direct", "", data.Unknown)
	cited := s.turn("Write my weekly report", "direct", "", data.Unknown)
	draft := Skill{Name: "weekly-report", Description: "Reports on the week.", Triggers: []string{"weekly report", "check status", "sum up my week"}}
	got, err := s.Vet(draft, []data.Turn{cited})
	if want := []string{"weekly report", "sum up my week"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAChangeAmongManySkillsCountsAtOnceWithNoTraining(t *testing.T) {
	s := newShelf(t)
	for i := range manySkills {
		s.add(fmt.Sprint("crate-", i), fmt.Sprintf("Labels crate number%d.", i), fmt.Sprintf("label crate number%d", i))
	}
	s.add("weekly-report", "Reports on the week.", "write my weekly report", "summarise what I did this week")
	s.expect("weekly-report", "Write my weekly report")
	trained := s.trained.Load()

	s.add("a-shopping-list", "Lists groceries to buy.", "make a shopping list", "what groceries do I need to buy") // it moves every column
	s.expect("a-shopping-list", "Draw up my grocery shopping list")
	s.expect("weekly-report", "Could you write the weekly report?")
	s.expect("crate-7", "label crate number7")
	s.expect("", "List the rivers of France", "How was my fortnight?")
	s.turn("How was my fortnight?", "loaded", "weekly-report", data.Helped)
	s.expect("weekly-report", "How was my fortnight?")
	if _, err := s.Archive(t.Context(), "crate-7"); err != nil {
		t.Fatal(err)
	}
	if route := s.route("label crate number7"); route.Skill == "crate-7" || !route.Patched || s.trained.Load() != trained {
		t.Errorf("got %+v, or the whole model was trained again", route)
	}

	catalog, err := s.Scan(t.Context())
	if err = errors.Join(err, s.Train(t.Context(), catalog, Meaning{})); err != nil || s.route("make a shopping list").Patched {
		t.Errorf("after training the patch is still in use: %v", err)
	}
}
