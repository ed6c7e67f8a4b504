package directory

import (
	"fmt"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/memory"
)

// room is the memory that one reading may take. A cycle holds the stored directory, the reading and their union,
// and stores that as one document, so it needs several times as much.
type room struct{ all, used bytesize.Size }

func newRoom() *room { return &room{all: memory.Budget(4*bytesize.GiB, 8)} }

// take counts a text that is kept, with its place in a map and its share of the document.
func (r *room) take(text string) error {
	if r.used += bytesize.Size(48 + 2*len(text)); r.used > r.all {
		return fmt.Errorf("its names take over %d MiB, the most that the memory limit leaves them: list fewer people, or raise that limit", r.all/bytesize.MiB)
	}
	return nil
}
