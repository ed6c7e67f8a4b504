package seriescsv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DateOrder is the order of day, month and year in a date such as 01/02/2024.
type DateOrder string

// The orders.
const (
	DMY DateOrder = "dmy"
	MDY DateOrder = "mdy"
	YMD DateOrder = "ymd"
)

// Validate refuses an unknown order.
func (o DateOrder) Validate() error {
	if o != "" && numericLayouts[o] == nil {
		return fmt.Errorf("%q is not an order: give dmy, mdy or ymd", string(o))
	}
	return nil
}

// Layouts are for dates in upper case whose parts are separated by single spaces.
var (
	clearLayouts = []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
		"2006 Jan 2", "2 Jan 06", "Jan 2 06", "02Jan2006", "Jan 2006", "January 2006",
	}
	numericLayouts = map[DateOrder][]string{DMY: {"2 1 2006", "2 1 06"}, MDY: {"1 2 2006", "1 2 06"}, YMD: {"06 1 2"}}
	clockLayouts   = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "3PM", "150405"}
	zoneLayouts    = []string{"Z07:00", "Z0700", "Z07"}
)

const clockPattern = `(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?|\d\d? ?[AP]M|\d{6})`

var (
	clockOnly = regexp.MustCompile(`^(?i)\d\d?:\d\d[\d:.]*( ?[AP]M)?$`)
	// dateClockZone splits a timestamp in upper case. Go's own spelling names the zone after its offset.
	dateClockZone = regexp.MustCompile(`^(.+?)(?:,? AT |,? |[T_:])` + clockPattern + ` ?(?:Z|UTC|GMT)?(?:([-+]\d\d(?::?\d\d)?)(?: [A-Z]{3,5})?)?$`)
	weekday       = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[.,]? `)
	ordinal       = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
	monthOnly     = regexp.MustCompile(`^\d{4}[-/]\d\d$`)
	dotted        = regexp.MustCompile(`^\d\d?\. ?\d\d?\.`)
	dashed        = regexp.MustCompile(`^\d\d-\d\d-\d\d\b`)
	namedZone     = regexp.MustCompile(`:\d\d ?([AP]M )?[A-Z]{2,3}T$`)

	errNotTime = errors.New("is not a time: write it as in 2026-03-14 09:30:00, or delete the row")
)

func isClock(text string) bool { return clockOnly.MatchString(text) }

func isTime(text string) bool {
	if !mayBeData(text) {
		return false
	}
	return namedZone.MatchString(text) || slices.ContainsFunc([]DateOrder{DMY, MDY, YMD}, func(order DateOrder) bool {
		_, err := spelling{order: order}.parse(text)
		return err == nil
	})
}

func readTimes(c column, options Options) ([]time.Time, error) {
	orders := []DateOrder{DMY, MDY}
	switch first := c.text(0); {
	case options.DateOrder != "":
		orders = []DateOrder{options.DateOrder}
	case dotted.MatchString(first):
		// Wherever dates are written with points, the day comes first.
		orders = orders[:1]
	case dashed.MatchString(first):
		orders = append(orders, YMD)
	}
	var conventions []convention[time.Time]
	var flags []string
	for _, order := range orders {
		conventions = append(conventions, spelling{order, options.Epoch, zones{}}.read)
		flags = append(flags, "--date-order "+string(order))
	}
	return settle(c, conventions, time.Time.Equal, "give "+strings.Join(flags, " or "))
}

// spelling is one way to read times.
type spelling struct {
	order DateOrder
	epoch Epoch
	zones zones // may be nil
}

// zones are by offset, so that a million rows do not each have their own.
type zones map[int]*time.Location

func (z zones) at(offset int) *time.Location {
	zone := z[offset]
	if zone == nil {
		if zone = time.FixedZone("", offset); z != nil {
			z[offset] = zone
		}
	}
	return zone
}

// read is parse with errors that say what to do.
func (s spelling) read(text string) (time.Time, error) {
	t, err := s.parse(text)
	switch {
	case err == nil:
		return t, nil
	case namedZone.MatchString(text):
		return t, errors.New("is ambiguous, as zone abbreviations name several zones: write an offset, as in +05:30, or no zone")
	case s.epoch == "" && isNumber(text):
		return t, errors.New("is a number, but not clearly a time: give --epoch with s, ms, us, ns or excel")
	case isTime(text):
		return t, fmt.Errorf("is not a date in the order %s: spell all dates one way, and check --date-order", string(s.order))
	}
	return t, err
}

// parse keeps a time's offset, so that cycles follow its wall clock. One with no offset is in UTC.
func (s spelling) parse(text string) (time.Time, error) {
	if t, ok := s.epoch.parse(text); ok {
		return t, nil
	}
	if t, err := time.Parse(time.DateTime, text); err == nil {
		return t, nil
	}
	date := strings.ToUpper(strings.Join(strings.Fields(strings.TrimPrefix(text, "'")), " "))
	clock, zone := "00:00", "Z"
	if m := dateClockZone.FindStringSubmatch(date); m != nil {
		date, clock = m[1], strings.ReplaceAll(m[2], " ", "")
		if m[3] != "" {
			zone = m[3]
		}
	}
	if monthOnly.MatchString(date) {
		date += "-01"
	}
	date = ordinal.ReplaceAllString(weekday.ReplaceAllString(date, ""), "$1")
	date = strings.Join(strings.FieldsFunc(date, func(r rune) bool { return strings.ContainsRune(" -/.,年月日", r) }), " ")

	d, dateOK := parseAny(strings.Replace(date, "SEPT ", "SEP ", 1), slices.Concat(numericLayouts[s.order], clearLayouts))
	c, clockOK := parseAny(clock, clockLayouts)
	z, zoneOK := parseAny(zone, zoneLayouts)
	if !dateOK || !clockOK || !zoneOK {
		return time.Time{}, errNotTime
	}
	_, offset := z.Zone()
	return time.Date(d.Year(), d.Month(), d.Day(), c.Hour(), c.Minute(), c.Second(), c.Nanosecond(), s.zones.at(offset)), nil
}

func parseAny(text string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
