package when

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	dayNames   = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	upToSunday = regexp.MustCompile(`^([0-6]|` + strings.Join(dayNames, "|") + `)-(?:7|sun)(?:/([1-7]))?$`)
)

// CronWeekdays respells a cron line's last field for robfig/cron. In crontab and Airflow, Sunday may also
// end a week, as 7 or by name.
func CronWeekdays(field string) string {
	items := strings.Split(field, ",")
	for i, item := range items {
		if item == "7" {
			items[i] = "0"
		} else if span := upToSunday.FindStringSubmatch(strings.ToLower(item)); span != nil {
			first := slices.Index(dayNames, span[1])
			if first < 0 {
				first = int(span[1][0] - '0')
			}
			if first == 0 && !strings.Contains(item, "-7") {
				continue // from Sunday to Sunday is one day
			}
			var days []string
			for day, step := first, int(cmp.Or(span[2], "1")[0]-'0'); day <= 7; day += step {
				days = append(days, strconv.Itoa(day%7))
			}
			items[i] = strings.Join(days, ",")
		}
	}
	return strings.Join(items, ",")
}
