package w3c

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/zeebo/xxh3"

	"github.com/fresnel/fresnel/internal/lake/store"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
)

const keyPrefix = "log:"

// log is a cursor. It belongs to a text, not to a name, since files are renamed, packed and replaced.
type log struct {
	key string

	// Head is a hash of the lines up to the first entry. It is 0 in a cursor that only notes that a file was seen.
	Head   uint64  `json:"head,omitempty"`
	Files  []stamp `json:"files"`
	Last   place   `json:"last,omitzero"`
	Header header  `json:"header,omitzero"`
	// Reread is the offset before which lines may have been imported from an earlier version of the file.
	Reread int64 `json:"reread,omitempty"`
	// Trouble says why the file is no log.
	Trouble string    `json:"trouble,omitempty"`
	Gone    time.Time `json:"gone,omitzero"`
}

// place is the last line that was dealt with. Finding it there again shows that the file is the same.
type place struct {
	Offset int64  `json:"offset"` // of its start, in the unpacked text
	Number int64  `json:"number"`
	Length int    `json:"length"`
	Sum    uint64 `json:"sum"`
	IsOpen bool   `json:"open,omitempty"` // it had no line end, and so may yet grow
}

// stamp is how a file was listed when it was last read.
type stamp struct {
	Name     []byte `json:"name"` // not always UTF-8
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // Unix nanoseconds
	// IsUnread means that it may have more, even if it is listed the same.
	IsUnread bool `json:"unread,omitempty"`
	// Waiting is since when it has been the same, if it is to be read again once it has settled.
	Waiting time.Time `json:"waiting,omitzero"`
}

func stampOf(file store.Entry) stamp {
	return stamp{Name: []byte(file.Name), Size: file.Size, Modified: file.Modified.UnixNano()}
}

func (s stamp) matches(file store.Entry) bool {
	return s.Size == file.Size && s.Modified == file.Modified.UnixNano() && string(s.Name) == file.Name
}

// index finds the logs that a file may belong to.
type index struct {
	listed map[string]store.Entry
	logs   map[string]*log
	byName map[string][]*log
	// loose are those with a file that has changed or gone, by head.
	loose map[uint64][]*log
}

func load(ctx context.Context, run *task.Run, files []store.Entry) (*index, error) {
	logs := make(map[string]*log, len(files))
	err := task.EachCursor(ctx, run, keyPrefix, func(key string, l *log) {
		logs[key], l.Header.Fields = l, unique.Make(l.Header.Fields).Value() // most logs have the same
	})
	if err != nil {
		return nil, err
	}
	x := &index{listed: make(map[string]store.Entry, len(files)), logs: logs, byName: make(map[string][]*log, len(logs)), loose: map[uint64][]*log{}}
	for _, file := range files {
		x.listed[file.Name] = file
	}
	for _, key := range slices.Sorted(maps.Keys(logs)) {
		l := logs[key]
		l.key = key
		for _, s := range l.Files {
			x.byName[string(s.Name)] = append(x.byName[string(s.Name)], l)
		}
		if slices.ContainsFunc(l.Files, func(s stamp) bool { return !s.matches(x.listed[string(s.Name)]) }) {
			x.loose[l.Head] = append(x.loose[l.Head], l)
		}
	}
	return x, nil
}

// holder gives the log that has read a file as it is now, if one has. A mere note comes second.
func (x *index) holder(file store.Entry) (holder *log, seen *stamp) {
	for _, l := range x.byName[file.Name] {
		for i := range l.Files {
			if l.Files[i].matches(file) && (holder == nil || holder.Head == 0) {
				holder, seen = l, &l.Files[i]
			}
		}
	}
	return holder, seen
}

func (x *index) isPresent(l *log) bool {
	return slices.ContainsFunc(l.Files, func(s stamp) bool {
		file, isListed := x.listed[string(s.Name)]
		holder, _ := x.holder(file)
		return isListed && (holder == nil || holder == l)
	})
}

// newLog has the same key at each attempt, since the key is part of each record's UID.
func (x *index) newLog(name string, head uint64) *log {
	for salt := head; ; salt++ {
		key := fmt.Sprintf("%s%016x", keyPrefix, xxh3.HashStringSeed(name, salt))
		if x.logs[key] == nil {
			return &log{key: key, Head: head}
		}
	}
}

// note gives the cursor for a file that has nothing to import.
func (x *index) note(name string) *log {
	for _, l := range x.byName[name] {
		if l.Head == 0 {
			return l
		}
	}
	return x.newLog(name, 0)
}

// save commits a log with a new stamp, and without those of files that have gone.
func (r *round) save(ctx context.Context, l *log, seen stamp, batch *task.Batch) error {
	name := string(seen.Name)
	l.Files = append(slices.DeleteFunc(l.Files, func(s stamp) bool {
		_, isListed := r.listed[string(s.Name)]
		return string(s.Name) == name || !isListed && !r.IsPartial
	}), seen)
	if !slices.Contains(r.byName[name], l) {
		r.byName[name] = append(r.byName[name], l)
	}
	r.logs[l.key], l.Gone, r.progressed = l, time.Time{}, true
	return task.Commit(ctx, r.run, l.key, l, batch)
}

func (l *log) has(name string) bool {
	return slices.ContainsFunc(l.Files, func(s stamp) bool { return string(s.Name) == name })
}

func (l *log) drop(name string) {
	l.Files = slices.DeleteFunc(l.Files, func(s stamp) bool { return string(s.Name) == name })
}
