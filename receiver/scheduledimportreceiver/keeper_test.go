package scheduledimportreceiver

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
)

func TestCursorsAreReadAPageAtATime(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		const each = 2100
		db := r.host.DB
		require.NoError(t, imports.Migrate(t.Context(), db))
		require.NoError(t, db.Transact(t.Context(), func(tx *sql.Tx) (err error) {
			for n := 0; n < 3*each && err == nil; n++ {
				_, err = tx.ExecContext(t.Context(), `INSERT INTO import_cursors VALUES ('r', 't', '', $1, 1, $2, 0)`, fmt.Appendf(nil, "%d:%d", n%3, n), fmt.Append(nil, n))
			}
			return err
		}))
		run, visits := &task.Run{Keeper: keeper{claim: &claim{table: table{db, "r"}, task: "t"}, definition: &definition{}}}, 0
		require.NoError(t, task.EachCursor(t.Context(), run, "1:", func(key string, n int) {
			visits++
			require.Equal(t, fmt.Sprint("1:", n), key)
		}))
		assert.Equal(t, each, visits)
	})
}
