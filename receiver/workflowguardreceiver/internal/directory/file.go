package directory

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fresnel/fresnel/internal/workflows"
)

// mostMebibytes holds a wide export of a large firm.
const mostMebibytes = 64

// cell is a trimmed field, with its place.
type cell struct {
	line int
	text string
}

func (c cell) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %.60q %s", c.line, c.text, fmt.Sprintf(format, args...))
}

// person is a row. They have left if something says so, and nothing says otherwise.
type person struct {
	names              []string
	saidHere, saidLeft bool
}

func (p *person) say(isHere bool) {
	p.saidHere, p.saidLeft = p.saidHere || isHere, p.saidLeft || !isHere
}

// textOf gives UTF-8 with one kind of line end.
func textOf(file []byte) (string, error) {
	var text strings.Builder
	text.Grow(len(file))
	_, err := io.Copy(&text, transform.NewReader(bytes.NewReader(file), utf.BOMOverride(encoding.Nop.NewDecoder())))
	return strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n"), err
}

func parse(file []byte, now time.Time) (workflows.Directory, error) {
	return newRoom().parse(file, now)
}

// parse copies the fields that it keeps, each of which would otherwise hold on to its whole row.
func (r *room) parse(file []byte, now time.Time) (workflows.Directory, error) {
	text, err := textOf(file)
	if err != nil {
		return nil, err
	}
	h := findHeader(text)
	var rows []person
	var dates []leaving
	err = h.eachRow(text, func(line int, fields []string) error {
		var p person
		before := r.used
		for i, field := range fields {
			switch c, kind := (cell{line, field}), h.kinds[i]; {
			case kind == other || isBlank(field, kind):
			case kind == leavingDate:
				if err := r.take(field); err != nil {
					return err
				}
				dates = append(dates, leaving{cell{line, strings.Clone(field)}, len(rows)})
			case kind == name:
				if err := cmp.Or(checkName(c), r.take(field)); err != nil {
					return err
				}
				p.names = append(p.names, strings.Clone(field))
			default:
				isHere, err := readStatus(c, kind)
				if err != nil {
					return err
				}
				p.say(isHere)
			}
		}
		if r.used > before { // it has a name or a date
			rows = append(rows, p)
		}
		return nil
	})
	if err == nil {
		err = applyDates(rows, dates, now)
	}
	if err != nil {
		return nil, err
	}
	people := workflows.Directory{}
	for _, p := range rows {
		for _, name := range p.names {
			add(people, name, p.saidHere || !p.saidLeft)
		}
	}
	return people, nil
}

// checkName refuses what no owner would match, or its person would seem to have left.
func checkName(c cell) error {
	switch {
	case strings.ContainsFunc(c.text, func(r rune) bool { return r == unicode.ReplacementChar || r == 0 }):
		return c.errorf("is not UTF-8 text: save the file as CSV UTF-8")
	case strings.ContainsAny(c.text, separators+"\n<>{}\"()") || strings.Count(c.text, "@") > 1:
		return c.errorf("is not one name: give one user name or email, or name the columns in a header such as username,email,status")
	case strings.ContainsFunc(c.text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return c.errorf("has an invisible character: type it again")
	}
	return nil
}
