package when

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSundayMayEndACronWeek(t *testing.T) {
	for field, want := range map[string]string{
		"7": "0", "7,2": "0,2", "2,7": "2,0", "5-7,1": "5,6,0,1", "SAT-SUN": "6,0", "fri-7": "5,6,0",
		"1-7/2": "1,3,5,0", "2-7/2": "2,4,6", "0-7": "0,1,2,3,4,5,6,0", "SUN-SUN": "SUN-SUN", "0-sun": "0-sun",
		"*": "*", "*/7": "*/7", "MON-fri": "MON-fri", "sun-tue": "sun-tue", "17": "17", "1-7/0": "1-7/0", "": "",
	} {
		assert.Equal(t, want, CronWeekdays(field), field)
	}
}
