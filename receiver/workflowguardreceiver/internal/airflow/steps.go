package airflow

import (
	"context"
	"errors"
	"iter"
	"net/url"
	"strconv"
	"time"

	"github.com/fresnel/fresnel/internal/workflows"
	"github.com/fresnel/fresnel/receiver/workflowguardreceiver/internal/orchestrator"
)

// taskInstance is one try of a task.
type taskInstance struct {
	Run      string    `json:"dag_run_id"`
	Task     string    `json:"task_id"`
	Index    int       `json:"map_index"`
	Try      int       `json:"try_number"`
	State    string    `json:"state" null:"ok"`
	Pool     string    `json:"pool"`
	Operator string    `json:"operator" null:"ok"`
	Started  time.Time `json:"start_date" null:"ok"`
	Ended    time.Time `json:"end_date" null:"ok"`
	Seconds  float64   `json:"duration" null:"ok"`
}

// Steps gives a run's task instances.
func (c *Client) Steps(ctx context.Context, run workflows.Run) (steps []orchestrator.Step, err error) {
	ctx, end := c.takingTurns(ctx)
	defer end()
	for one, err := range c.taskInstances(ctx, run) {
		if err != nil {
			return nil, err
		}
		last := one.value
		step := orchestrator.Step{
			Task: last.Task, Index: last.Index, PoolUse: workflows.PoolUse{Pool: last.Pool, Type: last.Operator},
			State: last.State, Outcome: outcomes[last.State], Tries: last.Try,
		}
		// Airflow gives dates even to a task that it skips.
		if last.Try > 0 {
			addTry(&step, last)
		}
		for earlier, err := range c.earlierTries(ctx, run, last) {
			if err != nil {
				return nil, err
			}
			addTry(&step, earlier.value)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func addTry(step *orchestrator.Step, try taskInstance) {
	if step.Started.IsZero() || !try.Started.IsZero() && try.Started.Before(step.Started) {
		step.Started = tidy(try.Started)
	}
	step.Ended = workflows.Latest(step.Ended, tidy(try.Ended))
	step.Time += seconds(try.Seconds)
}

func (c *Client) taskInstances(ctx context.Context, run workflows.Run) iter.Seq2[item[taskInstance], error] {
	l := list{key: "task_instances", query: url.Values{"order_by": {"id"}}}
	var err error
	if l.path, err = route("dags/%s/dagRuns/%s/taskInstances", run.Workflow, run.ID); err != nil {
		// A run that no path can name is among those that were due at its time.
		l.path, err = route("dags/%s/dagRuns/"+every+"/taskInstances", run.Workflow)
		l.query["run_after_gte"], l.query["run_after_lte"] = stamp(run.Due), stamp(run.Due)
	}
	if err != nil {
		return func(yield func(item[taskInstance], error) bool) { yield(item[taskInstance]{}, err) }
	}
	return only(items[taskInstance](ctx, c, l), func(t taskInstance) bool { return t.Run == run.ID })
}

// earlierTries gives none for a run or a task that no path can name.
func (c *Client) earlierTries(ctx context.Context, run workflows.Run, last taskInstance) iter.Seq2[item[taskInstance], error] {
	path, err := route("dags/%s/dagRuns/%s/taskInstances/%s/tries", run.Workflow, run.ID, last.Task)
	if last.Try <= 1 || errors.Is(err, errUnaddressable) {
		return func(func(item[taskInstance], error) bool) {}
	}
	l := list{path: path, key: "task_instances", query: url.Values{"map_index": {strconv.Itoa(last.Index)}}}
	return only(items[taskInstance](ctx, c, l), func(t taskInstance) bool { return t.Try < last.Try })
}

// only lets errors through too.
func only[T any](all iter.Seq2[item[T], error], isWanted func(T) bool) iter.Seq2[item[T], error] {
	return func(yield func(item[T], error) bool) {
		for one, err := range all {
			if (err != nil || isWanted(one.value)) && !yield(one, err) {
				return
			}
		}
	}
}
