package seriescsv

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Decimal is the mark before a number's fraction. The other mark may group thousands.
type Decimal string

// The decimal marks.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// Validate refuses an unknown mark.
func (d Decimal) Validate() error {
	if d != "" && d != Point && d != Comma {
		return fmt.Errorf("%q is not a decimal mark: give point or comma", string(d))
	}
	return nil
}

var (
	gaps = []string{
		"", "-", "--", "–", "—", "nan", "-nan", "na", "n/a", "#n/a", "#div/0!", "null", "none", "nil", `\n`,
		"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity",
	}
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	// unsigned has a decimal point, and groups of three digits or, as in India, of two before the last.
	unsigned = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][-+]?\d+)?$`)

	typography = strings.NewReplacer("−", "-", "’", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ")
	swapMarks  = strings.NewReplacer(",", ".", ".", ",")

	errNotNumber = errors.New("is not a number: correct it, or leave it empty for a gap")
)

func isGap(text string) bool { return slices.Contains(gaps, strings.ToLower(text)) }

// mayBeData is a cheap test that every time and number passes, even the largest float in full.
func mayBeData(text string) bool {
	return len(text) <= 1000 && strings.ContainsFunc(text, unicode.IsDigit)
}

func isNumber(text string) bool {
	if !mayBeData(text) {
		return false
	}
	_, byPoint := Point.parse(text)
	_, byComma := Comma.parse(text)
	return byPoint == nil || byComma == nil
}

func readValues(c column, mark Decimal, separator rune) ([]float64, error) {
	conventions := []convention[float64]{Point.read, Comma.read}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) }
	switch {
	case mark != "":
		conventions = []convention[float64]{mark.read}
	case impliesPoint(c, separator):
		if values, err := settle(c, conventions[:1], same, ""); err == nil {
			return values, nil
		}
	}
	return settle(c, conventions, same, "give --decimal point or --decimal comma")
}

// impliesPoint reports whether a file's form speaks for a decimal point: commas separate its
// fields, or tabs do and every value has a point.
func impliesPoint(c column, separator rune) bool {
	if separator == ',' || separator == ';' {
		return separator == ','
	}
	for i := range c.lines {
		if text := c.text(i); !strings.Contains(text, ".") && !isGap(text) {
			return false
		}
	}
	return true
}

// read gives NaN for a gap.
func (d Decimal) read(text string) (float64, error) {
	if isGap(text) {
		return math.NaN(), nil
	}
	v, err := d.parse(text)
	if err != nil && isNumber(text) {
		err = fmt.Errorf("is not a number with a decimal %s: spell all values one way, and check --decimal", string(d))
	}
	return v, err
}

// parse takes a sign before or after, accountants' brackets, a currency symbol and a percent sign.
func (d Decimal) parse(text string) (float64, error) {
	trim := func(s string) string {
		return strings.TrimFunc(s, func(r rune) bool { return r == ' ' || unicode.Is(unicode.Sc, r) })
	}
	text = trim(strings.TrimPrefix(typography.Replace(width.Fold.String(text)), "'"))
	sign := "-"
	switch {
	case strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")"):
		text = text[1 : len(text)-1]
	case strings.HasPrefix(text, "-"):
		text = text[1:]
	case strings.HasSuffix(text, "-"):
		text = text[:len(text)-1]
	default:
		sign, text = "", strings.TrimPrefix(text, "+")
	}
	text, percent := strings.CutSuffix(text, "%")
	if text = trim(text); d == Comma {
		text = swapMarks.Replace(text)
	}
	if !unsigned.MatchString(text) {
		return 0, errNotNumber
	}
	digits := strings.Map(func(r rune) rune {
		if r == ',' || r == ' ' || r == '\'' {
			return -1
		}
		return r
	}, text)
	if percent {
		digits += "e-2"
	}
	v, err := strconv.ParseFloat(sign+digits, 64)
	if err != nil {
		return 0, errNotNumber
	}
	return v, nil
}

// spell keeps a value's own text where any program would read the same number from it.
func spell(value float64, text string) string {
	if math.IsNaN(value) {
		return ""
	}
	if v, err := strconv.ParseFloat(text, 64); err == nil && v == value && plainNumber.MatchString(text) {
		return text
	}
	return Format(value)
}

// Format spells a finite number exactly, with an exponent only if it is very large or small.
func Format(value float64) string {
	if size := math.Abs(value); size >= 1e21 || size < 1e-6 && size != 0 {
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
