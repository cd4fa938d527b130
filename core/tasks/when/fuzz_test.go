package when

import (
	"testing"
	"time"
)

// FuzzRead holds that a time that is accepted comes, and that a repeating one keeps moving on.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"remind me tomorrow at 9 to call the bank", "every weekday at 8:30pm run my briefing", "*/15 2 29 2 1-5", "2031-03-30T02:30 UTC+05:30",
		"in 3 hours and 20 minutes", "every 2 weeks on Friday at noon", "on the 31st of every month at half past two",
	} {
		f.Add(seed, uint16(2100))
	}
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, hours uint16) {
		now := time.Date(2031, 1, 1, 0, 17, 0, 0, zone).Add(time.Duration(hours) * time.Hour)
		check := func(timing Timing, err error) {
			for after, runs := now, 0; err == nil && runs < 3 && (runs == 0 || timing.Repeats()); runs++ {
				next, err := timing.Next(after)
				if _, unstorable := next.MarshalJSON(); err != nil || unstorable != nil || !next.After(after) || timing.Words == "" {
					t.Fatalf("%+v after %v gives %v, %v", timing, after, next, err)
				}
				after = next
			}
		}
		check(Parse(text, now))
		for _, read := range []func(string, time.Time) (Request, error){Read, ReadOrder} {
			request, err := read(text, now)
			check(request.Timing, err)
		}
		Mentions(text)
		Asks(text)
	})
}
