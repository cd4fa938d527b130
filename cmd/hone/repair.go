package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hone/cmd/hone/setup"
	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/data/backup"
)

// examineDatabase rebuilds indexes that are out of step. With repair it rebuilds them in any case, and
// replaces a damaged database. It reports whether the database can be read.
func (a *app) examineDatabase(ctx context.Context, repair bool) (findings []setup.Finding, readable bool) {
	indexes := "agree with their sources"
	db, err := data.Open(a.home)
	if err == nil {
		if err = db.Check(); errors.Is(err, data.ErrStaleIndex) {
			indexes, err = fmt.Sprintf("rebuilt, as %v", err), db.Rebuild()
		} else if err == nil && repair {
			indexes, err = "rebuilt", db.Rebuild()
		}
		err = cmp.Or(err, db.Close())
	}
	if repair && errors.Is(err, data.ErrDamaged) {
		var done string
		if done, err = a.salvage(ctx); err == nil {
			indexes, findings = "rebuilt", append(findings, finding("repair", done, nil))
		}
	}
	findings = append(findings, finding("data folder", string(a.home)+" is whole and writable", err))
	if err == nil {
		findings = append(findings, finding("indexes", indexes, nil))
	}
	return findings, err == nil || db != nil && errors.Is(err, data.ErrUnwritable)
}

func (a *app) salvage(ctx context.Context) (done string, err error) {
	var held tasks.Held
	got, kept, err := backup.Repair(ctx, a.home, a.now(), a.hold(&held))
	done = fmt.Sprintf("made a new database with the %d messages, %d turns and %d schedules that could be read.", got.Messages, got.Turns, got.Schedules)
	if len(got.Torn) > 0 {
		done += " Rows may be lost from: " + strings.Join(got.Torn, ", ") + "."
	}
	return strings.Join(append(append([]string{done}, heldNotes(held)...), "The damaged one is in "+kept), " "), err
}

// examineHistory notices a database that is older than the facts, as after a copy made without its log.
// A new turn with the number of a lost one would pass for the source of its facts.
func examineHistory(agent *core.AgentCore) []setup.Finding {
	facts, _ := agent.Memory.All() // examineFolder names the problems
	var last int64
	for _, fact := range facts {
		last = max(last, fact.Turn)
	}
	var behind bool
	err := agent.DB.Write(func(s data.Store) (err error) {
		behind, err = s.PassTurn(min(last, 1<<40))
		return err
	})
	if !behind {
		return nil
	}
	return []setup.Finding{finding("history", fmt.Sprintf("memory cites turn %d, which the database has lost; new turns are numbered after it", last), err)}
}
