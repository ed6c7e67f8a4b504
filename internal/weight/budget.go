package weight

import (
	"fmt"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/memory"
)

// Budget is the default for all that one component has decoded at once. A pipeline adds about twice as much.
func Budget() bytesize.Size { return memory.Budget(bytesize.GiB, 4) }

// Check refuses a request that would not fit even alone. setting names the budget.
func Check(weight int64, budget bytesize.Size, setting string) error {
	if weight <= int64(budget) {
		return nil
	}
	return fmt.Errorf("decoding it would take about %d MiB, and %s is %s; send fewer records and values at a time",
		(weight-1)/int64(bytesize.MiB)+1, setting, budget)
}
