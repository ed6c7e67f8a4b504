package seriescsv

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Epoch is the unit of times that are numbers. If it is empty, their size decides among the
// units since 1970.
type Epoch string

// The units.
const (
	Seconds      Epoch = "s"
	Milliseconds Epoch = "ms"
	Microseconds Epoch = "us"
	Nanoseconds  Epoch = "ns"
	Excel        Epoch = "excel" // days since 30 December 1899, as spreadsheets count them
)

var perSecond = map[Epoch]float64{Seconds: 1, Milliseconds: 1e3, Microseconds: 1e6, Nanoseconds: 1e9}

// Validate refuses an unknown unit.
func (e Epoch) Validate() error {
	if e != "" && e != Excel && perSecond[e] == 0 {
		return fmt.Errorf("%q is not a unit of time: give s, ms, us, ns or excel", string(e))
	}
	return nil
}

func (e Epoch) parse(text string) (time.Time, bool) {
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return time.Time{}, false
	}
	seconds := math.NaN()
	switch e {
	case "":
		if t, err := time.Parse("20060102150405", text); err == nil {
			return t, true
		}
		// From 1973 to 2128, the units' ranges do not meet.
		for _, per := range perSecond {
			if s := number / per; s >= 1e8 && s < 5e9 {
				seconds = s
			}
		}
	case Excel:
		const daysTo1970 = 25569
		seconds = math.Round((number - daysTo1970) * 24 * 60 * 60)
	default:
		seconds = number / perSecond[e]
	}
	const year10000 = 253402300800
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), math.Abs(seconds) < year10000
}
