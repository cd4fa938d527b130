package slack

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"hone/core"
	"hone/core/tasks"
	"hone/data/search"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// maxSummary is how many characters of a message go to notifications. Escaped, they stay within the 4,000 that an edit may have.
const maxSummary = 500

// content begins the arguments of a method that takes a message.
func (a *App) content(ctx context.Context, at core.Address, post chat.Post) (params, error) {
	if post.Unfinished {
		post.Text = unlinked(post.Text)
	}
	blocks := []element{richText(post.Text)}
	if len(post.Buttons) > 0 {
		blocks = append(blocks, actions(post.Buttons))
	}
	channel, err := a.channel(ctx, at.Chat)
	return params{"channel": channel, "blocks": encode(blocks), "text": escape(search.Clip(post.Text.String(), maxSummary)), "parse": "none"}, err
}

// unlinked keeps an address from being one, by a character that cannot be seen.
func unlinked(text rich.Text) rich.Text {
	text = slices.Clone(text)
	for i, s := range text {
		text[i].Text, text[i].Link = strings.ReplaceAll(s.Text, "://", ":\u2060//"), ""
	}
	return text
}

// Send posts a message. If Slack refuses, it mends what it can and tries again.
func (a *App) Send(ctx context.Context, to core.Address, post chat.Post) (string, error) {
	p, err := a.content(ctx, to, post)
	if err != nil {
		return "", err
	}
	// To unfurl a link, Slack would fetch an address that the model wrote, with whatever it put in it.
	p["thread_ts"], p["mrkdwn"], p["unfurl_links"], p["unfurl_media"] = to.Thread, "false", "false", "false"
	for {
		var sent message
		err := a.call(ctx, "chat.postMessage", p, &sent)
		switch r := string(refused(err)); {
		case strings.Contains(r, "blocks") && p["blocks"] != "":
			lines := []string{post.Text.String()}
			for _, b := range post.Buttons {
				lines = append(lines, b.Label+": "+slash+" "+strings.TrimPrefix(b.Line, "/"))
			}
			p["blocks"], p["text"] = "", escape(strings.Join(lines, "\n"))
		case (strings.Contains(r, "thread") || r == "cannot_reply_to_message") && p["thread_ts"] != "": // locked or deleted
			p["thread_ts"] = ""
		default:
			return sent.TS, err
		}
	}
}

// errLinked refuses an edit. Unlike a new message, an edit cannot tell Slack to leave its links unfetched.
var errLinked = tasks.Permanent(errors.New("a message with a link is not edited"))

// Edit replaces a preview. One that cannot become its answer is deleted, and the answer is then sent anew.
func (a *App) Edit(ctx context.Context, at core.Address, ref string, post chat.Post) error {
	p, err := a.content(ctx, at, post)
	if err != nil {
		return err
	}
	p["ts"] = ref
	if err = a.update(ctx, p); !tasks.IsPermanent(err) || post.Unfinished {
		return err
	}
	if failed := a.call(ctx, "chat.delete", params{"channel": p["channel"], "ts": ref}, nil); failed != nil {
		return failed
	}
	return err
}

func (a *App) update(ctx context.Context, p params) error {
	if strings.Contains(p["blocks"], "://") || strings.Contains(p["blocks"], `:\/\/`) { // the second as Slack writes JSON
		return errLinked
	}
	return a.call(ctx, "chat.update", p, nil)
}

// Pressed shows a notice to the one who pressed. The envelope's acknowledgement has ended the spinner.
func (a *App) Pressed(ctx context.Context, press, notice string) error {
	if notice == "" {
		return nil
	}
	where := strings.Split(press, " ")
	return a.call(ctx, "chat.postEphemeral", params{"channel": where[0], "user": where[1], "thread_ts": where[2], "text": escape(notice)}, nil)
}

// SetButtons replaces a message's buttons. Slack takes only the whole message, so it is read first.
func (a *App) SetButtons(ctx context.Context, at core.Address, ref string, buttons []chat.Button) error {
	channel, err := a.channel(ctx, at.Chat)
	if err != nil {
		return err
	}
	var thread page
	err = a.call(ctx, "conversations.replies", params{"channel": channel, "ts": cmp.Or(at.Thread, ref), "oldest": ref, "latest": ref, "inclusive": "true"}, &thread)
	i := slices.IndexFunc(thread.Messages, func(m message) bool { return m.TS == ref && len(m.Blocks) > 0 })
	if i < 0 {
		return err
	}
	m := thread.Messages[i]
	return a.update(ctx, params{"channel": channel, "ts": ref, "text": m.Text, "parse": "none", "blocks": encode([]any{m.Blocks[0], actions(buttons)})})
}

// Download reads a file that came with a message.
func (a *App) Download(ctx context.Context, id string) ([]byte, error) {
	var about struct {
		File struct {
			URL      string `json:"url_private"`
			External bool   `json:"is_external"`
		}
	}
	if err := a.call(ctx, "files.info", params{"file": id}, &about); err != nil {
		return nil, err
	}
	// Whoever shares an external file chooses its address. The token must go neither to their host nor to a method of Slack's.
	if about.File.External || !a.owns(about.File.URL) {
		return nil, errors.New("it is kept outside Slack")
	}
	return chat.Fetch(ctx, a, about.File.URL, http.Header{"Authorization": {"Bearer " + a.Token}})
}

// owns reports whether an address is on the API's host, or on one under it.
func (a *App) owns(address string) bool {
	api, apiErr := url.Parse(a.base())
	other, err := url.Parse(address)
	return err == nil && apiErr == nil && other.Scheme == api.Scheme && strings.HasSuffix("."+other.Host, "."+api.Host)
}

// Upload sends a file in Slack's three steps. Nobody sees it before the last.
func (a *App) Upload(ctx context.Context, to core.Address, name string, content io.Reader) error {
	whole, err := io.ReadAll(content)
	if err != nil {
		return err
	} else if len(whole) == 0 {
		return tasks.Permanent(errors.New("it is empty"))
	}
	channel, err := a.channel(ctx, to.Chat)
	if err != nil {
		return err
	}
	var slot struct {
		URL string `json:"upload_url"`
		ID  string `json:"file_id"`
	}
	if err := a.call(ctx, "files.getUploadURLExternal", params{"filename": name, "length": strconv.Itoa(len(whole))}, &slot); err != nil {
		return err
	}
	binary := http.Header{"Content-Type": {"application/octet-stream"}}
	if _, err := a.request(ctx, chat.Request{Address: slot.URL, Header: binary, Body: whole, Time: chat.FileTime}); err != nil {
		return err
	}
	files := encode([]params{{"id": slot.ID, "title": name}})
	return a.call(ctx, "files.completeUploadExternal", params{"files": files, "channel_id": channel, "thread_ts": to.Thread}, nil)
}
