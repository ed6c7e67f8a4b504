package reload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mostFaults keeps an error short enough for a log line or an alert.
const mostFaults = 5

// The library words its errors in Go's types, which mean nothing to a document's author.
var rewordings = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`(?s)field (.*) not found in type .*`), `unknown key "$1"`},
	{regexp.MustCompile(`(?s)field (.*) already set in type .*`), `the key "$1" is given twice`},
	{regexp.MustCompile(`cannot unmarshal !!seq`), "found a list,"},
	{regexp.MustCompile(`cannot unmarshal !!map`), "found keys and values,"},
	{regexp.MustCompile("(?s)cannot unmarshal !!\\w+ `(.*)`"), `found "$1",`},
	{regexp.MustCompile(`, into time\.Duration$`), ", want a duration such as 30s, 5m or 24h"},
	{regexp.MustCompile(`, into \[\].*`), ", want a list"},
	{regexp.MustCompile(`, into u?int\d*$`), ", want a whole number"},
	{regexp.MustCompile(`, into float\d+$`), ", want a number"},
	{regexp.MustCompile(`, into string$`), ", want text (quote it if it starts with { or [)"},
	{regexp.MustCompile(`, into bool$`), ", want true or false"},
	{regexp.MustCompile(`, into (map\[|struct ).*`), ", want keys and values"},
	{regexp.MustCompile(`, into \w+\.\w+$`), ", which does not belong there"},
}

// YAML decodes one document by T's yaml tags. An unknown key, a repeated key and a second document are
// errors that give the line, as is one that would cost too much to decode. Text with no document gives the zero value.
func YAML[T any](text []byte) (T, error) {
	var value, none T
	if err := YAMLOver(text, &value); err != nil {
		return none, err
	}
	return value, nil
}

// YAMLOver is YAML into a value, which keeps what the text leaves out.
func YAMLOver[T any](text []byte, value *T) error {
	if err := checkSize(text); err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(value)
	for err == nil {
		// A closing "---" starts a document with nothing in it.
		var next yaml.Node
		if err = decoder.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
			return fmt.Errorf("line %d: a second document starts here, and only one is read", next.Line)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return reword(err, text)
}

// checkSize has a parse of its own, since only a Decoder refuses unknown keys, and it takes no nodes.
func checkSize(text []byte) error {
	if err := checkMarks(text); err != nil {
		return err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return reword(err, text)
	}
	_, err := anchors{}.measure(&root)
	return err
}

// unseen finds white space that looks right in an editor, as an indent or after a key.
var unseen = regexp.MustCompile(`(?m)^ *\t|^[\w -]*:?\x{a0}`)

// unquotedVariable finds a ${...} whose own braces end the map that it is in.
var unquotedVariable = regexp.MustCompile(`(?m)^[ -]*(\w+: *)?\{[^"'\n]*\$\{`)

func reword(err error, text []byte) error {
	mismatch, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		fault := strings.TrimPrefix(err.Error(), "yaml: ")
		if at := unseen.FindIndex(text); at != nil {
			fault += fmt.Sprintf(" (line %d has a tab or a no-break space where YAML takes only plain spaces)", 1+bytes.Count(text[:at[0]], []byte("\n")))
		}
		if at := unquotedVariable.FindIndex(text); at != nil {
			fault += fmt.Sprintf(" (line %d has ${...} inside braces, where a value that holds one needs quotes)", 1+bytes.Count(text[:at[0]], []byte("\n")))
		}
		return errors.New(fault)
	}
	var faults []string
	for i, fault := range mismatch.Errors {
		if i == mostFaults {
			faults = append(faults, fmt.Sprintf("and %d more", len(mismatch.Errors)-i))
			break
		}
		for _, r := range rewordings {
			fault = r.from.ReplaceAllString(fault, r.to)
		}
		faults = append(faults, fault)
	}
	return errors.New(strings.Join(faults, "; "))
}
