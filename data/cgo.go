//go:build !cgo

package data

// Go turns cgo off in silence when it finds no C compiler. This makes the first error say so.
const _ int = "Hone's SQLite needs a C compiler and CGO_ENABLED=1"
