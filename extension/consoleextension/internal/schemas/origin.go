package schemas

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fresnel/fresnel/extension/consoleextension/internal/web"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/query"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/schema/registry"
	"github.com/fresnel/fresnel/internal/state"
)

// mostAnnounced bounds what is read from the lake, where any sender can put such events.
const mostAnnounced = 10_000

// origin is the registry or, failing that, the lake's record of its changes.
type origin struct {
	db *state.Database
	// Lack says why it is not the registry.
	Lack   string
	IsDown bool
	// IsCut says that the lake had more than was read.
	IsCut bool
}

func findOrigin(r *web.Request) origin {
	db, err := r.Site.State()
	if errors.Is(err, web.ErrNoState) {
		return origin{Lack: err.Error()}
	}
	switch has, err := db.HasTable(r.Context(), "schema_versions"); {
	case err != nil:
		return origin{Lack: err.Error(), IsDown: true}
	case !has:
		return origin{Lack: "the state database has no schema registry"}
	default:
		return origin{db: db}
	}
}

// heads gives each dataset's last change, without its fields.
func (o *origin) heads(r *web.Request) ([]schema.Version, error) {
	if o.db != nil {
		return registry.Heads(r.Context(), o.db)
	}
	return o.announced(r, `SELECT tab, dataset, max(version) AS version, max("time") AS "time", '[]' AS added FROM changes GROUP BY ALL ORDER BY "time" DESC`)
}

// datasets leaves out those that it does not know.
func (o *origin) datasets(r *web.Request, keys []schema.Key) (all []dataset, _ error) {
	versions, err := o.versions(r, keys)
	histories := map[schema.Key][]schema.Version{}
	for _, v := range versions {
		if len(v.Added) > 0 {
			histories[v.Key] = append(histories[v.Key], v)
		}
	}
	for _, key := range keys {
		if history := histories[key]; history != nil {
			all = append(all, newDataset(history))
		}
	}
	return all, err
}

func (o *origin) versions(r *web.Request, keys []schema.Key) (versions []schema.Version, _ error) {
	if o.db != nil || len(keys) == 0 {
		for _, key := range keys {
			history, err := registry.History(r.Context(), o.db, key)
			if err != nil {
				return nil, err
			}
			versions = append(versions, history...)
		}
		return versions, nil
	}
	conditions := make([]string, len(keys))
	for i, key := range keys {
		conditions[i] = fmt.Sprintf("(tab = %s AND dataset = %s)", query.Literal(key.Table), query.Literal(key.Name))
	}
	// Of a version that is told twice the first holds, as in a rebuild.
	return o.announced(r, `SELECT tab, dataset, version, min("time") AS "time", arg_min(added, "time") AS added FROM changes WHERE `+
		strings.Join(conditions, " OR ")+` GROUP BY ALL ORDER BY version`)
}

// announced runs a statement over the whole lake's changes. It parses each once: every attr() would take memory to do so again.
func (o *origin) announced(r *web.Request, statement string) (versions []schema.Version, _ error) {
	result, err := r.Site.Lake.Rows(r.Context(), fmt.Sprintf(`
		WITH parsed AS MATERIALIZED (SELECT "time", json_extract_string(attributes, ['/table', '/dataset', '/version', '/added']) AS parts FROM events WHERE name = %s),
		told AS (SELECT parts[1] AS tab, parts[2] AS dataset, try_cast(parts[3] AS INTEGER) AS version, "time", parts[4] AS added FROM parsed),
		changes AS (FROM told WHERE tab IN ('logs', 'spans') AND strlen(dataset) BETWEEN 1 AND 200 AND version > 0 AND starts_with(added, '[{')) %s`,
		query.Literal(event.SchemaChangeName), statement), catalog.Range{}, mostAnnounced)
	if err != nil {
		return nil, fmt.Errorf("%s, and the lake's record of changes cannot be read: %w", o.Lack, err)
	}
	rows, err := web.Decode[struct {
		Tab, Dataset, Added string
		Version             int
		Time                time.Time
	}](result)
	for _, row := range rows {
		if added, err := schema.DecodeAdded(row.Added); err == nil {
			versions = append(versions, schema.Version{Key: schema.Key{Table: row.Tab, Name: row.Dataset}, Number: row.Version, At: row.Time, Added: added})
		}
	}
	o.IsCut = o.IsCut || result.Cut
	return versions, err
}
