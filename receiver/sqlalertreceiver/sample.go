package sqlalertreceiver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fresnel/fresnel/internal/bytesize"
	budget "github.com/fresnel/fresnel/internal/memory"
	"github.com/fresnel/fresnel/internal/tabular"
)

const (
	mostLabels     = 16
	mostLabelBytes = 256
)

// sample is one row of a rule's result, with the bounds that it is held to.
type sample struct {
	subject      string
	labels       map[string]string
	value        float64 // NaN for none
	lower, upper float64 // infinite for none
	// isUnsettled says that an incident goes on, though the value may be just within learned bounds.
	isUnsettled bool
}

func (s sample) hasValue() bool  { return !math.IsNaN(s.value) }
func (s sample) isOutside() bool { return s.value < s.lower || s.value > s.upper }

// blank is the sample of a series that has no value.
func (r *Rule) blank(subject string, labels map[string]string) sample {
	return sample{
		subject: subject, labels: labels, value: math.NaN(),
		lower: *cmp.Or(r.Below, new(math.Inf(-1))), upper: *cmp.Or(r.Above, new(math.Inf(1))),
	}
}

// samples reads a result, or says why it cannot be judged.
func (r *Rule) samples(result tabular.Result) ([]sample, error) {
	// A series that fires has its labels eight times in the rule's row, of which storing makes several copies.
	return r.samplesWithin(result, budget.Budget(bytesize.GiB, 128))
}

func (r *Rule) samplesWithin(result tabular.Result, room bytesize.Size) ([]sample, error) {
	valueAt, err := findValue(result.Columns)
	if err != nil {
		return nil, err
	}
	if result.Cut {
		return nil, fmt.Errorf("the result has more than %d rows, or is too large: group by less, keep only the worst with ORDER BY and LIMIT, or raise max_series", r.MaxSeries)
	}
	samples, seen := make([]sample, 0, len(result.Rows)), map[string]bool{}
	var used bytesize.Size
	for _, row := range result.Rows {
		s := r.blank(identify(result.Columns, row, valueAt))
		if used += bytesize.Size(len(encode(s.subject))); used > room {
			return nil, fmt.Errorf("the result's labels take over %d MiB, the most that the memory limit leaves them: select fewer or shorter ones, or raise that limit", room/bytesize.MiB)
		}
		if seen[s.subject] {
			return nil, fmt.Errorf("two rows are the same series (%s): group by the columns other than value", cmp.Or(s.subject, "no labels"))
		}
		seen[s.subject] = true
		if cell := row[valueAt]; !cell.Null {
			if s.value, err = number(cell.Text); err != nil {
				return nil, fmt.Errorf("the column value holds %q, which is not a number", shorten(cell.Text, 40))
			}
		}
		samples = append(samples, s)
	}
	return samples, nil
}

func findValue(columns []tabular.Column) (int, error) {
	if len(columns) > mostLabels+1 {
		return 0, fmt.Errorf("the result has %d columns: select value, and at most %d labels", len(columns), mostLabels)
	}
	places := map[string]int{}
	for i, column := range columns {
		name := strings.ToLower(column.Name)
		if _, isTaken := places[name]; isTaken {
			return 0, fmt.Errorf("the result has two columns named %q", column.Name)
		}
		places[name] = i
	}
	at, ok := places["value"]
	if !ok {
		return 0, errors.New("the result has no column named value: write AS value after the number to judge")
	}
	return at, nil
}

var plainWord = regexp.MustCompile(`^[\pL\pN_.:/@%+-]+$`)

// identify quotes what could pass for more labels, so that no two series have one subject.
func identify(columns []tabular.Column, row []tabular.Cell, valueAt int) (subject string, labels map[string]string) {
	var parts []string
	labels = map[string]string{}
	for i, cell := range row {
		if i == valueAt {
			continue
		}
		name, text := shorten(columns[i].Name, mostLabelBytes), shorten(cell.Text, mostLabelBytes)
		if labels[name] = text; !cell.Null && !plainWord.MatchString(text) {
			text = strconv.Quote(text)
		}
		parts = append(parts, name+"="+text)
	}
	return strings.Join(parts, ", "), labels
}

func number(text string) (float64, error) {
	switch text {
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	return strconv.ParseFloat(text, 64)
}

// shorten ends what it cuts with a hash of the whole, so that texts which differ still do.
func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	mark := fmt.Sprintf("...%016x", xxh3.HashString(text))
	return strings.ToValidUTF8(text[:most-len(mark)], "") + mark
}
