package config

import (
	"errors"
	"strings"

	"hone/facades/email"
)

func mailbox() Channel {
	const known = " (nothing for Gmail or Fastmail)"
	return Channel{
		Name: "email", Title: "email", Intro: "Give Hone a mailbox of its own, and make an app password for it. docs/email.md has the steps.",
		Settings: []Setting{
			{Key: "address", Ask: "the mailbox's address", Check: email.CheckAddress},
			{Key: "password", Ask: "its password", Secret: true},
			{Key: "imap", Ask: "the IMAP server" + known, Optional: true, Check: email.CheckServer},
			{Key: "smtp", Ask: "the SMTP server" + known, Optional: true, Check: email.CheckServer},
			{Key: "authserv_id", Ask: "the name in the server's Authentication-Results (nothing to look it up)", Optional: true},
			{Key: "login", Optional: true},
			ownerSetting(func(address string) error {
				if address != strings.ToLower(address) {
					return errors.New("write the address in lower case")
				}
				return email.CheckAddress(address)
			}),
		},
	}
}
