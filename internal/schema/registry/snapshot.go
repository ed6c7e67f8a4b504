package registry

import (
	"maps"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/schema"
)

// Snapshot is the registry at one moment. Nothing in it changes.
type Snapshot struct {
	// ID is "" until the database has been reached.
	ID       string
	Datasets map[schema.Key]*schema.Dataset
	// Columns are those of each table, in the order that they were added.
	Columns map[string][]schema.Column

	epoch  string
	serial int64
	names  schema.Names
	weight int64 // of all the datasets' fields
}

func emptySnapshot() *Snapshot {
	return &Snapshot{Datasets: map[schema.Key]*schema.Dataset{}, Columns: map[string][]schema.Column{}, names: schema.NewNames()}
}

// Contents is some of a registry's rows.
type Contents struct {
	Columns  map[string][]schema.Column // by table
	Versions []schema.Version
}

func (s *Snapshot) with(more Contents) (*Snapshot, error) {
	next := *s
	next.Datasets, next.Columns, next.names = maps.Clone(s.Datasets), maps.Clone(s.Columns), s.names.Clone()
	for table, columns := range more.Columns {
		for _, c := range columns {
			if err := next.names.Keep(c); err != nil {
				return nil, err
			}
		}
		next.Columns[table] = slices.Concat(s.Columns[table], columns)
	}
	versions := map[schema.Key][]schema.Version{}
	for _, v := range more.Versions {
		versions[v.Key] = append(versions[v.Key], v)
		for _, c := range v.Added {
			next.weight += c.Weight()
		}
	}
	for key, added := range versions {
		next.Datasets[key] = s.Datasets[key].With(added...)
	}
	return &next, nil
}

// Limits keep one source from using up what all share.
type Limits struct {
	Datasets int
	Fields   int // of a dataset
	Columns  int // of a table
}

// Every replica keeps all fields in memory. Once they weigh shared, a dataset may still have share for
// each of the fields that its limit allows, so that a few with long paths cannot stop the others.
const shared, share = 128 << 20, 320

func (l Limits) haveRoom(all, dataset int64) bool {
	return all < shared || dataset/share < int64(l.Fields)
}

// HasRoom reports whether the weight of a dataset, which may be nil, lets it learn another field.
func (s *Snapshot) HasRoom(d *schema.Dataset, limits Limits) bool {
	return limits.haveRoom(s.weight, d.Weight())
}

// Request asks for fields to be in a dataset.
type Request struct {
	Key schema.Key
	// Listed datasets are named in a config, and may come after the limit.
	Listed bool
	// Declared fields are an operator's choice, and no limit holds them back.
	Declared, Learned []schema.Field
}

// plan gives the rows that grant requests, as far as the limits allow.
func (s *Snapshot) plan(requests []Request, limits Limits, now time.Time) Contents {
	p := planner{Snapshot: s, names: s.names.Clone(), limits: limits, held: map[string]map[schema.Field]bool{}}
	p.planned.Columns = map[string][]schema.Column{}
	datasets, weight := len(s.Datasets), s.weight
	for _, r := range requests {
		known := s.Datasets[r.Key]
		if known == nil && datasets >= limits.Datasets && r.Key.Name != OtherDatasets && !r.Listed {
			continue
		}
		v, own := schema.Version{Key: r.Key, Number: known.Latest() + 1, At: now}, known.Weight()
		for i, f := range slices.Concat(r.Declared, r.Learned) {
			if declared := i < len(r.Declared); !known.Has(f) && (declared || known.Size()+len(v.Added) < limits.Fields && limits.haveRoom(weight, own)) {
				weight, own = weight+f.Weight(), own+f.Weight()
				v.Added = append(v.Added, p.column(r.Key.Table, f, declared, known.Size()+len(v.Added)))
			}
		}
		if len(v.Added) > 0 {
			if p.planned.Versions = append(p.planned.Versions, v); known == nil {
				datasets++
			}
		}
	}
	return p.planned
}

// OtherDatasets is the one dataset of all that came after the limit.
const OtherDatasets = "(other)"

type planner struct {
	*Snapshot
	names   schema.Names
	limits  Limits
	held    map[string]map[schema.Field]bool // the fields that have a column, by table
	planned Contents
}

// column gives a new one only to a dataset with fewer fields than the table has columns left. The
// last columns thus go to small datasets, and a few with ids for keys cannot take them all.
func (p *planner) column(table string, f schema.Field, declared bool, fields int) schema.Column {
	if p.held[table] == nil {
		p.held[table] = map[schema.Field]bool{}
		for _, c := range p.Columns[table] {
			p.held[table][c.Field] = true
		}
	}
	held := p.held[table]
	if !held[f] && (f.Type == schema.Other || fields >= p.limits.Columns-len(held) && !declared) {
		return schema.Column{Field: f}
	}
	c := p.names.Give(f)
	if !held[f] {
		held[f], p.planned.Columns[table] = true, append(p.planned.Columns[table], c)
	}
	return c
}
