package studio

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/core/voice"
	"hone/data"
)

type voiceQuery struct {
	Session string `query:"session"`
}

// spokenTask is a task as its card shows it.
type spokenTask struct {
	exchange
	ID     int64
	Status string
}

func (s *Studio) spokenTasks(session string) (cards []spokenTask, err error) {
	tasks, err := s.agent.SpokenTasks(session)
	for _, task := range tasks {
		cards = append(cards, spokenTask{exchange{task.Exchange, s.server.Live(task.Turn)}, task.ID, voice.State(task)})
	}
	return cards, err
}

func (s *Studio) voice(c echo.Context, in voiceQuery) error {
	session := cmp.Or(in.Session, core.NewSession(""))
	past, readErr := s.agent.Conversation(owner, session, data.Paging{Limit: 2 * exchangesShown})
	if errors.Is(readErr, data.ErrNotFound) { // it is yet to begin
		readErr = nil
	}
	said := slices.DeleteFunc(past.Items, func(e core.Exchange) bool { return e.Mode == core.Delegated }) // their cards have those
	slices.Reverse(said)
	for i, e := range said {
		if core.Wordless(e) {
			said[i].Request = ""
		}
	}
	tasks, err := s.spokenTasks(session)
	model, modelErr := s.server.Voice.Model()
	v := view{"Session": session, "Said": said, "Tasks": tasks, "Model": model.Name}
	if modelErr != nil {
		v["Problem"] = s.agent.Models().Secrets.Redact(modelErr.Error())
	}
	return s.page(c, "voice", "Voice", v, voice.CheckSession(session), readErr, err)
}

func (s *Studio) voiceTasks(c echo.Context, in voiceQuery) error {
	tasks, err := s.spokenTasks(in.Session)
	if err != nil {
		return err
	}
	return s.send(c, http.StatusOK, "voice", "tasks", tasks)
}

func (s *Studio) padPreview(c echo.Context) error {
	pad, err := s.server.Voice.Pad()
	if err != nil {
		return err
	}
	return s.send(c, http.StatusOK, "voice", "preview", pad.Text)
}
