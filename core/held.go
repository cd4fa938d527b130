package core

import (
	"time"

	"hone/data"
)

// Hold keeps the messages that wait for an address from expiring, for another week.
func (a *AgentCore) Hold(s data.Store, at Address) error {
	return s.Exec(`UPDATE tasks SET expires = ? WHERE line = ? AND state = 'waiting'`, a.Now().Add(deliveryLife).UnixMilli(), sendTask+at.String())
}

// DeliverAt has the messages that wait for an address tried next at a time, be it sooner or later than they were due.
func DeliverAt(s data.Store, at Address, when time.Time) error {
	s.Ring()
	return s.Exec(`UPDATE tasks SET due = ? WHERE line = ? AND state = 'waiting'`, when.UnixMilli(), sendTask+at.String())
}
