package checksumprocessor

import (
	"sync"

	"github.com/fresnel/fresnel/internal/seal"
)

const (
	pageIDs = 1024
	// generationPages makes two generations take about 12 MiB.
	generationPages = 1 << 15
)

// A page has a bit for each of some consecutive ids.
type page [pageIDs / 64]uint64

// recentIDs remembers ids in bounded memory. It may forget one, but never imagines one.
type recentIDs struct {
	mu         sync.Mutex
	young, old map[seal.ID]*page // by stream and page number
}

// add counts the ids that it had already.
func (r *recentIDs) add(ids []seal.ID) (duplicates int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var key seal.ID
	var p *page
	for _, id := range ids {
		if k := (seal.ID{Stream: id.Stream, Sequence: id.Sequence / pageIDs}); p == nil || k != key {
			key, p = k, r.page(k)
		}
		word, bit := &p[id.Sequence%pageIDs/64], uint64(1)<<(id.Sequence%64)
		if *word&bit != 0 {
			duplicates++
		}
		*word |= bit
	}
	return duplicates
}

func (r *recentIDs) page(key seal.ID) *page {
	p := r.young[key]
	if p != nil {
		return p
	}
	if p = r.old[key]; p == nil {
		p = new(page)
	}
	if r.young == nil || len(r.young) >= generationPages {
		r.young, r.old = map[seal.ID]*page{}, r.young
	}
	r.young[key] = p
	return p
}
