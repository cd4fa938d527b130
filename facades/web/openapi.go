package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
)

type object = map[string]any

// document builds the OpenAPI document. That happens on request only, and nothing of it is kept.
type document struct {
	schemas object
	types   map[string]reflect.Type // by the name of their schema
	err     error
}

func (s *Server) openAPI() (object, error) {
	d, paths := &document{schemas: object{}, types: map[string]reflect.Type{}}, map[string]object{}
	for _, r := range s.routes() {
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = d.operation(r)
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "Hone", "version": s.Version}, "paths": paths, "security": []object{{"token": []string{}}},
		"components": object{"schemas": d.schemas, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}, d.err
}

func (d *document) operation(r route) object {
	words := strings.FieldsFunc(strings.TrimPrefix(strings.ReplaceAll(r.path, "{", "by/"), "/api/v1"), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	operation := object{"operationId": strings.ToLower(r.method) + "_" + strings.Join(words, "_"), "summary": r.summary, "tags": []string{r.tag}, "responses": d.responses(r)}
	if r.path == healthPath {
		operation["security"] = []object{}
	}
	parameters := []object{}
	if r.perAgent {
		parameters = append(parameters, object{"name": "agent", "in": "query", "schema": object{"type": "string", "description": "whose; the default agent's unless given"}})
	}
	for _, field := range reflect.VisibleFields(r.in) {
		if place, name := parameter(field); name != "" {
			schema := d.infer(field.Type)
			if constrain(schema, field); schema.Type == "integer" {
				schema.Minimum = new(0.0)
			}
			parameters = append(parameters, object{"name": name, "in": place, "required": place == "path", "schema": schema})
		} else if field.Name == "Body" && field.Type.Kind() == reflect.Slice {
			operation["requestBody"] = object{"content": object{"application/octet-stream": object{"schema": object{"type": "string", "format": "binary"}}}}
		} else if field.Name == "Body" {
			operation["requestBody"] = object{"required": true, "content": object{"application/json": object{"schema": d.named(field.Type)}}}
		}
	}
	operation["parameters"] = parameters
	return operation
}

func (d *document) responses(r route) object {
	content := object{}
	if r.out != nil {
		content["application/json"] = object{"schema": d.named(r.out)}
	}
	if r.media != "" {
		content[r.media] = object{}
	}
	failure := object{"application/problem+json": object{"schema": d.named(reflect.TypeFor[problem]())}}
	if strings.HasPrefix(r.path, "/v1/") {
		failure = object{"application/json": object{"schema": d.named(reflect.TypeFor[openAIError]())}}
	}
	return object{
		strconv.Itoa(r.status): object{"description": http.StatusText(r.status), "content": content},
		"default":              object{"description": "A failure, and what to do about it", "content": failure},
	}
}

// named returns a reference to the schema of a named type, and the schema itself of any other.
func (d *document) named(t reflect.Type) any {
	if t.Name() == "" || t.Kind() != reflect.Struct {
		return d.infer(t)
	}
	name, item, _ := strings.Cut(t.Name(), "[") // Page[hone/core.Proposal] is a ProposalPage
	if item = strings.TrimSuffix(item[strings.LastIndex(item, ".")+1:], "]"); item != "" {
		name = strings.ToUpper(item[:1]) + item[1:] + name
	}
	name = strings.ToUpper(name[:1]) + name[1:]
	if other, known := d.types[name]; !known {
		d.types[name], d.schemas[name] = t, d.infer(t)
	} else if other != t {
		d.err = errors.Join(d.err, fmt.Errorf("%v and %v would share a schema; rename one", other, t))
	}
	return object{"$ref": "#/components/schemas/" + name}
}

func (d *document) infer(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"},
		reflect.TypeFor[[]byte]():    {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[parts]():     {Types: []string{"string", "array", "null"}},
	}})
	if d.err = errors.Join(d.err, err); err != nil {
		return &jsonschema.Schema{}
	}
	if t.Kind() != reflect.Struct {
		return schema
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[loose]()) {
		schema.AdditionalProperties = nil
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if property := schema.Properties[cmp.Or(name, field.Name)]; property != nil {
			constrain(property, field)
		}
	}
	return schema
}

// constrain adds to a schema what a field's tags say.
func constrain(schema *jsonschema.Schema, field reflect.StructField) {
	schema.Description = field.Tag.Get("doc")
	if most, err := strconv.ParseFloat(field.Tag.Get("max"), 64); err == nil && field.Type.Kind() == reflect.String {
		schema.MaxLength = new(int(most))
	} else if err == nil {
		schema.Maximum = &most
	}
	for choice := range strings.FieldsFuncSeq(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
		schema.Enum = append(schema.Enum, choice)
	}
}
