//go:build !linux

package skills

// watch knows nothing here, so each scan looks at every file.
type watch struct{}

func (*watch) unchanged(string) bool { return false }

func (*watch) renew(string) {}
