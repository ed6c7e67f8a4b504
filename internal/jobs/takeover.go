package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river/rivertype"
)

const (
	ticksPerBeat = 5
	ticksToDeath = 30
	keepBeats    = 7 * 24 * time.Hour
)

// watch times each running job's last sign of life by our own ticks, so that clocks need not agree.
type watch struct {
	ticks int
	signs map[int64]sign // by job
}

type sign struct {
	beat int64
	tick int
}

// freeAbandoned deletes the jobs that nobody is working on: a dead replica's, and any of ours whose
// end could not be stored. Their keys are still due.
func (r *runner) freeAbandoned(ctx context.Context, jobs []*rivertype.JobRow) error {
	if err := r.beat(ctx); err != nil {
		return err
	}
	r.watch.ticks++
	signs := map[int64]sign{}
	for _, job := range jobs {
		if job.State != rivertype.JobStateRunning {
			continue
		}
		var beat int64
		if _, ours := r.working.Load(job.ID); ours {
			continue
		} else if !slices.Contains(job.AttemptedBy, r.id) && len(job.AttemptedBy) > 0 {
			err := r.db.QueryRowContext(ctx, `SELECT coalesce(max(beat), 0) FROM jobs_workers WHERE id = $1`, job.AttemptedBy[0]).Scan(&beat)
			if err != nil {
				return err
			}
		}
		last, seen := r.watch.signs[job.ID]
		if !seen || last.beat != beat {
			last = sign{beat, r.watch.ticks}
		}
		if signs[job.ID] = last; r.watch.ticks-last.tick >= ticksToDeath {
			// River has no call that removes a running job.
			if _, err := r.db.ExecContext(ctx, `DELETE FROM river_job WHERE id = $1`, job.ID); err != nil {
				return err
			}
		}
	}
	r.watch.signs = signs
	return nil
}

// beat writes only while there are jobs to vouch for, so that an idle queue leaves the disk alone.
func (r *runner) beat(ctx context.Context) error {
	busy := false
	for range r.working.Range {
		busy = true
	}
	if !busy || r.watch.ticks%ticksPerBeat != 0 {
		return nil
	}
	now := time.Now()
	_, err := r.db.ExecContext(ctx, `INSERT INTO jobs_workers (id, beat) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET beat = $2`, r.id, now.UnixNano())
	if err == nil {
		_, err = r.db.ExecContext(ctx, `DELETE FROM jobs_workers WHERE beat < $1`, now.Add(-keepBeats).UnixNano())
	}
	return err
}
