package setup

import (
	"context"
)

// EnsureOllama is the first step of Pull, for tests that need no download.
func (s *Setup) EnsureOllama(ctx context.Context) error {
	_, err := s.ollama(ctx)
	return s.printable(err)
}
