package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fresnel/fresnel/extension/consoleextension/internal/web"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/when"
)

// params are a request's, from its URL or its body. One that is empty counts as absent.
type params map[string]string

func (p params) within(now time.Time) (catalog.Range, error) {
	within, err := when.Range("", p["since"], p["until"], now)
	if err != nil {
		return within, web.BadInput(err)
	}
	return within, nil
}

// readParams is strict, since a misspelled "since" would quietly give an answer about the whole lake.
func readParams(r *http.Request, keys []string) (params, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, fmt.Errorf("the URL's parameters must be percent-encoded: %w", err)
	}
	if r.Method == http.MethodPost {
		if len(values) > 0 {
			return nil, errors.New("a POST takes its parameters in its JSON body, and none in its URL")
		}
		if values, err = readBody(r.Body); err != nil {
			return nil, err
		}
	}
	given := params{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch {
		case !slices.Contains(keys, key):
			return nil, fmt.Errorf("unknown key %.40q: want %s", key, strings.Join(keys, ", "))
		case len(values[key]) > 1:
			return nil, fmt.Errorf("%s is given more than once", key)
		}
		given[key] = strings.TrimSpace(values.Get(key))
	}
	return given, nil
}

// mostKeys is far more than any endpoint takes. Each costs many times its size.
const mostKeys = 100

func readBody(body io.Reader) (url.Values, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, fmt.Errorf("the body cannot be read: %w", err)
	}
	if !utf8.Valid(text) {
		return nil, errors.New("the body is not UTF-8 text")
	}
	found, err := members(bytes.TrimPrefix(text, []byte("\ufeff")), mostKeys)
	if err != nil {
		return nil, fmt.Errorf(`the body must be one JSON object, such as {"sql": "SELECT 1"}: %w`, err)
	}
	values := url.Values{}
	for _, m := range found {
		var value string
		switch isText := json.Unmarshal(m.value, &value) == nil; {
		case isText: // or null
		case m.key == "limit":
			value = string(m.value)
		default:
			return nil, fmt.Errorf("%.40s: found %.40s, want a string", m.key, string(m.value))
		}
		values.Add(m.key, value)
	}
	return values, nil
}

type member struct {
	key   string
	value json.RawMessage
}

// members gives those of a JSON object in order, with any repeats.
func members(object []byte, most int) (all []member, err error) {
	if err := json.Unmarshal(object, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, errors.New("it is another kind of value")
	}
	for decoder.More() {
		if len(all) == most {
			return nil, fmt.Errorf("it has over %d keys", most)
		}
		key, _ := decoder.Token() // the text is valid
		m := member{key: fmt.Sprint(key)}
		if err := decoder.Decode(&m.value); err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, nil
}
