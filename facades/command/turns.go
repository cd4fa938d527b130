package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"hone/core"
	"hone/data"
	"hone/data/search"
)

func turnCommands() []Command {
	return []Command{
		{Name: "good", Args: "[REASON...]", Help: "Say that the last answer helped", Place: InChat, Run: good},
		{Name: "bad", Args: "[REASON...]", Help: "Say what was wrong with the last answer", Place: InChat, Run: bad},
		{Name: "feedback", Args: "TURN good|bad [REASON...]", Help: "Rate an answer", Run: feedback},
		{Name: "learn", Args: "[NAME]", Help: "Make a skill of the last request, with its steps and corrections", Place: InChat, Run: learn},
		{Name: "why", Args: "[TURN]", Help: "Explain how an answer came about", Lists: true, Run: why},
	}
}

// lastTurn is the latest turn of this chat or, on the command line, of any. With
// skipThanks it looks past a closing "thanks" to the answer that it was for.
func (c *Chat) lastTurn(skipThanks bool) (int64, error) {
	if core.IsIncognito(c.Session()) {
		return 0, errIncognito
	}
	turn, err := c.Agent.DB.For(c.Scope).TurnBefore(c.Session(), math.MaxInt64)
	if c.Place == InShell {
		turn, err = c.Agent.DB.For(c.Scope).LastTurn()
	}
	if turn.ID == 0 {
		return 0, cmp.Or(err, errors.New("there is no answer here yet"))
	}
	if skipThanks && search.Read(turn.Input, true).Kind == search.SmallTalk {
		before, err := c.Agent.DB.For(c.Scope).TurnBefore(turn.Session, turn.ID)
		return cmp.Or(before.ID, turn.ID), err
	}
	return turn.ID, nil
}

func good(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return feedback(ctx, c, []string{"", "good", args[0]})
}

func bad(ctx context.Context, c *Chat, args []string) (Reply, error) {
	return feedback(ctx, c, []string{"", "bad", args[0]})
}

// turn reads a turn's number; no word means the last turn.
func (c *Chat) turn(word string, skipThanks bool) (int64, error) {
	if word == "" {
		return c.lastTurn(skipThanks)
	}
	return number(word, "turn")
}

func feedback(ctx context.Context, c *Chat, args []string) (Reply, error) {
	outcome := map[string]data.Outcome{"good": data.Helped, "bad": data.Failed}[strings.ToLower(args[1])]
	if outcome == data.Unknown {
		return Reply{}, fmt.Errorf("%w: a rating is good or bad, not %q", ErrUsage, args[1])
	}
	id, err := c.turn(args[0], true)
	if err != nil {
		return Reply{}, err
	}
	rating, err := c.Agent.Rate(ctx, id, outcome, args[2])
	switch {
	case rating.Excused != "":
		return say("Noted for turn %d; %s.", id, rating.Excused), err
	case rating.Revising && rating.Skill == "":
		return say("Noted. Hone is drafting a proposal from that."), err
	case rating.Revising:
		return say("Noted. Hone is drafting a change to %s.", rating.Skill), err
	case rating.Wanting > 0:
		return say("Noted. After one more failure Hone drafts a revision; %s does it now.", c.spell("skills improve %s", rating.Skill)), err
	default:
		return say("Noted for turn %d.", id), err
	}
}
