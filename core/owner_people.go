package core

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"hone/core/tasks"
	"hone/data"
)

const (
	// A code has ten characters of 32, without those that are read as others.
	codeAlphabet = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
	codeLength   = 10
	// An account may be so many wrong codes in debt. One is forgiven in each guessGap.
	maxGuesses = 5
	guessGap   = 10 * time.Minute
)

// PairingCode lets one account in, once.
type PairingCode struct {
	Code    string    `json:"code"`
	Role    data.Role `json:"role"`
	Expires time.Time `json:"expires"`
}

// NewPairingCode makes a code for an account of the owner's, which lasts an hour, or for a guest, which lasts a day.
func (a *AgentCore) NewPairingCode(role data.Role) (PairingCode, error) {
	life, known := map[data.Role]time.Duration{data.Owner: time.Hour, data.Guest: 24 * time.Hour}[role]
	if !known {
		return PairingCode{}, invalidf("a pairing code is for an owner or a guest, not %q", role)
	}
	code := make([]byte, codeLength)
	for pairingCodeIn(string(code)) == "" {
		_, _ = rand.Read(code) // it cannot fail
		for i, b := range code {
			code[i] = codeAlphabet[int(b)%len(codeAlphabet)]
		}
	}
	made := PairingCode{fmt.Sprintf("%s-%s", code[:codeLength/2], code[codeLength/2:]), role, a.Now().Add(life)}
	return made, a.DB.Write(func(s data.Store) error { return s.SaveCode(string(code), role, made.Expires) })
}

// pairingCodeIn finds the one code that a message may try: as people type it, after a
// command, or at the start of the reply that made it, which they may have passed on whole.
func pairingCodeIn(text string) string {
	if strings.HasPrefix(text, "/") {
		_, text, _ = strings.Cut(text, " ")
	}
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	code := strings.Map(func(r rune) rune {
		if strings.ContainsRune("-–— \u00a0\n`'\".", r) {
			return -1
		}
		return r
	}, strings.ToUpper(text))
	// Every code has a digit, so that no word is taken for one.
	if len(code) != codeLength || strings.Trim(code, codeAlphabet) != "" || !strings.ContainsAny(code, codeAlphabet[:8]) {
		return ""
	}
	return code
}

// Knock is a private message from an account that is not the owner's. A pairing code lets the
// account in, and a stranger is told once how to get one. It returns the account as it now
// stands, and whether the message is dealt with; only a guest's other words are not.
func (a *AgentCore) Knock(from data.Account, at Address, key, text string) (account data.Account, done bool, err error) {
	code := pairingCodeIn(text)
	if account, err = a.DB.Account(from.Channel, from.ID); err != nil || code == "" && account.Role != "" {
		return account, account.Role != data.Guest, err
	}
	done = account.Role != data.Guest
	err = a.once(at, key+" knock", func(s data.Store) (err error) {
		if account, err = s.Account(from.Channel, from.ID); err != nil {
			return err
		}
		known := account.Role != ""
		if !known {
			account, account.Role, account.Since = from, data.Stranger, a.Now()
		}
		role, err := a.redeem(s, &account, code)
		switch {
		case err != nil:
			return err
		case role != "":
			done = true
			// The code is not a message, even if the messenger delivers it again.
			return errors.Join(s.Exec(`INSERT OR IGNORE INTO seen (key) VALUES (?)`, at.String()+" "+key), a.assign(s, &account, role))
		case !known:
			notice := "This assistant is private. To be let in, send a pairing code from its owner, or give them your id: `" + account.Handle() + "`. " +
				"If it is yours, `hone pair` makes a code.\n\nIt answers nothing else, not even a code that is wrong or has expired."
			err = a.QueueOutbound(s, Outbound{To: at, Text: notice, Open: true})
		}

		return errors.Join(err, s.SaveAccount(account))
	})
	return account, done, err
}

// redeem returns the role that a code gives, and counts a wrong one against the account.
func (a *AgentCore) redeem(s data.Store, account *data.Account, code string) (data.Role, error) {
	debt := max(account.Guessed.Sub(a.Now()), 0)
	if code == "" || debt > (maxGuesses-1)*guessGap {
		return "", nil
	}
	role, err := s.SpendCode(code, a.Now())
	if role == "" {
		account.Guessed = a.Now().Add(debt + guessGap)
	}
	return role, err
}

// assign gives an account a role, and welcomes one that is let in by a person.
func (a *AgentCore) assign(s data.Store, account *data.Account, role data.Role) error {
	var err error
	// A group that was never admitted has schedules too, made there by guests.
	if account.Group && role == data.Stranger || account.Role != role && account.Role != "" && !account.Group {
		err = a.vacate(s, *account)
	}
	account.Role, account.Since = role, a.Now()
	at := Address{Channel: account.Channel, Chat: account.Chat}
	welcome := "You are paired as a guest. Just write to me; /help lists the commands. My owner can read what is stored of our conversations."
	if role == data.Owner {
		welcome, err = "You are paired as my owner. Just write to me; /help lists the commands.", errors.Join(err, NoteOwnerAt(s, at))
	}
	if account.Admitted() && !account.Group && !account.Configured {
		err = errors.Join(err, a.QueueOutbound(s, Outbound{To: at, Text: welcome}))
	}
	return errors.Join(err, s.SaveAccount(*account))
}

// vacate ends the conversations in an account's chat, and pauses the schedules that it set there. They were of who it has been.
func (a *AgentCore) vacate(s data.Store, account data.Account) error {
	schedules, err := tasks.Schedules(s.For(account.Scope()))
	for _, c := range schedules {
		if c.State == tasks.Active && c.To.Channel == account.Channel && c.To.Chat == account.Chat {
			err = errors.Join(err, c.Pause(s, a.Now()))
		}
	}
	return errors.Join(err, s.Exec(`UPDATE chats SET session = lower(hex(randomblob(5))), owner = 0 WHERE channel = ? AND chat = ?`, account.Channel, account.Chat))
}

// Admit makes a guest of a stranger who has written, or lets every member of a group speak there.
func (a *AgentCore) Admit(handle string) (data.Account, error) {
	return a.changeAccount(handle, func(s data.Store, account *data.Account) error {
		if account.Admitted() {
			return invalidf("%s is already in, as %s", account.Handle(), account.Role)
		}
		return a.assign(s, account, data.Guest)
	})
}

// Dismiss makes a stranger of an account. It voids all unused codes, as the account may have made or seen them.
func (a *AgentCore) Dismiss(handle string) (data.Account, error) {
	return a.changeAccount(handle, func(s data.Store, account *data.Account) error {
		if account.Configured {
			return invalidf("%s is the owner by HONE_%s_OWNER; unset that and restart the server", account.Handle(), strings.ToUpper(account.Channel))
		}
		return errors.Join(s.VoidCodes(), a.assign(s, account, data.Stranger))
	})
}

// changeAccount finds an account by its handle, or by its id if no other has that.
func (a *AgentCore) changeAccount(handle string, change func(data.Store, *data.Account) error) (account data.Account, err error) {
	err = a.DB.Write(func(s data.Store) error {
		all, err := s.Accounts()
		matches := 0
		for _, candidate := range all {
			if strings.EqualFold(candidate.Handle(), handle) || candidate.ID == handle {
				account, matches = candidate, matches+1
			}
		}
		if matches != 1 {
			return errors.Join(err, fmt.Errorf("account %q %w; `hone pair list` shows who has written", handle, data.ErrNotFound))
		}
		return change(s, &account)
	})
	return account, err
}

// ConfigureOwner makes the owner of the account that a setting names, or of none
// if its ID is empty. Whoever that setting named before becomes a stranger.
func (a *AgentCore) ConfigureOwner(owner data.Account) error {
	return a.DB.Write(func(s data.Store) error {
		all, err := s.Accounts()
		for _, account := range all {
			switch {
			case account.Channel != owner.Channel:
			case account.ID == owner.ID && account.Role == data.Owner:
				owner.ID = ""
			case account.Configured:
				account.Configured = false
				err = errors.Join(err, a.assign(s, &account, data.Stranger))
			}
		}
		owner.Configured = true
		if owner.ID == "" {
			return err
		}
		return errors.Join(err, a.assign(s, &owner, data.Owner))
	})
}
