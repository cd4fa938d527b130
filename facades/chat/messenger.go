// Package chat is all that messengers share: who may speak, commands, buttons,
// feedback, previews, splitting and pace. An adapter implements Messenger, and
// whichever of the small interfaces below its service allows. The package holds
// no business logic, and may import core and facades/command.
package chat

import (
	"context"
	"io"
	"time"

	"hone/core"
	"hone/facades/chat/rich"
)

// Messenger is a service through which people write. Its errors must hold no
// secret, and may be a tasks.RetryAfter or a tasks.Permanent.
type Messenger interface {
	Rules() Rules
	// Listen hands over what arrives, in order, until ctx ends. It may acknowledge
	// something to the service only after take has returned nil for it.
	Listen(ctx context.Context, take func(Incoming) error)
	// Send posts a message that is within Rules.Limit, and returns the service's id for it.
	Send(ctx context.Context, to core.Address, p Post) (ref string, err error)
}

// Rules are a messenger's name and limits.
type Rules struct {
	Name  string
	Limit rich.Limit
	// Private, Group and Overall are the time between messages: in one chat of either kind, and in all together.
	Private, Group, Overall time.Duration
	// Burst is how many messages may go to a chat at once, if that is not three.
	Burst int
	// Buttoned is the longest text, as written, that can have buttons, if that is less than Limit.
	Buttoned int
	// MaxDownload is the largest file that can come in, in bytes.
	MaxDownload int64
	// Slash is what people type in place of a command's slash, where their app keeps that to itself.
	Slash string
}

// Post is one message to send.
type Post struct {
	Text    rich.Text
	Buttons []Button
	ReplyTo string
	Quiet   bool // it is not worth a sound
	// Unfinished marks a preview, which the answer will replace.
	Unfinished bool
}

// Button runs a command for whoever presses it. Line is at most 64 bytes.
type Button struct {
	Label string `json:"label"`
	Line  string `json:"line"`
}

// Typist shows that Hone is writing, for about five seconds.
type Typist interface {
	Typing(ctx context.Context, to core.Address) error
}

// Drafter shows an unfinished answer in a private chat, until the next message replaces it.
type Drafter interface {
	Draft(ctx context.Context, to core.Address, id int64, text rich.Text) error
}

// Editor changes a message. Changing it to what it already is succeeds.
type Editor interface {
	Edit(ctx context.Context, at core.Address, ref string, p Post) error
}

// Presser has buttons. Without it, their commands are shown for the person to type.
type Presser interface {
	// Pressed answers a press with a short notice, which may be empty.
	Pressed(ctx context.Context, press, notice string) error
	SetButtons(ctx context.Context, at core.Address, ref string, buttons []Button) error
}

// Carrier moves files.
type Carrier interface {
	Download(ctx context.Context, id string) ([]byte, error)
	Upload(ctx context.Context, to core.Address, name string, content io.Reader) error
}

// Menu lists commands for people to pick from: in one chat, or with none named, in all others.
type Menu interface {
	SetMenu(ctx context.Context, chat string, commands []Button) error
}

// Incoming is something that a person did. In a group, adapters hand over only what is addressed to Hone.
type Incoming struct {
	At core.Address
	// Key is the same when the service delivers this again, and never otherwise.
	Key string
	// Ref is the message: the person's own, or the one pressed or reacted to.
	Ref        string
	From, Name string // the sender's id and name
	Group      string // the group's name, which is never empty; or empty in a private chat

	Written time.Time // by the service's clock, if it says

	Text string // Markdown; for a press, the button's Line
	// Forwarded names the author of Text, if that is somebody else.
	Forwarded string
	// Material is what came below Text and is somebody else's, such as a forwarded mail.
	Material string
	Quoted   *Quote
	Edited   bool
	Files    []File
	More     bool // it is part of a set, such as an album
	// Unreadable names what came that the adapter cannot pass on, such as "stickers".
	Unreadable string

	Press    string // the service's id for a press
	Reaction *Reaction
}

// Quote is the message that another replies to.
type Quote struct {
	Ref, Author, Text string
	Partial           bool // the person picked Text out of the message
}

// Reaction is a change in a person's emoji on a message.
type Reaction struct{ Before, After []string }

// File is an attachment that a Carrier can download.
type File struct {
	ID, Name, Type string
	Size           int64
	Spoken         bool // a voice note of the sender's own
}
