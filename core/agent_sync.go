package core

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"hone/core/agents"
	"hone/core/tasks"
	"hone/data"
	"hone/skills"
)

// A turn reads its own agent's file. Only schedules and channels must be known beforehand, so the database mirrors those.

// agentWatch is how often a long-lived process looks at the agents folder.
const agentWatch = 2 * time.Second

// watchAgents keeps the mirror up to date until ctx ends, and names each broken agent once.
// It does not poll an empty folder, but looks again when the queue's runner has woken anyway.
func (a *AgentCore) watchAgents(ctx context.Context, woke <-chan struct{}, emit func(Event)) {
	var synced []any
	for {
		empty := a.Agents.Empty()
		list, problems := a.Agents.Scan()
		if state := []any{list, len(problems)}; !reflect.DeepEqual(state, synced) {
			failures := a.syncAgents(ctx, list)
			problems = append(problems, failures...)
			if len(failures) == 0 {
				synced = state
			}
		}
		if ctx.Err() == nil {
			a.warn(problems, emit)
		}
		wake, poll := woke, (<-chan time.Time)(nil)
		a.agentless.Store(empty)
		if !empty {
			wake, poll = nil, time.After(agentWatch)
		}
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-poll:
		}
	}
}

// noticeFirstAgent gives the first agent its channels before a message is addressed, as nothing has been watching for it.
func (a *AgentCore) noticeFirstAgent() {
	if a.agentless.Load() && !a.Agents.Empty() {
		list, _ := a.Agents.Scan() // the watch names the problems
		_ = a.syncAgents(context.Background(), list)
	}
}

// mirror is a table's rows for the agents' files: for each key, the agent that it is of.
type mirror map[string]string

func readMirror(s data.Store, query string) (mirror, error) {
	rows, err := data.All(s, func(r *[2]string) []any { return []any{&r[0], &r[1]} }, query)
	m := mirror{}
	for _, row := range rows {
		m[row[0]] = row[1]
	}
	return m, err
}

// syncAgents makes the schedules and channels those of the usable agents. A broken
// agent keeps what it had, so that a slip in an edit loses no history and sends no chat elsewhere.
func (a *AgentCore) syncAgents(ctx context.Context, usable []agents.Agent) (problems []error) {
	places, entries, schedules := mirror{}, mirror{}, map[string]tasks.Schedule{}
	for _, agent := range usable {
		for _, place := range agent.Channels {
			if first, taken := places[place]; taken && first != agent.Name {
				problems = append(problems, fmt.Errorf("the agents %s and %s both name the channel %s, so %[1]s answers there", first, agent.Name, place))
				continue
			}
			places[place] = agent.Name
		}
		for _, sentence := range agent.Schedules {
			key := skills.Hash(agent.Name + "\n" + a.Now().Location().String() + "\n" + sentence)
			c, err := a.filedSchedule(ctx, agent.Name, sentence)
			entries[key] = agent.Name
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: the schedule %q: %w", a.Agents.Path(agent.Name), sentence, err))
				continue
			}
			schedules[key] = c
		}
	}
	broken := func(name string) bool {
		_, err := a.Agents.Load(name)
		return err != nil && !errors.Is(err, data.ErrNotFound)
	}
	err := errors.Join(
		a.reconcile(`SELECT place, agent FROM agent_places WHERE NOT chosen`, places, broken, placeChange),
		a.reconcile(`SELECT entry, agent FROM agent_schedules`, entries, broken, func(s data.Store, key, agent string) error {
			return a.scheduleChange(s, key, agent, schedules[key])
		}))
	if err != nil {
		problems = append(problems, err)
	}
	return problems
}

// reconcile calls change for each key that differs, with no agent for one that must go. It writes nothing if none does.
func (a *AgentCore) reconcile(query string, wanted mirror, spared func(agent string) bool, change func(s data.Store, key, agent string) error) error {
	if held, err := readMirror(a.DB.Store, query); err != nil || maps.Equal(held, wanted) {
		return err
	}
	return a.DB.Write(func(s data.Store) error {
		held, err := readMirror(s, query) // another process may have gone first
		for key, agent := range held {
			if wanted[key] == "" && !spared(agent) {
				err = errors.Join(err, change(s, key, ""))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if held[key] != wanted[key] {
				err = errors.Join(err, change(s, key, wanted[key]))
			}
		}
		return err
	})
}

func placeChange(s data.Store, place, agent string) error {
	if agent == "" {
		return s.Exec(`DELETE FROM agent_places WHERE place = ? AND NOT chosen`, place)
	}
	return s.Exec(`REPLACE INTO agent_places VALUES (?, false, ?)`, place, agent)
}

func (a *AgentCore) scheduleChange(s data.Store, key, agent string, c tasks.Schedule) (err error) {
	if agent == "" {
		c.ID, err = data.One[int64](s, `SELECT schedule FROM agent_schedules WHERE entry = ?`, key)
		return errors.Join(err, c.Delete(s))
	} else if c.Action == "" { // it has been named as a problem
		return nil
	}
	if err := c.Create(s, a.Now()); err != nil {
		return err
	}
	return s.Exec(`INSERT INTO agent_schedules VALUES (?, ?, ?)`, c.ID, agent, key)
}

// filedSchedule reads one of the schedules in an AGENT.md.
func (a *AgentCore) filedSchedule(ctx context.Context, agent, sentence string) (tasks.Schedule, error) {
	c, err := a.ReadSchedule(sentence)
	if err != nil {
		return c, err
	} else if agent != agents.Default {
		c.Scope.Agent = agent
	}
	return a.For(c.Scope.Agent).vetSchedule(ctx, c)
}

// checkUnfiled refuses to delete a schedule that its agent's file would bring back.
func (a *AgentCore) checkUnfiled(s data.Store, id int64) error {
	agent, err := data.One[string](s, `SELECT agent FROM agent_schedules WHERE schedule = ?`, id)
	if agent != "" {
		return invalidf("schedule %d is written in %s; take it out there, or pause it", id, a.Agents.Path(agent))
	}
	return err
}

// agentAt returns who answers at an address: the agent that the owner chose there, if chosen counts, or else
// the one whose file names the chat or its channel. Only naming the chat puts an agent before anyone but the owner.
func agentAt(s data.Store, at Address, chosen bool) (string, error) {
	type place struct {
		agent  string
		public bool
	}
	places, err := data.All(s, func(p *place) []any { return []any{&p.agent, &p.public} },
		`SELECT agent, NOT chosen AND place = ?2 FROM agent_places WHERE place IN (?1, ?2, ?3) AND iif(chosen, place = ?1 AND ?4, true) ORDER BY chosen DESC, length(place) DESC`,
		at.String(), at.Channel+":"+at.Chat, at.Channel, chosen)
	if len(places) == 0 {
		return "", err
	}
	who, err := s.AccountAt(at.Channel, at.Chat)
	for _, p := range places {
		if p.public || who.Scope().Owner() {
			return p.agent, err
		}
	}
	return "", err
}

// chooseAgent keeps an address with an agent, unless the files give it that one anyway.
func chooseAgent(s data.Store, at Address, agent string) error {
	if usual, err := agentAt(s, at, false); err != nil || usual == agent {
		return errors.Join(err, s.Exec(`DELETE FROM agent_places WHERE place = ? AND chosen`, at.String()))
	}
	return s.Exec(`REPLACE INTO agent_places VALUES (?, true, ?)`, at.String(), agent)
}
