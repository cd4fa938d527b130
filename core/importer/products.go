package importer

import (
	"slices"

	"hone/memory"
)

// Product says where another assistant keeps things. Paths are patterns within its
// folder, and one that begins with "@/" lies in its workspace.
type Product struct {
	Name, Title string
	Home        string // its usual folder within the user's, if it has one
	workspace   string
	// settings are read for the time zone, the owner's id, and the keys that must not be copied. The first is the main one.
	settings []string
	vaults   []archive // further keys
	skills   []string  // folders to search for SKILL.md
	persona  []string
	facts    []factFile
	notes    []string // one file a day, with the date in its name
	// journals quote pages and other people, so they join the history, which counts as outside text.
	journals  []string
	history   []archive
	schedules []archive
	unread    []unread
	shelved   []archive // a record for each conversation that cannot be read, which says why
}

type factFile struct {
	pattern string
	into    memory.File
}

// archive is a file of JSON records, or with queries a SQLite database. A query gives a chat's
// name and a record. Later queries are for older versions, and the first that runs is used.
type archive struct {
	pattern string
	queries []string
}

// unread is something that Hone has no place for.
type unread struct{ pattern, why string }

// Products lists the assistants that Hone can import from.
func Products() []Product {
	facts := []factFile{{"@/USER.md", memory.Profile}, {"@/MEMORY.md", memory.Entities}, {"@/memory/MEMORY.md", memory.Entities}}
	topics := append(slices.Clone(facts), factFile{"@/memory/?[a-z]*.md", memory.Entities}, factFile{"@/memory/?[a-z]*/*.md", memory.Entities})
	persona := []string{"@/IDENTITY.md", "@/SOUL.md", "@/.AI.md", "@/AGENT.md", "@/AGENTS.md"}
	heartbeat := unread{"@/HEARTBEAT.md", "a checklist would run unasked; copy what you want to HEARTBEAT.md in Hone's folder"}
	const openClawDB = "agents/main/agent/openclaw-agent.sqlite"
	const otherAgent = "it belongs to another agent; only the main one is imported"
	return []Product{{
		Name: "hercules", Title: "Hercules", workspace: "data", settings: []string{"appsettings.json"},
		skills: []string{"@/Skills"}, notes: []string{"@/Memory/context_*.md"},
		facts: []factFile{
			{"@/Memory/user_profile.md", memory.Profile}, {"@/Memory/preferences.md", memory.Preferences}, {"@/Memory/entities.md", memory.Entities},
		},
		history: []archive{{"@/sessions.db", []string{herculesHistory}}},
		unread: []unread{
			{"@/Skills/skill.*.usage.json", "its model graded itself, which Hone does not count as evidence"},
			{"@/Skills/skill.*.v*.md", "an old version holds a description and no instructions"},
		},
	}, {
		Name: "openclaw", Title: "OpenClaw", Home: ".openclaw", workspace: "workspace",
		settings: []string{"openclaw.json", ".env", "agents/main/agent/auth-profiles.json", "credentials/oauth.json"},
		vaults: []archive{
			{openClawDB, []string{`SELECT '', store_json FROM auth_profile_store`}},
			{"state/openclaw.sqlite", []string{`SELECT '', iif(kind = 'secret', 'password', name) || '=' || value FROM secret_store_entries`}},
		},
		shelved: []archive{
			{openClawDB, []string{`SELECT '', 'OpenClaw has ' || reason || ' them, and keeps them only as archives' FROM session_transcript_archives`}},
			{openClawDB, []string{`SELECT '', 'OpenClaw has compressed them into cold storage; open them there, and import again' FROM session_transcript_cold_archives`}},
		},
		skills:  []string{"@/skills", "@/.agents/skills", "skills", "agents/main/agent/workshop-skills"},
		persona: persona, facts: topics, notes: []string{"@/memory/[0-9]*.md"},
		history:   []archive{{openClawDB, []string{openClawHistory}}, {pattern: "agents/main/sessions/*.jsonl"}},
		schedules: []archive{{"state/openclaw.sqlite", []string{`SELECT '', job_json FROM cron_jobs`}}, {pattern: "cron/jobs.json"}},
		unread: []unread{
			heartbeat, {"agents/*", otherAgent}, {"workspace-*", otherAgent}, {"@/TOOLS.md", "it is about OpenClaw's tools"},
			{"agents/main/sessions/*.jsonl.*", "OpenClaw has deleted, reset or archived this conversation"},
		},
	}, {
		Name: "hermes", Title: "Hermes Agent", Home: ".hermes", settings: []string{"config.yaml", ".env", "auth.json"},
		skills: []string{"skills"}, persona: []string{"SOUL.md"},
		facts:     []factFile{{"memories/USER.md", memory.Profile}, {"memories/MEMORY.md", memory.Entities}},
		history:   []archive{{"state.db", hermesHistory()}},
		schedules: []archive{{pattern: "cron/jobs.json"}},
		unread:    []unread{{"profiles/*", "it is another profile; give its folder to import it"}, {"skills/.archive/*", "it is archived"}},
	}, {
		Name: "nanobot", Title: "nanobot", Home: ".nanobot", workspace: "workspace", settings: []string{"config.json"},
		skills: []string{"@/skills"}, persona: persona, facts: topics, notes: []string{"@/memory/[0-9]*.md"}, journals: []string{"@/memory/HISTORY.md"},
		history: []archive{
			{"sessions/*/sessions.sqlite3", []string{`SELECT session_key, record FROM messages ORDER BY session_key, position`}},
			{pattern: "sessions/*/*.jsonl"}, {pattern: "@/sessions/*.jsonl"}, {pattern: "@/memory/history.jsonl"},
		},
		schedules: []archive{{pattern: "cron/jobs.json"}, {pattern: "@/cron/jobs.json"}, {pattern: "@/cron/action.jsonl"}},
		unread:    []unread{heartbeat},
	}, {
		Name: "picoclaw", Title: "PicoClaw", Home: ".picoclaw", workspace: "workspace", settings: []string{"config.json", ".security.yml", "auth.json"},
		skills: []string{"@/skills", "skills"}, persona: persona, facts: topics, notes: []string{"@/memory/[0-9]*/[0-9]*.md"},
		history:   []archive{{pattern: "@/sessions/*.jsonl"}},
		schedules: []archive{{pattern: "@/cron/jobs.json"}},
		unread:    []unread{heartbeat, {"workspace-*", otherAgent}},
	}, {
		Name: "orcbot", Title: "OrcBot", Home: ".orcbot", settings: []string{"orcbot.config.yaml", ".env"},
		skills: []string{"plugins/skills"}, persona: persona, facts: facts, journals: []string{"LEARNING.md", "JOURNAL.md", "memory/[0-9]*.md"},
		history:   []archive{{pattern: "memory.json"}},
		schedules: []archive{{pattern: "scheduled-tasks.json"}, {pattern: "heartbeat-schedules.json"}},
		unread:    []unread{{"plugins/*.[jt]s", "it is code for OrcBot"}, {"profiles/*.json", "it is about a contact, from their own messages"}},
	}}
}

const herculesHistory = `SELECT 'cli:' || session_id, json_object('role', value, 'content', iif(key, output, input), 'timestamp', created_at)
	FROM interactions i, json_each('["user", "assistant"]') ORDER BY i.id, key`

// OpenClaw compresses a long event. Its text is then taken from the plain table behind the search index. Its sender
// is not there, so it counts as unknown in a conversation in which someone other than the owner has written.
const openClawHistory = `WITH
	texts AS MATERIALIZED (SELECT c0 AS text, c1 AS session, c2 AS id, c3 AS role FROM session_transcript_fts_content),
	mixed AS (SELECT session_id FROM transcript_events
		WHERE event_json ->> '$.message.__openclaw.senderId' IS NOT NULL AND event_json ->> '$.message.__openclaw.senderIsOwner' IS NOT 1)
	SELECT w.session_key, coalesce(e.event_json, json_set(e.navigation_json -> '$.navigation', '$.message.content', t.text,
		'$.message.__openclaw.senderId', iif(t.role = 'user' AND e.session_id IN mixed, 'unknown', NULL)), '{}')
	FROM transcript_events e JOIN session_windows w USING (session_id)
	LEFT JOIN texts t ON t.session = e.session_id AND t.id = e.navigation_json ->> '$.navigation.id'
	ORDER BY w.created_at, e.session_id, e.seq`

// hermesHistory passes over what was undone or only overheard, and keeps what was summarised.
func hermesHistory() []string {
	query := func(kind, where string) string {
		return `SELECT s.source || ':' || ` + kind + ` || ':' || coalesce(s.user_id, ''),
			json_object('role', role, 'timestamp', timestamp, 'conversation', s.id, 'content',
				iif(substr(CAST(content AS BLOB), 1, 6) = x'006a736f6e3a', json(CAST(substr(CAST(content AS BLOB), 7) AS TEXT)), content))
			FROM messages m JOIN sessions s ON s.id = m.session_id WHERE role <> 'tool' AND ` + where + ` ORDER BY s.started_at, s.id, m.id`
	}
	return []string{query(`coalesce(s.chat_type, 'dm')`, `(active OR compacted) AND NOT coalesce(observed, 0)`), query(`'dm'`, `true`)}
}
