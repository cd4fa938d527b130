package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/data"
)

// A handler takes a struct whose fields say where each value comes from: the tags path, query
// and header, and the name Body. The tags max and enum bound a value, and doc describes it.
// The same types make the OpenAPI document, so it cannot drift from the code.

const (
	maxBody = 2 * core.MaxMessage // room for JSON's escapes
	// maxUpload is for the routes that take files, which JSON holds as base64.
	maxUpload = maxBody + core.MaxAttached*4/3
)

// upload marks a request that may be maxUpload long, and loose one that may have fields unknown here.
type (
	upload interface{ upload() }
	loose  interface{ loose() }
)

// maxValues bounds the items and fields of a body, as three bytes of JSON can become hundreds in memory.
const maxValues = 100_000

// parameter says where a field's value comes from, if it is not the body.
func parameter(field reflect.StructField) (place, name string) {
	for _, place := range []string{"path", "query", "header"} {
		if name := field.Tag.Get(place); name != "" {
			return place, name
		}
	}
	return "", ""
}

// Bind fills a handler's struct from a request, and says what is wrong with it.
func Bind(c echo.Context, into any) error {
	in := reflect.ValueOf(into).Elem()
	for _, field := range reflect.VisibleFields(in.Type()) {
		var err error
		if place, name := parameter(field); name != "" {
			err = set(in.FieldByIndex(field.Index), field, name, lookup(c, place, name))
		} else if field.Name == "Body" {
			err = readBody(c, in.FieldByIndex(field.Index).Addr().Interface())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func lookup(c echo.Context, place, name string) string {
	switch {
	case place == "query":
		return c.QueryParam(name)
	case place == "header":
		return c.Request().Header.Get(name)
	case c.Request().URL.RawPath == "": // echo routes by the escaped path only where there is one
		return c.Param(name)
	default:
		value, _ := url.PathUnescape(c.Param(name)) // the server has parsed it once already
		return value
	}
}

func set(value reflect.Value, field reflect.StructField, name, text string) error {
	switch {
	case text == "":
		return nil
	case value.Kind() == reflect.String:
		value.SetString(text)
		return checkText(field, name, text)
	}
	number, err := strconv.ParseInt(text, 10, 64)
	most, bounded := strconv.ParseInt(field.Tag.Get("max"), 10, 64)
	if err != nil || number < 0 || bounded == nil && number > most {
		return failf(http.StatusBadRequest, "%s must be a whole number from 0 to %s", name, cmp.Or(field.Tag.Get("max"), "2^63"))
	}
	value.SetInt(number)
	return nil
}

func checkText(field reflect.StructField, name, text string) error {
	if most, err := strconv.Atoi(field.Tag.Get("max")); err == nil && utf8.RuneCountInString(text) > most {
		return fmt.Errorf("%s is %w of %d characters", name, data.ErrTooLarge, most)
	}
	if choices := field.Tag.Get("enum"); choices != "" && !slices.Contains(strings.Split(choices, ","), text) {
		return failf(http.StatusBadRequest, "%s must be one of %s", name, strings.ReplaceAll(choices, ",", ", "))
	}
	return nil
}

// readBody takes a []byte as it comes, and anything else as JSON. It goes by no Content-Type, as curl sends a wrong one.
func readBody(c echo.Context, into any) error {
	r, limit := c.Request(), int64(maxBody)
	content, isFile := into.(*[]byte)
	if _, large := into.(upload); large {
		limit = maxUpload
	} else if isFile {
		limit = core.MaxAttached
	}
	if r.ContentLength > limit {
		return unreadable(&http.MaxBytesError{Limit: limit})
	}
	text, err := io.ReadAll(http.MaxBytesReader(c.Response(), r.Body, limit))
	if err != nil {
		return unreadable(err)
	} else if isFile {
		*content = text
		return nil
	}
	return decode(text, into)
}

// commas counts those that stand outside the strings of a JSON text.
func commas(text []byte) (count int) {
	for i, quoted := 0, false; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case b == ',' && !quoted:
			count++
		}
	}
	return count
}

// decode reads a JSON object into a struct. A text field is required unless it is omitempty.
func decode(text []byte, into any) error {
	if !utf8.Valid(text) { // the decoder would replace each such byte, and say nothing
		return failf(http.StatusBadRequest, "the body is not UTF-8; send it in that encoding")
	} else if commas(text) >= maxValues {
		return failf(http.StatusRequestEntityTooLarge, "the body is over the limit of %d JSON values", maxValues)
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	if _, lenient := into.(loose); !lenient {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(into)
	if wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return failf(http.StatusBadRequest, "%s cannot be a JSON %s", cmp.Or(wrong.Field, "the body"), strings.Fields(wrong.Value)[0])
	} else if err != nil && !errors.Is(err, io.EOF) {
		return failf(http.StatusBadRequest, "the body is not the JSON that this route takes: %s", strings.TrimPrefix(err.Error(), "json: "))
	} else if decoder.More() {
		return failf(http.StatusBadRequest, "the body goes on after its JSON object")
	}
	body := reflect.ValueOf(into).Elem()
	for _, field := range reflect.VisibleFields(body.Type()) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch value := body.FieldByIndex(field.Index); {
		case value.Kind() != reflect.String || value.IsZero() && options != "":
		case value.IsZero():
			return failf(http.StatusBadRequest, "%s is required", name)
		default:
			if err := checkText(field, name, value.String()); err != nil {
				return err
			}
		}
	}
	return nil
}
