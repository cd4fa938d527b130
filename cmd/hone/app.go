package main

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"hone/cmd/hone/config"
	"hone/core"
	"hone/core/tools/mcp"
	"hone/data"
	"hone/data/backup"
	"hone/facades/cli"
	"hone/facades/notify"
	"hone/llm"
	"hone/reflection"
)

// app opens the parts of Hone as a command asks for them.
type app struct {
	getenv    func(string) string
	cli       *cli.CLI
	modelFlag string
	oneShot   bool

	home      data.Home
	config    *config.Config
	configErr error // chat stops on it; the rest goes on with the defaults
	agent     *core.AgentCore
	budget    core.Budget
	closers   []func()
	// choosing guards config while a chat changes its model.
	choosing sync.Mutex
}

func (a *app) load() (err error) {
	if a.config != nil {
		return nil
	}
	if a.home, err = data.FindHome(a.getenv); err != nil {
		return err
	}
	if resumed, err := backup.Resume(a.home); err != nil {
		return err
	} else if resumed {
		a.cli.Note("Finished a restore or repair that was cut short. `hone tasks` lists any messages that it held back.")
	}
	a.config, a.configErr = config.Load(a.home, a.getenv)
	a.config.Override(a.modelFlag)
	return nil
}

func (a *app) open() (*core.AgentCore, error) {
	if err := a.load(); err != nil || a.agent != nil {
		return a.agent, err
	}
	tools := a.tools()
	if a.oneShot {
		go tools.Prepare() // beside the opening of the database
	}
	db, err := data.Open(a.home)
	if err != nil {
		return nil, err
	}
	zone, l := a.config.Location(), a.config.Learning
	now := func() time.Time { return time.Now().In(zone) }
	a.budget = core.Budget{DB: db, Now: now, DailyCap: a.config.DailyCap, Prices: map[string]core.Price{}}
	for model, price := range a.config.Prices {
		a.budget.Prices[model] = core.Price(price)
	}
	a.agent = core.New(core.Options{
		DB: db, Models: a.models(), Tools: tools, Budget: a.budget, Now: now, Notifier: notify.Sender{DB: db, Second: messengerBeat},
		Learning: reflection.Settings{
			Enabled: l.Enabled, CreationThreshold: l.CreationThreshold, ImprovementThreshold: l.ImprovementThreshold,
			EvaluationWindow: l.EvaluationWindow, ReflectEvery: l.ReflectEvery, Idle: time.Duration(l.IdleMinutes) * time.Minute,
		},
	})
	return a.agent, nil
}

func (a *app) models() core.Models {
	models := core.Models{Secrets: a.secrets(), Err: a.configErr}
	if models.Err != nil {
		return models
	}
	if name := a.config.EmbedModel; name != "" {
		if client, _, err := a.config.Connect(name); err == nil { // without it, words are compared; doctor says why
			models.Embedding = core.Embedding{Embedder: client, Name: name}
		}
	}
	if name := a.config.TranscribeModel; name != "" {
		models.Transcription = a.transcription(name)
	}
	if name := a.config.Voice.SpeechModel; name != "" {
		models.Speech = a.speech(name)
	}
	models.Strong, models.Connect = a.config.StrongModel, a.connector()
	models.Chat, models.Err = a.chain(a.config.Model)
	models.Reflection = models.Chat
	if name := a.config.ReflectionModel; name != "" {
		var err error
		if models.Reflection, err = a.chain(name); err != nil { // chat goes on; learning waits and says why
			models.Reflection = core.Model{Model: core.Unusable{Err: err}, Name: name, Window: models.Chat.Window}
		}
	}
	return models
}

// connector returns chain for the models that only some turns use. It connects to each once.
func (a *app) connector() func(name string) (core.Model, error) {
	var connected sync.Map
	return func(name string) (core.Model, error) {
		if model, found := connected.Load(name); found {
			return model.(core.Model), nil
		}
		a.choosing.Lock()
		defer a.choosing.Unlock()
		model, err := a.chain(name)
		if err == nil {
			connected.Store(name, model)
		}
		return model, err
	}
}

// chain connects to a model, with the fallbacks behind it.
func (a *app) chain(name string) (core.Model, error) {
	client, endpoint, err := a.config.Connect(name)
	if err != nil {
		return core.Model{}, err
	}
	links := []llm.Link{{Name: endpoint.Name(), Model: a.budget.Guard(endpoint.Name(), client)}}
	for _, fallback := range a.config.Fallback {
		link := llm.Link{Name: fallback}
		if link.Model, _, err = a.config.Connect(fallback); err != nil {
			link.Model = core.Unusable{Err: err}
		}
		if link.Model = a.budget.Guard(fallback, link.Model); fallback != name {
			links = append(links, link)
		}
	}
	return core.Model{Model: llm.NewChain(links...), Name: endpoint.Name(), Window: endpoint.ContextWindow, Local: endpoint.Local()}, nil
}

func (a *app) redact(text string) string {
	if a.config == nil {
		return text
	}
	return a.secrets().Redact(text)
}

func (a *app) secrets() data.Secrets { return append(a.config.Secrets(), mcp.Secrets(a.home)...) }

// finish ends a command: it reports a broken configuration, hands over the
// learning that is due, and closes the database.
func (a *app) finish(cmd *cobra.Command, failure error) error {
	if a.agent == nil {
		return nil
	}
	for _, closeIt := range a.closers {
		closeIt()
	}
	chats := !cmd.HasParent()
	if a.configErr != nil && !errors.Is(failure, a.configErr) && !chats && !cmd.Hidden && cmd.Name() != "doctor" {
		a.cli.Note(a.redact(a.configErr.Error()))
	}
	handOver := (chats || slices.Contains([]string{"ask", "feedback", "chat", "search", "delegate"}, cmd.Name())) && a.agent.NeedsWorker()
	// Closing folds SQLite's log into the database, which would take a seventh of a
	// one-shot's time. All is synced already, and a later command does it.
	var err error
	if cmd.Name() != "ask" {
		err = a.agent.DB.Close()
	}
	if handOver {
		err = cmp.Or(err, a.startWorker())
	}
	return err
}
