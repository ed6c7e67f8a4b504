package dialect

import (
	"crypto/sha256"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"math"
	"regexp"
	"slices"
	"sync"

	engine "modernc.org/sqlite"
)

// SQLite runs in this process, so it can be lent the functions that it lacks.
func init() {
	engine.MustRegisterDeterministicScalarFunction("fresnel_sha256", 1, func(_ *engine.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, ok := args[0].(string)
		if !ok {
			return nil, nil
		}
		digest := sha256.Sum256([]byte(text))
		return hex.EncodeToString(digest[:]), nil
	})
	engine.MustRegisterDeterministicScalarFunction("fresnel_match", 2, match)
	registerAggregate("fresnel_deviation", 1, func() summary { return new(deviation) })
	registerAggregate("fresnel_percentile", 2, func() summary { return new(percentile) })
}

var patterns sync.Map // the profiler's few formats, compiled

func match(_ *engine.FunctionContext, args []driver.Value) (driver.Value, error) {
	text, ok := args[0].(string)
	if !ok {
		return nil, nil
	}
	pattern, _ := args[1].(string)
	compiled, ok := patterns.Load(pattern)
	if !ok {
		var err error
		if compiled, err = regexp.Compile(pattern); err != nil {
			return nil, err
		}
		patterns.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(text), nil
}

// summary is an aggregate of doubles, which has been given at least one.
type summary interface {
	add(value float64, args []driver.Value)
	result() float64
}

type aggregate struct {
	summary
	hasValues bool
}

func registerAggregate(name string, args int32, start func() summary) {
	engine.MustRegisterFunction(name, &engine.FunctionImpl{
		NArgs: args, Deterministic: true,
		MakeAggregate: func(engine.FunctionContext) (engine.AggregateFunction, error) {
			return &aggregate{summary: start()}, nil
		},
	})
}

func (a *aggregate) Step(_ *engine.FunctionContext, args []driver.Value) error {
	if value, ok := args[0].(float64); ok {
		a.add(value, args)
		a.hasValues = true
	}
	return nil
}

func (a *aggregate) WindowValue(*engine.FunctionContext) (driver.Value, error) {
	if !a.hasValues {
		return nil, nil
	}
	return a.result(), nil
}

func (*aggregate) WindowInverse(*engine.FunctionContext, []driver.Value) error {
	return errors.ErrUnsupported
}

func (*aggregate) Final(*engine.FunctionContext) {}

// deviation is Welford's method.
type deviation struct{ n, mean, squares float64 }

func (d *deviation) add(value float64, _ []driver.Value) {
	step := value - d.mean
	d.n++
	d.mean += step / d.n
	d.squares += step * (value - d.mean)
}

func (d *deviation) result() float64 { return math.Sqrt(d.squares / d.n) }

// mostKept bounds a percentile's memory. Past it, every second value is let go.
const mostKept = 1 << 14

type percentile struct {
	fraction     float64
	values       []float64
	seen, halved int
}

func (p *percentile) add(value float64, args []driver.Value) {
	if p.fraction, _ = args[1].(float64); len(p.values) == mostKept {
		for i := range mostKept / 2 {
			p.values[i] = p.values[2*i]
		}
		p.values, p.halved = p.values[:mostKept/2], p.halved+1
	}
	if p.seen%(1<<p.halved) == 0 {
		p.values = append(p.values, value)
	}
	p.seen++
}

func (p *percentile) result() float64 {
	slices.Sort(p.values)
	rank := int(math.Ceil(p.fraction * float64(len(p.values))))
	return p.values[min(max(rank, 1), len(p.values))-1]
}
