package core

import (
	"crypto/rand"

	"hone/core/tasks"
)

// A question lives in the process that asks it. So a delegated task whose asker sits at a terminal,
// or in Studio, names that process as its host, and no other runs it for as long as the host lives.

// Host says that this process can put its delegated tasks' questions to the owner, until leave is called.
func (a *AgentCore) Host() (leave func(), err error) { return a.hostAs("host " + rand.Text()) }

// hostAs is Host under a flag's name. The server's is always the same, so its tasks still ask after a restart.
func (a *AgentCore) hostAs(flag string) (leave func(), err error) {
	lower, err := a.DB.Home.Raise(flag)
	if err != nil {
		return nil, err
	}
	a.host.Store(flag)
	return func() {
		a.host.Store("")
		lower()
		a.DB.Home.Ring() // what it leaves is anyone's now
	}, nil
}

func (a *AgentCore) hostFlag() string {
	flag, _ := a.host.Load().(string)
	return flag
}

// hosting reports whether a task has a living host, and whether that is this process.
func (a *AgentCore) hosting(task tasks.Task) (hosted, here bool) {
	t := a.errandOf(task)
	if t == nil || t.in.Errand.Host == "" || !a.DB.Home.Held(t.in.Errand.Host) {
		return false, false
	}
	return true, t.in.Errand.Host == a.hostFlag()
}

// strayed reports whether an errand runs outside its host, where nobody would see a question.
func (a *AgentCore) strayed(e *Errand) bool { return e.Host != "" && e.Host != a.hostFlag() }
