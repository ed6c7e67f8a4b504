package airflow

import (
	"context"
	"errors"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/workflows"
	"github.com/fresnel/fresnel/receiver/workflowguardreceiver/internal/orchestrator"
)

type task struct {
	ID    string `json:"task_id"`
	Pool  string `json:"pool" null:"ok"`
	Class struct {
		Name string `json:"class_name"`
	} `json:"class_ref" null:"ok"`
	Retries float64 `json:"retries" null:"ok"`
	Timeout struct {
		Days         float64 `json:"days"`
		Seconds      float64 `json:"seconds"`
		Microseconds float64 `json:"microseconds"`
	} `json:"execution_timeout" null:"ok"`
}

type source struct {
	Content string `json:"content"`
}

// isRedacted reports whether Airflow withheld the file, as it defines DAGs that we may not see.
func (s source) isRedacted() bool { return strings.HasPrefix(s.Content, "REDACTED - ") }

// Definition gives the tasks of the latest version, and the size of the file that defines it.
func (c *Client) Definition(ctx context.Context, id string) (tasks []workflows.Task, bytes int64, err error) {
	ctx, end := c.takingTurns(ctx)
	defer end()
	path, err := route("dags/%s/tasks", id)
	if err != nil {
		return nil, 0, err
	}
	for one, err := range items[task](ctx, c, list{path: path, key: "tasks"}) {
		if err != nil {
			return nil, 0, err
		}
		t := one.value
		tasks = append(tasks, workflows.Task{
			ID: t.ID, PoolUse: workflows.PoolUse{Pool: t.Pool, Type: t.Class.Name}, Retries: int(min(t.Retries, math.MaxInt32)),
			Timeout: seconds(t.Timeout.Days*day.Seconds() + t.Timeout.Seconds + t.Timeout.Microseconds/1e6),
		})
	}
	if path, err = route("dagSources/%s", id); err != nil {
		return nil, 0, err
	}
	switch file, err := get[source](ctx, c, path); {
	case errors.Is(err, orchestrator.ErrForbidden) || errors.Is(err, orchestrator.ErrNotFound) || file.isRedacted():
		return tasks, 0, nil
	case errors.Is(err, errTooLarge):
		return tasks, int64(largestReply), nil // or the largest files would escape the limits
	case err != nil:
		return nil, 0, err
	default:
		return tasks, int64(len(file.Content)), nil
	}
}

type version struct {
	DAG     string    `json:"dag_id"`
	Created time.Time `json:"created_at"`
}

// Redefined misses a change to a version that has never run, which Airflow makes in place.
func (c *Client) Redefined(ctx context.Context, since time.Time) (ids []string, err error) {
	// The route cannot filter or sort by time, but its ids are UUIDs of version 7, which begin with it.
	newest := list{path: api + "dags/" + every + "/dagVersions", key: "dag_versions", query: url.Values{"order_by": {"-id"}}, mayShrink: true}
	for v, err := range items[version](ctx, c, newest) {
		if err != nil {
			return nil, err
		}
		if v.value.Created.Before(since) {
			break
		}
		ids = append(ids, v.value.DAG)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
