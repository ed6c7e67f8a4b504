package airflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// decode wants every field of a struct, since a zero in the place of a missing one could get a workflow deleted.
// Only those tagged null:"ok" may be null.
func decode[T any](text []byte) (object T, err error) {
	fields, err := decodeFields(text)
	if err != nil {
		return object, err
	}
	for field, value := range reflect.ValueOf(&object).Elem().Fields() {
		if err := fields.take(field.Tag.Get("json"), value.Addr().Interface(), field.Tag.Get("null") == "ok"); err != nil {
			return *new(T), err
		}
	}
	return object, nil
}

func decodeReply[T any](r reply) (T, error) {
	object, err := decode[T](r.body)
	if err != nil {
		err = r.misread(err)
	}
	return object, err
}

type fields map[string]json.RawMessage

func decodeFields(text []byte) (all fields, err error) {
	if isCrowded(text) {
		return nil, errCrowded
	}
	if json.Unmarshal(text, &all) != nil {
		return nil, errors.New("it is not a JSON object, and may be a login page")
	}
	return all, nil
}

func (f fields) take(name string, into any, mayBeNull bool) error {
	if text := f[name]; text == nil || string(text) == "null" && !mayBeNull {
		return fmt.Errorf("it has no %s", name)
	}
	if isCrowded(f[name]) {
		return fmt.Errorf("%s: %w", name, errCrowded)
	}
	if err := json.Unmarshal(f[name], into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// mostMembers bounds a list or an object that is decoded, since each costs many times its size. A reply
// has no room for as many tasks.
const mostMembers = 100_000

var errCrowded = fmt.Errorf("it has more than %d members", mostMembers)

// isCrowded leaves out those of deeper levels, which may be users' own data that we never decode, as in a run's conf.
func isCrowded(text []byte) bool {
	commas, depth := 0, 0
	for i, isQuoted := 0, false; len(text) > mostMembers && i < len(text) && commas < mostMembers; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case c == '[', c == '{':
			depth++
		case c == ']', c == '}':
			depth--
		case c == ',' && depth == 1:
			commas++
		}
	}
	return commas == mostMembers
}
