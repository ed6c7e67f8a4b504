package airflow

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/url"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/workflows"
	"github.com/fresnel/fresnel/receiver/workflowguardreceiver/internal/orchestrator"
)

type dag struct {
	ID     string   `json:"dag_id"`
	Paused bool     `json:"is_paused"`
	Stale  bool     `json:"is_stale"`
	Owners []string `json:"owners"`
	Tags   []struct {
		Name string `json:"name"`
	} `json:"tags"`
	Timetable string    `json:"timetable_summary" null:"ok"`
	NextRun   time.Time `json:"next_dagrun_run_after" null:"ok"`
}

func (c *Client) listing(d dag) workflows.Listing {
	l := workflows.Listing{ID: d.ID, Paused: d.Paused, Stale: d.Stale, Interval: c.intervals.of(d.Timetable), NextRun: tidy(d.NextRun)}
	for _, tag := range d.Tags {
		l.Tags = append(l.Tags, tag.Name)
	}
	slices.Sort(l.Tags)
	// A DAG with no task has the one owner "".
	l.Owners = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(d.Owners, func(owner string) bool { return owner == "" }))))
	return l
}

// Workflows gives the DAGs that we may see.
func (c *Client) Workflows(ctx context.Context) iter.Seq2[workflows.Listing, error] {
	all := list{path: api + "dags", key: "dags", query: url.Values{"exclude_stale": {"false"}, "order_by": {"dag_id"}}, mayShrink: true}
	return func(yield func(workflows.Listing, error) bool) {
		for d, err := range items[dag](ctx, c, all) {
			if !yield(c.listing(d.value), err) {
				return
			}
		}
	}
}

// Workflow gives one DAG.
func (c *Client) Workflow(ctx context.Context, id string) (workflows.Listing, error) {
	path, err := route("dags/%s", id)
	if err != nil {
		return workflows.Listing{}, err
	}
	d, err := get[dag](ctx, c, path)
	if err == nil && d.ID != id {
		return workflows.Listing{}, errors.New("the reply is about another DAG")
	}
	return c.listing(d), err
}

type logEntry struct {
	When  time.Time `json:"when"`
	Event string    `json:"event"`
	Owner string    `json:"owner" null:"ok"`
	Extra string    `json:"extra" null:"ok"`
}

// pauseEvents are those that pause a DAG or end its pause. The UI goes through the API.
var pauseEvents = []string{"patch_dag", "cli_dag_pause", "cli_dag_unpause", "paused", "delete_dag"}

func (e logEntry) isPause() bool {
	switch e.Event {
	case "cli_dag_pause":
		return true
	case "paused":
		return e.Owner == "scheduler" // the UI of Airflow 2 left this name for both directions
	}
	var change struct {
		Paused bool `json:"is_paused"`
	}
	return e.Event == "patch_dag" && json.Unmarshal([]byte(e.Extra), &change) == nil && change.Paused
}

// LastSwitch reads the audit log, where a change of many DAGs by a pattern is under none of their ids. Airflow 3.0.0
// logs each change through the API as a resuming.
func (c *Client) LastSwitch(ctx context.Context, id string) (orchestrator.Switch, error) {
	ctx, end := c.takingTurns(ctx)
	defer end()
	query := url.Values{"dag_id": {id}, "included_events": pauseEvents, "order_by": {"-when"}, "limit": {"1"}}
	for last, err := range items[logEntry](ctx, c, list{path: api + "eventLogs", key: "event_logs", query: query}) {
		if err != nil || last.value.Event == "delete_dag" { // what came before is of an earlier life
			return orchestrator.Switch{}, err
		}
		return orchestrator.Switch{At: tidy(last.value.When), IsPause: last.value.isPause()}, nil
	}
	return orchestrator.Switch{}, nil
}
