package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/fresnel/fresnel/extension/consoleextension/internal/web"
	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/memory"
	"github.com/fresnel/fresnel/internal/querypool"
	"github.com/fresnel/fresnel/internal/tabular"
)

const (
	defaultLimit = 1000
	mostLimit    = 100_000
)

// query holds the whole result before it answers, so that the status is true.
func (a api) query(r *http.Request, given params) ([]byte, error) {
	if given["sql"] == "" {
		return nil, web.BadInput(errors.New("sql: want a SELECT statement"))
	}
	within, err := given.within(a.site.Now())
	if err != nil {
		return nil, err
	}
	limit := defaultLimit
	if text := given["limit"]; text != "" {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 || limit > mostLimit {
			return nil, web.BadInput(fmt.Errorf("limit: found %.40q, want a whole number from 1 to %d", text, mostLimit))
		}
	}
	result, err := a.site.Lake.Rows(r.Context(), given["sql"], within, limit)
	if err != nil {
		return nil, err
	}
	if err := checkFirstRow(result, memory.Budget(192*bytesize.MiB, 12)); err != nil {
		return nil, err
	}
	columns, width, err := columnsOf(result)
	if err != nil {
		return nil, err
	}
	// Each row repeats the names, which the pool's limit on a result does not count.
	if fit := mostKeyBytes / width; len(result.Rows) > fit {
		result.Rows, result.Cut = result.Rows[:fit], true
	}
	body := bytes.NewBuffer(fmt.Appendf(nil, `{"columns":%s,"truncated":%t,"rows":`, columns, result.Cut))
	if err := writeRows(body, result); err != nil {
		return nil, err
	}
	return append(bytes.TrimSpace(body.Bytes()), "}\n"...), nil
}

// checkFirstRow is for the one row that the pool does not cut for its escapes.
func checkFirstRow(result tabular.Result, room bytesize.Size) error {
	if len(result.Rows) == 0 || querypool.EscapedSize(result.Rows[0]) <= room {
		return nil
	}
	return &querypool.Error{Cause: querypool.TooLarge, Message: fmt.Sprintf(
		"a row takes over %d MiB as JSON, the most that the memory limit leaves it: select less, as with left(body, 1000)", room/bytesize.MiB)}
}

const mostKeyBytes = 32 << 20

// columnsOf takes the names from a row of nulls, so that they are the rows' very keys even where a name repeats.
// It also gives that row's size.
func columnsOf(result tabular.Result) (_ json.RawMessage, size int, err error) {
	var text bytes.Buffer
	result.Rows = [][]tabular.Cell{slices.Repeat([]tabular.Cell{{Null: true}}, len(result.Columns))}
	if err := writeRows(&text, result); err != nil {
		return nil, 0, err
	}
	keys, err := members(bytes.Trim(text.Bytes(), "[]\n"), len(result.Columns))
	if err != nil {
		return nil, 0, err
	}
	type column struct {
		Name string `json:"name"`
	}
	columns := make([]column, len(keys))
	for i, m := range keys {
		columns[i].Name = m.key
	}
	list, err := json.Marshal(columns)
	return list, text.Len(), err
}

func writeRows(to *bytes.Buffer, result tabular.Result) error {
	out, err := tabular.NewWriter("json", to)
	if err != nil {
		return err
	}
	return result.Replay(out)
}
