// Package importer brings in conversations, and what other assistants have kept. It may import core and all below it.
package importer

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"hone/core"
	"hone/data"
)

const (
	batchSize  = 2000
	batchBytes = 8 << 20
	maxLine    = 2 * core.MaxMessage // room for JSON's escapes
)

// Counts says what an import has done so far.
type Counts struct {
	Imported int `json:"imported"`
	Known    int `json:"already_there"`
	Bad      int `json:"bad_lines"`
}

// Chat imports JSON lines of {id, session, time, role, name, text}. Running it
// again adds no duplicates. Each bad line goes to complain, and the rest is imported.
func Chat(ctx context.Context, agent *core.AgentCore, r io.Reader, progress func(Counts), complain func(line int, err error)) (Counts, error) {
	var counts Counts
	var batch []data.Message
	held, free := 0, map[string]bool{}
	secrets := agent.Models().Secrets
	lines := bufio.NewReaderSize(data.Decode(r), maxLine)
	for number, done := 1, false; !done; number++ {
		line, err := readLine(lines)
		if done = errors.Is(err, io.EOF); err != nil && !done && !errors.Is(err, data.ErrTooLarge) {
			return counts, err
		}
		if len(line) > 0 {
			var message data.Message
			if message, err = parse(line); err == nil && !free[message.Session] {
				err = agent.DB.MayUseSession(message.Session)
			}
			if err == nil {
				message.Text, free[message.Session] = secrets.Redact(message.Text), true
				batch, held = append(batch, message), held+len(line)
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			counts.Bad++
			complain(number, err)
		}
		if done || len(batch) == batchSize || held > batchBytes {
			if err := errors.Join(store(agent, batch, &counts), ctx.Err()); err != nil {
				return counts, err
			}
			batch, held = batch[:0], 0
			progress(counts)
		}
	}
	return counts, nil
}

// readLine returns the next line, trimmed. It skips one that is too long without holding it.
func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return bytes.TrimSpace(line), err
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = r.ReadSlice('\n')
	}
	return nil, fmt.Errorf("the line is %w", data.TooLarge(int64(r.Size())))
}

// label is an id written as a string or as a number.
type label string

func (l *label) UnmarshalJSON(raw []byte) error {
	var number json.Number
	if raw[0] != '"' && json.Unmarshal(raw, &number) == nil {
		*l = label(number)
		return nil
	}
	return json.Unmarshal(raw, (*string)(l))
}

func parse(line []byte) (data.Message, error) {
	var v struct {
		ID, Session            label
		Time, Role, Name, Text string
	}
	if !utf8.Valid(line) {
		return data.Message{}, errors.New("not UTF-8 text; save the file as UTF-8")
	}
	if err := json.Unmarshal(line, &v); err != nil {
		return data.Message{}, fmt.Errorf("each line must be one JSON object of {id, session, time, role, name, text}: %w", err)
	}
	stamp := strings.Replace(strings.TrimSpace(v.Time), " ", "T", 1)
	at, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		at, err = time.Parse("2006-01-02T15:04:05Z0700", stamp) // as strftime writes a zone
	}
	role := strings.ToLower(strings.TrimSpace(v.Role))
	switch {
	case v.ID == "" || v.Session == "" || strings.TrimSpace(v.Text) == "":
		err = errors.New(`"id", "session" and "text" are all needed`)
	case err != nil:
		err = fmt.Errorf(`"time" is %.40q; write it as 2027-01-02T15:04:05Z, with its zone`, v.Time)
	case role != "user" && role != "assistant":
		err = fmt.Errorf(`"role" is %.40q; it must be user or assistant`, v.Role)
	default:
		err = core.CheckSession(string(v.Session))
	}
	return data.Message{ExternalID: string(v.ID), Session: string(v.Session), Time: at, Role: role, Name: v.Name, Origin: data.FromImport, Text: v.Text}, err
}

func store(agent *core.AgentCore, batch []data.Message, counts *Counts) error {
	added := 0
	err := agent.DB.Write(func(s data.Store) error {
		ids, err := s.AddMessages("import", batch...)
		if added = len(ids); added == 0 {
			return err
		}
		return errors.Join(err, agent.EmbedSoon(s, 0))
	})
	if err == nil {
		counts.Imported += added
		counts.Known += len(batch) - added
	}
	return err
}
