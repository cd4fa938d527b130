package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"hone/core/loop"
	"hone/core/tools"
	"hone/data"
	"hone/data/search"
	"hone/llm"
	"hone/llm/realtime"
)

const (
	// MaxAttached is the most that a message's attachments may hold together, in bytes.
	MaxAttached    = 25 << 20
	maxAttachments = 20
	inboxFolder    = "inbox"
)

// Attachment is a file that comes with a message. Its kind is read from its content and its name.
type Attachment struct {
	Name string
	Data []byte
	// Voice says that the sender recorded it just now, so its words are theirs. Other audio is outside material.
	Voice bool
}

// Transcription is the model for speech. Its Transcriber is nil when there is none, and Err may say why.
type Transcription struct {
	realtime.Transcriber
	Name string
	Err  error
}

func checkAttachments(list []Attachment) error {
	size := 0
	for _, file := range list {
		size += len(file.Data)
	}
	if size > MaxAttached || len(list) > maxAttachments {
		return invalidf("the attachments are %w of %d files and %d MiB; send fewer or smaller ones", data.ErrTooLarge, maxAttachments, MaxAttached>>20)
	}
	return nil
}

// fileName makes a name that someone else chose safe for a path and a prompt.
func fileName(name string) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, path.Base("/"+strings.ReplaceAll(name, `\`, "/"))))
	return cmp.Or(strings.TrimLeft(string(letters[max(len(letters)-50, 0):]), "._-"), "file")
}

// read turns the attachments of a turn's messages into text, material and images, and makes one request of them all.
func (a *AgentCore) read(ctx context.Context, t *turn) (err error) {
	messages, files := append([]*turn{t}, t.burst...), 0
	for _, m := range messages {
		files += len(m.in.Attachments)
	}
	for _, m := range messages {
		for i, file := range m.in.Attachments {
			err = cmp.Or(err, a.unpack(ctx, t, m, i, file, t.models.Chat.Window/3/files))
		}
		if len(m.in.Attachments) > 0 {
			t.reworded = append(t.reworded, m.Turn)
		}
	}
	for _, m := range t.burst {
		if t.Input == noComment {
			t.Input, t.Speaker = m.Input, m.Speaker
		} else if m.Input != noComment {
			t.Input += "\n" + said(m.Speaker, m.Input)
		}
		t.Material = strings.TrimSpace(t.Material + "\n\n" + m.Material)
	}
	if err == nil && len(t.images) > 0 && !llm.Sees(ctx, t.models.Chat.Model) {
		return invalidf("%s", t.blind())
	}
	return err
}

func (t *turn) blind() string {
	if !t.Scope.Owner() {
		return "my model cannot see images"
	}
	return t.models.Chat.Name + " cannot see images. /model chooses a model with vision"
}

// unpack adds one attachment to its message m. room is the most that its text may take, in tokens.
func (a *AgentCore) unpack(ctx context.Context, t, m *turn, index int, file Attachment, room int) (err error) {
	name := fileName(file.Name)
	if file.Voice {
		return a.listen(ctx, t, m, name, file.Data)
	}
	label, text := name, ""
	if t.Scope.Owner() && !a.incognito {
		place := fmt.Sprintf("%s/%d-%d-%s", inboxFolder, m.ID, index+1, name)
		// One that is there was saved before the turn was interrupted, and may have been edited since.
		if err := a.AddWorkspaceFile(place, file.Data); err != nil && !errors.Is(err, errTaken) {
			return fmt.Errorf("cannot save %s in the workspace: %w", name, err)
		}
		label += ", saved as " + place
	}
	switch image, isImage := llm.AsImage(file.Data); {
	case isImage:
		t.images = append(t.images, image)
	case slices.Contains([]string{".ogg", ".oga", ".opus", ".mp3", ".m4a", ".wav", ".flac"}, strings.ToLower(path.Ext(name))):
		text, err = a.transcribe(ctx, t, name, file.Data)
	case a.Tools.TextOf != nil:
		text, err = a.Tools.TextOf(ctx, file.Data)
	}
	text = a.clean(strings.ReplaceAll(text, "\r\n", "\n"))
	if err != nil { // the model may still work with the file
		text = "[Its content could not be read.]"
		t.caveats = append(t.caveats, fmt.Sprintf("%s was not read: %s", name, t.explain(err)))
	} else if start := fitting(text, room); len(start) < len(text) {
		t.caveats = append(t.caveats, fmt.Sprintf("%s is long, so only its first %d%% came with your message", name, max(100*len(start)/len(text), 1)))
		text = start + "\n[The file goes on.]"
	}
	m.Material = strings.TrimSpace(m.Material + "\n\n[Attached: " + a.redact(label) + "]\n" + text)
	return ctx.Err()
}

// fitting returns as much of a text's start as fits in a number of tokens.
func fitting(text string, room int) string {
	for text = text[:min(len(text), 8*room)]; llm.EstimateTokens(text) > room; {
		text = text[:len(text)*9/10]
	}
	return strings.ToValidUTF8(text, "")
}

// explain words a failure for whoever asked.
func (t *turn) explain(err error) string {
	if !t.Scope.Owner() {
		return "I cannot open this kind of file"
	}
	return search.Clip(t.models.Secrets.Redact(err.Error()), 300)
}

// listen makes a voice note the words of its message.
func (a *AgentCore) listen(ctx context.Context, t, m *turn, name string, audio []byte) error {
	text, err := a.transcribe(ctx, t, name, audio)
	if text = a.clean(text); err != nil || text == "" {
		return cmp.Or(err, invalidf("I heard no words in the voice note"))
	}
	m.Input = strings.TrimSpace(strings.TrimPrefix(m.Input, noComment) + "\n" + text)
	return nil
}

func (a *AgentCore) transcribe(ctx context.Context, t *turn, name string, audio []byte) (string, error) {
	model := t.models.Transcription
	if model.Transcriber == nil && !t.Scope.Owner() {
		return "", invalidf("I cannot listen to audio; please write instead")
	} else if model.Transcriber == nil {
		return "", cmp.Or(model.Err, invalidf("no model is set up for speech; set transcribe_model in config.yaml, such as to openai/whisper-1"))
	}
	if err := a.Budget.allow(model.Name); err != nil {
		return "", err
	}
	text, used := model.Transcribe(ctx, name, audio)
	a.noteCall(t, "transcription", used)
	return text, used.Err
}

// withImages gives the request its images, newest last, as many as leave room for the rest.
func (t *turn) withImages(messages []llm.Message) {
	request := &messages[len(messages)-1]
	for i, image := range t.images {
		if i > 0 && loop.Cost(*request) > t.models.Chat.Window/2 {
			t.caveats = append(t.caveats, fmt.Sprintf("Only the first %d of the %d images fit the model's window", i, len(t.images)))
			return
		}
		request.Images = append(request.Images, image)
	}
}

// qualify ends an answer with what the model was not shown. It is part of the answer, so that it reaches every facade.
func (t *turn) qualify(ctx context.Context) {
	if len(t.images) > 0 && !llm.Sees(ctx, t.models.Chat.Model) { // as its server has just said
		t.caveats = append(t.caveats, t.blind())
	}
	for _, caveat := range t.caveats {
		t.Output += "\n\n(" + strings.TrimRight(caveat, ".") + ".)"
	}
}

// storeRead puts what the attachments said into the transcript.
func (t *turn) storeRead(s data.Store) (err error) {
	for _, m := range t.reworded {
		err = errors.Join(err, s.For(t.Scope).Reword(m))
	}
	return err
}

// outbox is where the file that a call sent waits for its delivery. It is a copy, so
// that what goes out is what the call was allowed to read.
func (a *AgentCore) outbox(call int64) string {
	return a.DB.Home.Path("run", "outbox", strconv.FormatInt(call, 10))
}

// enclose adds the file that a call gave to the turn's answer.
func (a *AgentCore) enclose(t *turn, call int64, file *tools.File) error {
	if a.redact(string(file.Data)) != string(file.Data) {
		return errors.New("the file holds one of the owner's keys, so it is not sent")
	}
	folder := a.outbox(call)
	older, _ := os.ReadDir(filepath.Dir(folder)) // no folder, nothing to clear
	for _, entry := range older {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 2*deliveryLife {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(folder), entry.Name())) // the next file tries again
		}
	}
	copied := File{Name: file.Name, Path: filepath.Join(folder, file.Name)}
	if a.incognito {
		copied.Path = file.Path // nothing waits for a delivery
	} else if err := data.WriteFile(copied.Path, file.Data); err != nil {
		return err
	}
	if t.in.Address == (Address{}) {
		t.emit(Event{Kind: Notice, Text: "A file for you: " + file.Path})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files = append(slices.DeleteFunc(t.files, func(f File) bool { return f.Name == copied.Name }), copied)
	return nil
}

// enclosed returns the file that a finished call sent, if it sent one.
func (a *AgentCore) enclosed(call int64) (files []File) {
	entries, _ := os.ReadDir(a.outbox(call)) // most calls have none
	for _, entry := range entries {
		files = append(files, File{Name: entry.Name(), Path: filepath.Join(a.outbox(call), entry.Name())})
	}
	return files
}
