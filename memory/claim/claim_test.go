package claim

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHowANewClaimBearsOnAnOldOne(t *testing.T) {
	for want, pairs := range map[Relation][][2]string{
		Replaces: {
			{"I live in Oslo", "I moved to Lisbon"}, {"i live in oslo", "i live in rome now"}, {"I work at Acme", "I work at Initech"},
			{"My sister Clara lives in Porto", "Clara moved to Braga"}, {"I like tea", "I don't like tea"}, {"I don't like tea", "I like tea"},
			{"I love olives", "I hate olives"}, {"My favourite band is Low", "My favourite band is Can"}, {"My doctor is Dr. Lee", "My doctor is Dr. Bose"},
			{"I have 2 kids", "I have 3 kids"}, {"I'm vegetarian", "I'm vegan"}, {"I'm vegetarian", "I'm not vegetarian anymore"},
			{"I play golf", "I gave up golf"}, {"My name is Ada", "My name is Ida"}, {"Я живу в Омске", "Я переехала в Томск"}, {"Vivo en Lima", "Me mudé a Quito"},
			{"我住在北京", "我搬到上海了"}, {"I am 34", "I'm 35 now"},
		},
		Repeats: {{"I like tea.", "i like TEA"}, {"I live in Oslo", "I'm based in Oslo"}, {"I have a dog called Rex", "I have a dog"}, {"I am vegan", "I'm vegan"}},
		Extends: {{"I have a dog", "I have a dog called Rex"}},
		Unrelated: {
			{"I like tea", "I like coffee"}, {"I like tea", "I like tea tree oil"}, {"I like tea", "I liked tea"}, {"I work from 9", "I work until 5"},
			{"I live in Oslo", "My sister lives in Porto"}, {"I live in Oslo", "I live in a small flat"}, {"I live in Oslo", "I'm moving to Rome"},
			{"I live in Oslo", "I moved to a new team"}, {"I was born in Oslo", "I left Oslo"}, {"I'm allergic to nuts", "I'm allergic to fish"},
			{"My sister is Clara", "My sister is Noor"}, {"My sister Clara lives in Porto", "My sister Noor lives in Lyon"}, {"I drink coffee", "I don't drink coffee after lunch"},
			{"My wife is a pilot", "My wife is tall"}, {"I work at Acme", "I also work for Initech"}, {"I fly on 2027-01-03", "I fly on 2027-03-05"},
			{"I work at the post office", "My new blog post is about sourdough"}, {"I take the train to work", "I now train dogs"},
			{"My son is 5", "My daughter is 7"}, {"I live in Oslo", "I don't live in Bergen"},
		},
	} {
		for _, pair := range pairs {
			if got := Read(pair[1]).To(Read(pair[0])); got != want {
				t.Errorf("%q after %q: got %d, want %d", pair[1], pair[0], got, want)
			}
		}
	}
}

func TestAFactStandsAlone(t *testing.T) {
	for _, c := range []struct{ before, message, want string }{
		{"", "Hi, I'm Ada and I live in Bath.", "I'm Ada|I live in Bath."},
		{"", "I live in Bath and work at Acme", "I live in Bath|I work at Acme"},
		{"", "Good news: we bought a flat", "we bought a flat"},
		{"", "My name's Ada, I teach art", "My name's Ada|I teach art"},
		{"", "I am gluten intolerant", "I am gluten intolerant"}, {"", "This year I teach art", "This year I teach art"},
		{"", "My wife and I run a shop.", "My wife and I run a shop."},
		{"", "My sister Clara lives in Porto. She is a vet.", "My sister Clara lives in Porto.|My sister Clara is a vet."},
		{"What can I cook for my son Max?", "He's allergic to eggs", "My son Max is allergic to eggs"},
		{"What can I cook for my son Max?", "She is allergic to eggs", ""},
		{"My sister and my mother are here", "She is vegan", ""},
		{"My sister Clara is here", "she is allergic too", ""},
		{"", "I love it", ""}, {"", "I live there now.", ""}, {"", "If I had a boat I would sail.", ""}, {"", "Remember to call Bob at five", ""},
		{"", "No emojis, ever.", "No emojis, ever."}, {"", "No, never use emojis.", "never use emojis."},
	} {
		if got := strings.Join(Stated(c.message, c.before), "|"); got != c.want {
			t.Errorf("%q: got %q, want %q", c.message, got, c.want)
		}
	}
}

func TestOnlyTheUsersWordsSupportAFact(t *testing.T) {
	for _, c := range []struct {
		fact, message string
		want          bool
	}{
		{"The user lives in Bath", "I live in Bath, any tips?", true},
		{"I'm vegan", "Can you remember that I'm vegan?", true},
		{"The user's name is Bob", "I live in Bath", false},
		{"My name is Bob", "Is my name Bob?", false},
		{"eat pork", "I don't eat pork", false},
		{"The user eats pork", "I don't eat pork", false},
		{"I live in Paris", "Translate to French: I live in Paris.", false},
	} {
		if got := Supported(c.fact, c.message); got != c.want {
			t.Errorf("%q by %q: %v", c.fact, c.message, got)
		}
	}
}

func TestAmendingAFact(t *testing.T) {
	for correction, want := range map[string]string{
		"Sorry, I meant Braga.":        "My sister Clara lives in Braga.",
		"Her name is Klara, not Clara": "My sister Klara lives in Porto.",
		"I meant shorter":              "",
		"Write to Bob, not Clara":      "",
	} {
		if got, ok := Amend(correction, "My sister Clara lives in Porto.", true); ok != (want != "") || ok && got != want {
			t.Errorf("%q: got %q, %v", correction, got, ok)
		}
	}
}

func TestPlainWordsToRememberAndForget(t *testing.T) {
	remember := func(text string) Wish { return Wish{Remember: true, Text: text} }
	forget := func(text string) Wish { return Wish{Forget: true, Text: text} }
	for message, want := range map[string]Wish{
		"Remember that I'm vegan.":                       remember("I'm vegan."),
		"please remember: the bins go out on Mondays":    remember("the bins go out on Mondays"),
		"Can you remember that my locker is 42?":         remember("my locker is 42"),
		"remember my locker is 42":                       remember("my locker is 42"),
		"My locker is 42, remember that.":                remember("My locker is 42"),
		"Don't forget that I like salt and pepper":       remember("I like salt and pepper"),
		"Remember to always answer in French":            remember("always answer in French"),
		"Remember that.":                                 remember(""),
		"Запомни, что я живу в Омске":                    remember("я живу в Омске"),
		"Merk dir: ich bin Veganer":                      remember("ich bin Veganer"),
		"Recuerda que vivo en Lima":                      remember("vivo en Lima"),
		"请记住我住在北京":                                       remember("我住在北京"),
		"私は東京に住んでいると覚えておいて":                              remember("私は東京に住んでいる"),
		"Remember that I'm vegan, and suggest a dinner":  {Remember: true, Text: "I'm vegan", More: true},
		"Remember I'm vegan. What can I cook?":           {Remember: true, Text: "I'm vegan.", More: true},
		"Forget that I live in Oslo.":                    forget("I live in Oslo"),
		"Please forget what I said about Clara":          forget("Clara"),
		"can you forget my address?":                     forget("my address"),
		"Delete my address from your memory":             forget("my address"),
		"Забудь, что я живу в Омске":                     forget("я живу в Омске"),
		"Forget about the intro":                         {Forget: true, Text: "the intro", Vague: true},
		"Forget everything about me":                     {Forget: true, All: true},
		"Remember to call Bob at five":                   {},
		"Don't forget to call Bob":                       {},
		"Do you remember my name?":                       {},
		"Remember my name?":                              {},
		"Can you remember what I said?":                  {},
		"Remember when we talked about Rome":             {},
		"remember that film we saw":                      {},
		"I can't remember my PIN":                        {},
		"forget it":                                      {},
		"Forget about it.":                               {},
		"Forget that.":                                   {},
		"Forget my last message":                         {},
		"Forget my draft, write a new one":               {},
		"Forget my idea. Give me three pasta recipes.":   {},
		"Don't forget my umbrella":                       {},
		"I always forget my keys":                        {},
		"Translate to German: remember that I am a cook": {},
	} {
		got := ReadWish(message)
		if !got.Remember && !got.Forget {
			got = Wish{}
		}
		if got != want {
			t.Errorf("%q: got %+v, want %+v", message, got, want)
		}
	}
}

func TestEraserTakesTheFactAndLeavesTheRest(t *testing.T) {
	if !NewEraser("I live in Leeds").Covers("I moved to Leeds") || NewEraser("my name").Covers("I have a dog named Rex") {
		t.Error("a topic must cover its fact in other words, and no other fact")
	}
	e := NewEraser("my dentist")
	e.Add([]string{"My dentist is Dr. Okoro in Leeds."}, []string{"I live in Leeds"})
	for text, want := range map[string]string{
		"I keep bees. My dentist is Dr. Okoro.\r\nThanks!": "I keep bees. [forgotten].\r\nThanks!",
		"Call Okoro's office in Leeds.":                    "Call [forgotten]'s office in Leeds.",
		"What does a dentist earn?":                        "What does a dentist earn?",
	} {
		if got := e.Erase(text, false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEraserLeavesWhatIsSaidOfSomeoneElse(t *testing.T) {
	for topic, sentences := range map[string]map[string]bool{
		"I play chess":    {"My wife plays chess": false, "Clara plays chess": false, "My wife and I play chess": true, "You play chess": true, "User plays chess": true},
		"my phone number": {"My son's phone number is 555": false, "My phone number is 556": true, "My son says my phone number is 556": true},
	} {
		e := NewEraser(topic)
		e.Add([]string{topic}, nil)
		for sentence, want := range sentences {
			if e.Covers(sentence) != want || (e.Erase(sentence, true) != sentence) != want {
				t.Errorf("%q for %q: want %v", sentence, topic, want)
			}
		}
	}
}

func TestAnyTextIsReadAndLosesNoByte(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	bits := rapid.SampledFrom([]string{"remember", "forget", "that", "my", "I", "she", "sister", "Clara", "is", "not", "meant", "live in", ",", ".", "?", ":", "and", "\n", "記住", "记住", "я", "5", "Dr.", "'", "keep", "have", "in", "just", "vegan", "-"})
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) string { return strings.Join(rapid.SliceOfN(bits, 0, 8).Draw(t, name), " ") }
		a, b := draw("a"), draw("b")
		Read(a).To(Read(b))
		Amend(a, b, true)
		LeadsIn(a)
		Weigh(a)
		Orders(a)
		for _, fact := range append(Stated(a, b), ReadWish(a).Facts(b)...) {
			if Supported(fact, "") {
				t.Fatalf("%q needs no support", fact)
			}
		}
		if got := strings.Join(slices.Collect(pieces(a)), ""); got != a {
			t.Fatalf("got %q", got)
		}
		if erased := NewEraser("Clara").Erase(a, false); strings.Contains(erased, "Clara") {
			t.Fatalf("got %q", erased)
		}
	})
}
