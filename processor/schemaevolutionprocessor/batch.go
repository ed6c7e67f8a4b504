package schemaevolutionprocessor

import (
	"cmp"
	"context"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/schema/registry"
)

// batch is one call. It gathers all that is new, so that the database is asked at most once.
type batch struct {
	*evolution
	table    string
	snapshot *registry.Snapshot
	learning bool // false while the database is down

	resource pcommon.Map
	service  field.Service // as far as the resource says

	// The dataset of the record before, which is nearly always that of the next.
	source          string // as the record spelled it
	dataset         dataset
	resourceChecked bool

	wishes     map[string]*wish // by dataset
	visited    []visited
	violations int64
	keys       []string // the path being walked
}

type dataset struct {
	name     string
	known    *schema.Dataset
	contract *contract
}

type visited struct {
	attributes pcommon.Map
	dataset    string
}

func (e *evolution) begin(table string) *batch {
	b := e.batches.Get().(*batch)
	b.table, b.snapshot, b.learning = table, e.registry.Snapshot(), !e.registry.Down()
	return b
}

func (b *batch) enter(resource pcommon.Resource) {
	b.resource, b.resourceChecked = resource.Attributes(), false
	b.service = field.Service{}.With(b.resource)
}

func (b *batch) findDataset(attributes pcommon.Map) {
	var source string
	if b.cfg.DatasetKey == "" {
		source = b.service.With(attributes).Name
	} else if value, ok := b.datasetKey.Find(attributes, b.resource); ok {
		source = value.AsString()
	}
	if source == b.source && b.dataset.contract != nil {
		return
	}
	name := schema.DatasetName(source)
	own, known := b.contracts[name], b.snapshot.Datasets[schema.Key{Table: b.table, Name: name}]
	if known == nil && own == nil && len(b.snapshot.Datasets) >= b.cfg.MaxDatasets {
		name = registry.OtherDatasets
		known = b.snapshot.Datasets[schema.Key{Table: b.table, Name: name}]
	}
	b.source, b.dataset, b.resourceChecked = source, dataset{name, known, cmp.Or(own, b.standard)}, false
}

// visit changes nothing of a record but Fresnel's own attributes, so every seal still holds.
func (b *batch) visit(attributes pcommon.Map, body pcommon.Value) {
	b.findDataset(attributes)
	// What an earlier hop or a sender set is not ours to vouch for.
	attributes.Remove(event.SchemaValues)
	attributes.Remove(event.SchemaViolation)
	if b.dataset.contract.parseBody {
		deriveFromBody(body, attributes)
	}
	broken := b.checkDeclared(attributes)
	if !b.resourceChecked {
		b.walkRoot(schema.InResource, b.resource)
		b.resourceChecked = true
	}
	unknown := b.walkRoot(schema.InAttributes, attributes)
	if broken = broken.or(unknown); broken.reason != "" {
		attributes.PutStr(event.SchemaViolation, broken.reason)
		b.violations++
		b.outbox.noteViolation(schema.Key{Table: b.table, Name: b.dataset.name}, broken, attributes, b.resource)
	}
	b.visited = append(b.visited, visited{attributes, b.dataset.name})
}

func (b *batch) finish(ctx context.Context) {
	if len(b.wishes) > 0 {
		b.extend(ctx)
	}
	version := 0
	for i, v := range b.visited {
		if i == 0 || v.dataset != b.visited[i-1].dataset {
			version = b.snapshot.Datasets[schema.Key{Table: b.table, Name: v.dataset}].Latest()
		}
		if version > 0 {
			v.attributes.PutInt(event.SchemaVersion, int64(version))
		} else {
			v.attributes.Remove(event.SchemaVersion)
		}
	}
	if b.violations > 0 {
		b.telemetry.SchemaViolations.Add(ctx, b.violations, b.labels)
	}
	// The records are not ours to keep.
	clear(b.visited)
	clear(b.keys[:cap(b.keys)])
	*b = batch{evolution: b.evolution, visited: b.visited[:0], keys: b.keys[:0]}
	b.batches.Put(b)
}

func (b *batch) limits() registry.Limits {
	return registry.Limits{Datasets: b.cfg.MaxDatasets, Fields: b.cfg.MaxFields, Columns: b.cfg.MaxColumns}
}

func (b *batch) extend(ctx context.Context) {
	var requests []registry.Request
	for name, w := range b.wishes {
		requests = append(requests, registry.Request{
			Key: schema.Key{Table: b.table, Name: strings.Clone(name)}, Declared: w.declared, Learned: w.learned,
			Listed: b.contracts[name] != nil,
		})
	}
	limits := b.limits()
	made, _ := b.registry.Extend(ctx, requests, limits) // it logs an outage, and the records go on as they are
	b.snapshot = b.registry.Snapshot()
	for _, v := range made {
		b.outbox.noteVersion(v, b.snapshot, limits)
	}
	b.telemetry.SchemaVersions.Add(ctx, int64(len(made)), b.labels)
}
