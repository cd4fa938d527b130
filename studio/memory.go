package studio

import (
	"github.com/labstack/echo/v4"

	"hone/data"
	"hone/memory"
)

func fileNames() map[memory.File]string {
	return map[memory.File]string{memory.Profile: "Profile", memory.Preferences: "Preferences", memory.Entities: "People and things", memory.Lessons: "Lessons"}
}

func (s *Studio) facts(c echo.Context, in struct {
	data.Paging
	File  memory.File `query:"file"`
	Query string      `query:"q"`
}) error {
	in.Limit = 30
	facts, problems, err := s.of(c).Facts(s.of(c).DB.Scope(), in.File, in.Query, in.Paging)
	return s.page(c, "memory", "Memory", view{"Tab": "facts", "Facts": facts, "Problems": problems, "File": in.File, "Query": in.Query, "Files": memory.Files(), "Names": fileNames()}, err)
}

func (s *Studio) changes(c echo.Context, p data.Paging) error {
	changes, err := s.of(c).Memory.ChangePage(p)
	return s.page(c, "memory", "Memory history", view{"Tab": "history", "Changes": changes}, err)
}

func (s *Studio) notes(c echo.Context, in struct {
	data.Paging
	Folder string `path:"folder"`
}) error {
	in.Limit = 7
	notes, err := s.of(c).Memory.Notes(in.Folder, in.Paging)
	return s.page(c, "memory", "Memory", view{"Tab": in.Folder, "Notes": notes}, err)
}

// forget takes a fact's id, as its words would stay in the browser's history.
func (s *Studio) forget(c echo.Context, in struct {
	Fact string `query:"fact"`
}) error {
	if _, err := s.of(c).Memory.Fact(in.Fact); err != nil {
		return err
	}
	preview, err := s.of(c).PreviewForget(s.of(c).DB.Scope(), in.Fact)
	return s.page(c, "memory", "Forget", view{"Tab": "forget", "Fact": in.Fact, "Preview": preview}, err)
}
