package email

import (
	"slices"
	"strings"

	"hone/core"
	"hone/data"
)

// Hone's own Message-IDs are hone.THREAD.NAME@domain. So a reply finds its conversation even
// if Hone began that, or the reply names only its parent.
func (m *Mailbox) messageID(to core.Address, name string) string {
	return "hone." + to.Thread + "-." + digest(m.address(), to.String(), name) + "@" + domainOf(m.address())
}

// threadIn returns the thread in a Message-ID of Hone's.
func (m *Mailbox) threadIn(id string) (thread string, own bool) {
	rest, own := strings.CutPrefix(id, "hone.")
	thread, _, found := strings.Cut(rest, "-.")
	return thread, own && found && domainOf(id) == domainOf(m.address()) && len(thread) <= len(digest()) && strings.Trim(thread, "0123456789abcdef") == ""
}

// place is the conversation of a mail. Threads are the sender's own: another who joins one gets a conversation apart.
func (m *Mailbox) place(l letter) core.Address {
	for _, id := range slices.Backward(l.ancestors) {
		if thread, own := m.threadIn(id); own {
			return core.Address{Channel: Name, Chat: l.from, Thread: thread}
		}
	}
	return core.Address{Channel: Name, Chat: l.from, Thread: digest(append(l.ancestors, l.key())[0])}
}

// key is what a mail has in common with a copy of itself.
func (l letter) key() string {
	if l.id == "" {
		return digest(string(l.raw)) + "@invalid"
	}
	return l.id
}

// noteThread stores what a reply to a mail needs. A stranger's subject is left out, as their words are not stored.
func (m *Mailbox) noteThread(at core.Address, l letter, who data.Account) error {
	thread := data.MailThread{References: append(slices.Clone(l.ancestors), l.id)}
	if extra := len(thread.References) - maxReferences; extra > 0 {
		thread.References = slices.Delete(thread.References, 1, 1+extra)
	}
	if who.Admitted() {
		thread.Subject = m.Agent.Models().Secrets.Redact(l.subject)
	}
	session, err := m.Agent.SessionAt(at)
	if err != nil {
		return err
	}
	return m.Agent.DB.WriteFor(who.Scope().In(session), func(s data.Store) error { return s.SaveMailThread(at.String(), session, thread) })
}
