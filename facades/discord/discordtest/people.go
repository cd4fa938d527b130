package discordtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Post is a message by a person.
type Post struct {
	From, Channel string // with no Channel it is private
	Text          string
	ReplyTo       string // a reply that pings nobody
	Bot, Forward  bool
	File          *File
}

// File is an attachment.
type File struct {
	Name, Type string
	Data       []byte
	Voice      bool
}

var mention = regexp.MustCompile(`<@(&?)(\d+)>`)

// Say writes a message, and returns its id.
func (s *Server) Say(p Post) (id string) {
	s.locked(func() {
		channel := cmp.Or(p.Channel, With(p.From))
		m := s.store(channel, p.From, p.Text)
		m["author"].(object)["bot"] = p.Bot
		if f := p.File; f != nil {
			name := s.newID()
			s.files[name] = f.Data
			m["attachments"] = []object{{"id": name, "filename": f.Name, "content_type": f.Type, "size": len(f.Data), "url": s.URL + "/attachments/" + name + "?hm=signed"}}
			m["flags"] = map[bool]int{true: 1 << 13}[f.Voice]
		}
		if p.ReplyTo != "" {
			m["type"], m["referenced_message"] = 19, s.find(channel, p.ReplyTo)
		}
		if p.Forward {
			m["content"], m["message_snapshots"] = "", []object{{"message": object{"content": p.Text}}}
		}
		id = m["id"].(string)
		s.said++
		s.announce("MESSAGE_CREATE", m)
	})
	return id
}

// store adds a message to the history.
func (s *Server) store(channel, author, content string) object {
	var users []object
	var roles []string
	for _, found := range mention.FindAllStringSubmatch(content, -1) {
		if found[1] == "" {
			users = append(users, userOf(found[2]))
		} else {
			roles = append(roles, found[2])
		}
	}
	m := object{
		"id": s.newID(), "type": 0, "channel_id": channel, "author": userOf(author), "content": content,
		"timestamp": time.Now().UTC(), "edited_timestamp": nil, "mentions": users, "mention_roles": roles,
	}
	s.history[channel] = append(s.history[channel], m)
	return m
}

func (s *Server) find(channel, id string) object {
	if i := slices.IndexFunc(s.history[channel], func(m object) bool { return m["id"] == id }); i >= 0 {
		return s.history[channel][i]
	}
	return nil
}

// Rewrite edits a person's message.
func (s *Server) Rewrite(channel, id, text string) {
	s.locked(func() {
		m := s.find(channel, id)
		m["content"], m["edited_timestamp"] = text, time.Now().UTC()
		s.said++
		s.announce("MESSAGE_UPDATE", m)
	})
}

// React adds an emoji to a private message, or takes it away.
func (s *Server) React(from, id, emoji string, add bool) {
	s.locked(func() {
		s.said++
		s.dispatch(directReactionsIntent, map[bool]string{true: "MESSAGE_REACTION_ADD", false: "MESSAGE_REACTION_REMOVE"}[add],
			object{"user_id": from, "channel_id": With(from), "message_id": id, "emoji": object{"id": nil, "name": emoji}})
	})
}

// Press presses a button in the person's own chat, whichever message it is under. It returns the interaction's id.
func (s *Server) Press(from, message, button string) string {
	return s.interact(from, With(from), object{"type": 3, "message": object{"id": message}, "data": object{"component_type": 2, "custom_id": button}})
}

// Slash picks a command, and returns the interaction's id.
func (s *Server) Slash(from, channel, name, text string) string {
	return s.interact(from, channel, object{"type": 2, "data": object{"name": name, "options": []object{{"type": 3, "name": "text", "value": text}}}})
}

func (s *Server) interact(from, channel string, i object) (id string) {
	s.locked(func() {
		id = s.newID()
		if i["id"], i["token"], i["channel_id"] = id, "token"+id, channel; isPrivate(channel) {
			i["user"] = userOf(from)
		} else {
			i["guild_id"], i["member"] = guild, object{"user": userOf(from)}
		}
		s.said++
		s.answers[id] = object{"press": i["type"] == 3}
		s.dispatch(0, "INTERACTION_CREATE", i)
	})
	return id
}

// Answer returns what the person was shown for an interaction, and whether it was answered at all.
func (s *Server) Answer(id string) (notice string, answered bool) {
	s.locked(func() { notice, answered = s.answers[id]["notice"].(string) })
	return notice, answered
}

func (s *Server) callback(r *http.Request) (any, *refusal) {
	var answer struct {
		Type int
		Data draft
	}
	open := s.answers[r.PathValue("id")]
	switch err := json.NewDecoder(r.Body).Decode(&answer); {
	case open == nil || r.PathValue("token") != "token"+r.PathValue("id"):
		return nil, &refusal{http.StatusNotFound, 10062, "Unknown interaction"}
	case open["notice"] != nil:
		return nil, &refusal{http.StatusBadRequest, 40060, "Interaction has already been acknowledged"}
	case err == nil && answer.Type == 6 && open["press"] == true:
		open["notice"] = ""
	case err == nil && answer.Type == 4 && answer.Data.Content != nil && answer.Data.Flags == 1<<6:
		open["notice"], _ = Render(*answer.Data.Content)
	default:
		return nil, invalid("an answer of type %d", answer.Type)
	}
	return nil, nil
}

// Commands lists the slash commands.
func (s *Server) Commands() (names []string) {
	s.locked(func() { names = slices.Clone(s.commands) })
	return names
}

var commandName = regexp.MustCompile(`^[-_a-z0-9]{1,32}$`)

type command struct {
	Name, Description string
	Options           []command
	Contexts          []int
}

func (s *Server) setCommands(r *http.Request) (any, *refusal) {
	var list []command
	if err := json.NewDecoder(r.Body).Decode(&list); err != nil || len(list) > 100 {
		return nil, invalid("the list")
	}
	var names []string
	for _, c := range list {
		for _, part := range append(c.Options, c) {
			if !commandName.MatchString(part.Name) || strings.TrimSpace(part.Description) == "" || length(part.Description) > 100 || slices.Contains(names, c.Name) {
				return nil, invalid("the command %s", c.Name)
			}
		}
		if names = append(names, c.Name); c.Contexts == nil || slices.Contains(c.Contexts, 2) {
			s.breaches = append(s.breaches, c.Name+" is offered in other people's private chats")
		}
	}
	s.commands = names
	return list, nil
}
