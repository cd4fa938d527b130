package claim

import "testing"

func TestSharedWordsReplaceNoFact(t *testing.T) {
	for old, later := range map[string][]string{
		"I use an iPhone 13":      {"I dropped my iPhone"},
		"I have a dog called Rex": {"I left Rex with my neighbour", "I don't have a dog bed"},
		"I drive a Skoda":         {"I left the Skoda", "My wife drives a Kia", "I drive a forklift at work", "I drive an hour to work"},
		"I live in Oslo": {
			"I moved to Python 3", "We moved to Slack", "I moved from Vim to Emacs", "Our company is based in Berlin", "The meeting moved to Room B",
			"My team is based in Berlin", "My parents live in Bergen", "My in-laws live in Bergen", "My ex lives in Bergen",
			"I have a friend who lives in Bergen", "I love living in Norway", "i moved to the left", "i live in fear of spiders",
			"I'd never live in Paris", "Anna and Tom live in Paris", "I was living in Paris in 2010", "I moved to Paris in 2005", "I hate Oslo", "I live in Norway",
		},
		"I work at Acme": {
			"I work at night", "i work for 8 hours", "I applied for a job at Google", "I have an interview for a job at Google",
			"My flatmates work at Google", "I don't like Acme", "I work for Maria",
		},
		"I'm 34":                         {"My laptop is 6 years old"},
		"I'm 34 years old":               {"Our house is 100 years old", "I have a son who is 5 years old"},
		"I'm vegan":                      {"I love vegetarian food", "My guests are vegetarian"},
		"I'm vegetarian":                 {"I run a vegan cafe", "I bought a vegan cookbook"},
		"I'm allergic to nuts":           {"I don't eat nuts"},
		"I'm allergic to peanuts":        {"I never eat peanuts"},
		"I'm allergic to cats":           {"I hate cats"},
		"I'm allergic to penicillin":     {"I can't have penicillin", "I stopped penicillin"},
		"My sister Clara lives in Porto": {"I don't like Porto", "My sister moved to Lyon"},
		"I teach maths":                  {"I hate maths"},
		"I have diabetes":                {"I hate diabetes"},
		"I don't eat pork":               {"I like pork"},
		"I don't drink coffee":           {"I sell coffee"},
		"I don't eat meat":               {"I cook meat"},
		"I hate mornings":                {"I work mornings"},
		"My name is Ada":                 {"My name is hard to spell", "My name is on the lease"},
		"Call me Sam":                    {"Call me on Monday", "call me later"},
		"Locker 1":                       {"Locker 2"},
		"I take bus 12":                  {"I take bus 14"},
		"I was in Rome in 1999":          {"I was in Rome in 1995"},
		"My son is 5":                    {"My son is 120 cm tall", "My son is in year 2"},
		"My car is 5 years old":          {"My car is a 2014 Golf"},
		"My phone number is 555 0142":    {"My work phone number is 555 0199"},
		"My birthday is on 3 May":        {"My birthday is on a Friday"},
		"My dentist is Dr. Lee":          {"My dentist is Polish"},
		"My wife is Anna":                {"My wife is Swedish"},
		"My boss is Tom":                 {"My boss is French"},
		"My flight is at 9":              {"My flight is 3 hours"},
		"I have 2 kids":                  {"I have 2 cats"},
		"I'm a nurse":                    {"I'm now a volunteer", "I'm a new driver"},
		"Always answer in French":        {"Always answer in Markdown"},
	} {
		for _, text := range later {
			if Read(text).To(Read(old)) == Replaces {
				t.Errorf("%q replaces %q", text, old)
			}
		}
	}
}

func TestASlotIsRefilledInManyWordings(t *testing.T) {
	for old, later := range map[string][]string{
		"I live in Oslo": {
			"We finally relocated to Utrecht!", "I've just moved to New York", "Last month we moved to Bergen", "I sold the flat and moved to Leeds", "I'm now living in central Paris",
			"Moved to Lisbon", "My wife and I moved to Lisbon", "I moved from Oslo to Lisbon", "I moved to Lisbon with my dog", "I moved to Lisbon in December 2026", "I left Oslo", "I live in Lisbon", "I moved to Portugal",
		},
		"I work at Acme":                       {"I got a new job at Initech", "I started working at Initech", "I now work for Initech"},
		"I'm vegetarian":                       {"I went vegan", "I'm a vegan now", "I've been vegan since May"},
		"I drive a Skoda":                      {"I drive a 2020 Kia now", "I sold the Skoda"},
		"I'm allergic to nuts":                 {"I'm not allergic to nuts anymore"},
		"I'm 34 years old":                     {"I'm 35 years old"},
		"Call me Sam":                          {"Please call me Samuel", "call me sammy"},
		"Always answer in French":              {"From now on answer in Spanish"},
		"Our standup is at 9:30 every weekday": {"Our standup is at 10 now"},
		"My address is 5 Elm Street":           {"My address is 12 Oak Road"},
		"My husband Jonas works as a pilot":    {"Jonas is a harbour master now."},
		"My phone number is 555 0142":          {"My new phone number is 555 0199"},
		"I take 5 mg":                          {"I take 10 mg"},
		"Я работаю в Яндексе":                  {"Я работаю в Сбере"},
		"Ich trinke Kaffee":                    {"Ich trinke keinen Kaffee mehr"},
	} {
		for _, text := range later {
			if got := Read(text).Bearing()(&Earlier{Text: old}); got != Replaces {
				t.Errorf("%q after %q: got %d", text, old, got)
			}
		}
	}
}

func TestOrdinaryRequestsAreNoCommandsToMemory(t *testing.T) {
	for _, message := range []string{
		"Forget my diet, I want cake", "Forget my allergy for a moment", "Forget that I'm vegan for this recipe", "Forget I'm a nurse and talk to me like a child",
		"Forget about my sister", "Forget what I said about Rome, let's do Paris", "Forget how to swim", "Recite the poem from memory", "I play the piano from memory",
		"Delete the cache from memory", "Olvida mi dieta por hoy", "忘记密码怎么办", "忘记密码了", "记住单词的方法", "Remember the Titans cast", "Remember, keep it short",
		"Remember that the audience is children. Write a story about a fox.", "Remember that this is for a client", "Remember, you are a pirate",
		"Remember that bug from yesterday? It's back.", "Memorize techniques for exams", "Don't forget that it needs a title",
	} {
		if wish := ReadWish(message); wish.Remember || wish.Forget && !wish.Vague {
			t.Errorf("%q: %+v", message, wish)
		}
	}
}
