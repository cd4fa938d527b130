package studio

import "html/template"

// icon draws on a grid of 24, with the stroke that the style sheet gives.
func icon(name string) template.HTML {
	const thumb = "M4 11h3v9H4zM7 11l4-7c1.5 0 2.5 1 2.2 2.8L12.7 10H18a2 2 0 0 1 2 2.4l-1.2 6a2 2 0 0 1-2 1.6H7"
	const mic = "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21"
	outline := map[string]string{
		"chat":      "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
		"voice":     mic,
		"muted":     mic + "M4 3l16 18",
		"proposals": "M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4",
		"skills":    "M12 4l9 4.5-9 4.5-9-4.5zM3 12.5L12 17l9-4.5M3 16.5L12 21l9-4.5",
		"agents":    "M9 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM3 20a6 6 0 0 1 12 0M16 5.2a3 3 0 0 1 0 5.6M18 14.8a6 6 0 0 1 3 5.2",
		"memory":    "M7 3h10a1 1 0 0 1 1 1v17l-6-4-6 4V4a1 1 0 0 1 1-1z",
		"overview":  "M4 4v16h16M8 15l4-4 3 2 5-6",
		"schedules": "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
		"targets":   "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20a2.5 2.5 0 0 0 4 0",
		"tasks":     "M4 7l2 2 3-4M4 16l2 2 3-4M13 7h7M13 17h7",
		"audit":     "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6zM9 12l2 2 4-4",
		"files":     "M3 7a2 2 0 0 1 2-2h4l2 3h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
		"file":      "M7 3h7l5 5v11a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM14 3v5h5",
		"tools":     "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM7 9l3 3-3 3M13 15h4",
		"settings":  "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
		"more":      "M4 7h16M4 12h16M4 17h16",
		"plus":      "M12 5v14M5 12h14",
		"send":      "M12 19V5M6 11l6-6 6 6",
		"stop":      "M8 8h8v8H8z",
		"attach":    "M16 7v9a4 4 0 0 1-8 0V6a2.5 2.5 0 0 1 5 0v10a1 1 0 0 1-2 0V8",
		"good":      thumb,
		"bad":       thumb,
		"copy":      "M10 9h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-8zM5 15a1 1 0 0 1-1-1V6a2 2 0 0 1 2-2h8a1 1 0 0 1 1 1",
		"theme":     "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 4v16M12 9l4-3M12 14l7-5M12 19l8-6",
		"leave":     "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4M15 8l4 4-4 4M19 12H9",
		"back":      "M14 6l-6 6 6 6",
	}[name]
	return template.HTML(`<svg class="icon icon-` + name + `" viewBox="0 0 24 24" aria-hidden="true"><path d="` + outline + `"/></svg>`)
}
