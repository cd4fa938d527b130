package studio

import (
	"slices"

	"github.com/labstack/echo/v4"

	"hone/data"
)

func (s *Studio) targets(c echo.Context) error {
	all, broken := s.agent.Targets()
	accounts, err := s.agent.DB.Accounts()
	chats := slices.DeleteFunc(accounts, func(a data.Account) bool { return !a.Admitted() && !a.Group })
	return s.page(c, "targets", "Notifications", view{"Targets": all, "Broken": broken, "Chats": chats}, err)
}
