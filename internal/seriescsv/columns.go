package seriescsv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Names in a header, in lower case. Of several columns that would do, the first name here wins.
var (
	timeNames  = []string{"timestamp", "datetime", "date", "time", "ds", "ts"}
	valueNames = []string{"value", "y"}
	// indexNames are of columns that number the rows.
	indexNames = []string{"", "#", "id", "index", "row"}
)

// series gives rows that have only their texts, and the line of each.
func (t table) series(options Options) (rows []Row, lines []int32, err error) {
	timeAt, err := t.timeColumn(options.TimeColumn)
	if err != nil {
		return nil, nil, err
	}
	valueAt, err := t.valueColumn(options.ValueColumn, timeAt)
	if err != nil {
		return nil, nil, err
	}
	// The time of day may have a column of its own.
	clocks := t.columnsOf(isClock)
	joined := len(clocks) == 1 && !strings.Contains(t.sample[0].field(timeAt), ":") && !isNumber(t.sample[0].field(timeAt))

	rows, lines = make([]Row, len(t.rows)), make([]int32, len(t.rows))
	width := t.width()
	for i, p := range t.rows {
		r := p.record()
		if err := t.checkWidth(r, width, valueAt); err != nil {
			return nil, nil, err
		}
		rows[i], lines[i] = Row{TimeText: r.field(timeAt), ValueText: r.field(valueAt)}, int32(r.line)
		if joined {
			rows[i].TimeText = strings.TrimSpace(rows[i].TimeText + " " + r.field(clocks[0]))
		}
	}
	return rows, lines, nil
}

// checkWidth refuses a row in which a number's own comma may have split it in two.
func (t table) checkWidth(r record, width, valueAt int) error {
	if t.separator != ',' || len(r.fields) <= width || !isNumber(r.field(valueAt+1)) {
		return nil
	}
	return cell{r.line, strings.Join(r.fields, ",")}.errorf(
		"has %d fields where %d are expected: put quotes around a number that has a comma", len(r.fields), width)
}

func (t table) timeColumn(chosen string) (int, error) {
	const flag = "--time-column"
	if chosen != "" {
		return t.find(flag, chosen)
	}
	candidates := t.columnsOf(isTime)
	if i, ok := t.named(timeNames, candidates); ok {
		return i, nil
	}
	// A large value can pass for an epoch time, so dates come first.
	if dates := t.columnsOf(func(s string) bool { return isTime(s) && !isNumber(s) }); len(dates) > 0 {
		candidates = dates
	}
	if len(candidates) == 0 {
		if i, ok := t.named(timeNames, t.allColumns()); ok {
			return i, nil
		}
	}
	return t.only(candidates, "time", flag)
}

func (t table) valueColumn(chosen string, timeAt int) (int, error) {
	const flag = "--value-column"
	if chosen != "" {
		i, err := t.find(flag, chosen)
		if err == nil && i == timeAt {
			err = fmt.Errorf("%s %q is the column of times", flag, chosen)
		}
		return i, err
	}
	isTimes := func(i int) bool { return i == timeAt }
	if i, ok := t.named(valueNames, slices.DeleteFunc(t.allColumns(), isTimes)); ok {
		return i, nil
	}
	candidates := slices.DeleteFunc(t.columnsOf(isNumber), isTimes)
	if len(candidates) > 1 && len(t.header.fields) > 0 {
		if i, ok := t.named(indexNames, candidates[:1]); ok && i == 0 {
			candidates = candidates[1:]
		}
	}
	return t.only(candidates, "value", flag)
}

// width is the header's, or without one that of the widest of the first rows.
func (t table) width() int {
	width := len(t.header.fields)
	if width == 0 {
		for _, r := range t.sample {
			width = max(width, len(r.fields))
		}
	}
	return width
}

func (t table) allColumns() []int {
	all := make([]int, t.width())
	for i := range all {
		all[i] = i
	}
	return all
}

// columnsOf gives the columns in which most of the first rows' fields, gaps aside, are of a kind.
func (t table) columnsOf(kind func(string) bool) []int {
	votes := make([]int, t.width())
	for _, r := range t.sample {
		for i, field := range r.fields[:min(len(r.fields), len(votes))] {
			if kind(field) {
				votes[i] += 2 // so that a column split evenly is in, and its bad rows get named
			} else if !isGap(field) {
				votes[i]--
			}
		}
	}
	return slices.DeleteFunc(t.allColumns(), func(i int) bool { return votes[i] <= 0 })
}

// named gives the first of the names that exactly one of the columns has.
func (t table) named(names []string, columns []int) (int, bool) {
	for _, name := range names {
		found := slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return !strings.EqualFold(t.header.field(i), name) })
		if len(found) == 1 {
			return found[0], true
		}
	}
	return 0, false
}

// find gives the column that a flag names.
func (t table) find(flag, chosen string) (int, error) {
	if i, ok := t.named([]string{strings.TrimSpace(chosen)}, t.allColumns()); ok {
		return i, nil
	}
	if position, err := strconv.Atoi(chosen); err == nil && position >= 1 && position <= t.width() {
		return position - 1, nil
	}
	return 0, fmt.Errorf("%s %q does not name one column: give %s", flag, chosen, t.describe(t.allColumns()))
}

func (t table) only(candidates []int, role, flag string) (int, error) {
	switch len(candidates) {
	case 1:
		return candidates[0], nil
	case 0:
		return 0, fmt.Errorf("line %d: no column looks like the %s: give %s with %s", t.rows[0].line, role, flag, t.describe(t.allColumns()))
	}
	return 0, fmt.Errorf("line %d: several columns could be the %s: give %s with %s", t.rows[0].line, role, flag, t.describe(candidates))
}

// describe lists columns by position, with the name or else the first field of each.
func (t table) describe(columns []int) string {
	const most = 12
	var list []string
	for _, i := range columns[:min(len(columns), most)] {
		label := t.header.field(i)
		if label == "" {
			label = t.sample[0].field(i)
		}
		list = append(list, fmt.Sprintf("%d (%.40q)", i+1, label))
	}
	if len(columns) > most {
		list = append(list, "a later one")
	}
	return strings.Join(list, " or ")
}
