package anomaly

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const aDay = 24 * time.Hour

func gaussian(m moment) float64 { return 1000 * m.noisy(0.03) }

func weekdays(m moment) float64 { return 1000 * m.cycle(0.5) * m.weekend(0.3) * m.noisy(0.03) }

// eachStep runs a test on daily and on hourly points.
func eachStep(t *testing.T, test func(t *testing.T, step time.Duration, perDay int)) {
	for _, step := range []time.Duration{aDay, time.Hour} {
		t.Run(step.String(), func(t *testing.T) {
			t.Parallel()
			test(t, step, int(aDay/step))
		})
	}
}

func multiply(points []Point, factor float64) {
	for i := range points {
		points[i].Value *= factor
	}
}

func TestCleanSeriesStayQuiet(t *testing.T) {
	eachStep(t, func(t *testing.T, step time.Duration, perDay int) {
		runs, alarmed := 0, 0
		for i, m := range slices.Concat(loads, others) {
			for seed := range uint64(2) {
				verdicts := replay(Options{}, simulate(m.value, step, 102, uint64(3*i)+seed))
				for _, found := range [][]int{alerts(verdicts[:60*perDay], 0), alerts(verdicts, 42*perDay)} {
					assert.LessOrEqual(t, len(found), 1, "%s, seed %d: %v", m.name, seed, found)
					runs, alarmed = runs+1, alarmed+len(found)
				}
			}
		}
		t.Logf("%d false alerts in %d runs", alarmed, runs)
		assert.Less(t, alarmed, runs/8)
	})
}

func TestFaultsAlertAtOnceAndOnce(t *testing.T) {
	faults := []struct {
		name      string
		day, days int
		factor    float64
	}{
		{"missed load after two weeks", 15, 1, 0},
		{"missed load", 37, 1, 0},
		{"half a load", 37, 1, 0.5},
		{"half a load on Saturday", 40, 1, 0.5},
		{"a Wednesday like a Sunday", 37, 1, 0.3},
		{"higher level", 37, 18, 1.6},
		{"lower level", 37, 18, 0.5},
	}
	eachStep(t, func(t *testing.T, step time.Duration, perDay int) {
		for _, m := range loads {
			for _, f := range faults {
				points := simulate(m.value, step, 55, 0)
				first, end := f.day*perDay, (f.day+f.days)*perDay
				multiply(points[first:end], f.factor)
				verdicts := replay(Options{}, points)
				assert.Equal(t, []int{first}, alerts(verdicts, first), "%s in %s", f.name, m.name)
				assert.False(t, verdicts[min(end+max(1, perDay/2), len(points)-1)].Firing, "%s in %s", f.name, m.name)
			}
		}
	})
}

func TestNullRateJumps(t *testing.T) {
	eachStep(t, func(t *testing.T, step time.Duration, perDay int) {
		for _, usual := range []func(moment) float64{nullRate, func(moment) float64 { return 0 }} {
			points := simulate(usual, step, 60, 0)
			copy(points[30*perDay:], simulate(func(m moment) float64 { return m.poisson(300) / 1000 }, step, 60, 0)[30*perDay:])
			assert.Equal(t, []int{30 * perDay}, alerts(replay(Options{}, points), 0))
		}
	})
}

func TestTotalThatStalls(t *testing.T) {
	points := simulate(func(m moment) float64 {
		if m.days == 30 {
			return *m.total
		}
		return m.accumulate(m.poisson(1000 * m.weekend(0.3)))
	}, aDay, 60, 0)
	points = slices.Delete(points, 40, 44)
	verdicts := replay(Options{}, points)
	assert.Equal(t, []int{30}, alerts(verdicts, 0))
	assert.Less(t, verdicts[40].Upper, points[40].Value+10_000, "there are bounds after a gap")
}

func TestWarmUp(t *testing.T) {
	for step, length := range map[time.Duration]int{aDay: 14, time.Hour: 48} {
		points := simulate(gaussian, step, 20, 0)
		points[length].Value = 0
		verdicts := replay(Options{}, points)
		assert.Equal(t, Verdict{Lower: math.Inf(-1), Upper: math.Inf(1)}, verdicts[length-1])
		assert.Equal(t, []int{length}, alerts(verdicts, 0))
	}
}

func TestOutliersDoNotBlind(t *testing.T) {
	eachStep(t, func(t *testing.T, step time.Duration, perDay int) {
		points := simulate(gaussian, step, 40, 0)
		points[5].Value, points[22*perDay].Value, points[30*perDay].Value = 1e200, 1e6, 1500
		assert.Equal(t, []int{22 * perDay, 30 * perDay}, alerts(replay(Options{}, points), 0))
	})
}

func TestRepeatedMissedLoadsAllAlert(t *testing.T) {
	points := simulate(weekdays, aDay, 90, 0)
	missed := []int{22, 31, 39, 50, 58, 66, 74}
	for _, i := range missed {
		points[i].Value = 0
	}
	assert.Equal(t, missed, alerts(replay(Options{}, points), 0))
}

func TestAnySizeOfValue(t *testing.T) {
	for _, size := range []float64{1e-200, 1, 1e200, -1e300} {
		points := simulate(weekdays, aDay, 50, 0)
		points[37].Value /= 3
		multiply(points, size)
		assert.Equal(t, []int{37}, alerts(replay(Options{}, points), 0), size)
	}
}

func TestGapsJitterAndRepeats(t *testing.T) {
	eachStep(t, func(t *testing.T, step time.Duration, _ int) {
		random := rand.New(rand.NewPCG(1, 1))
		var points []Point
		for _, p := range simulate(weekdays, step, 60, 0) {
			p.Time = p.Time.Add(time.Duration(random.NormFloat64() * float64(step) / 30))
			switch random.IntN(20) {
			case 0:
				continue
			case 1:
				p.Value = math.NaN()
			case 2:
				points = append(points, p)
			}
			points = append(points, p)
		}
		last := len(points) - 1
		points[last].Value = 0
		found := alerts(replay(Options{}, points), 0)
		assert.Contains(t, found, last)
		assert.LessOrEqual(t, len(found), 2, "at most one is false")
	})
}

func TestStepThatChanges(t *testing.T) {
	points := slices.Concat(simulate(gaussian, aDay, 28, 0), simulate(weekdays, time.Hour, 70, 0)[28*24:])
	last := len(points) - 1
	points[last].Value /= 2
	assert.Equal(t, []int{last}, alerts(replay(Options{}, points), last-21*24))
}

func TestFeedback(t *testing.T) {
	// Each case doubles the values from day 30, for some days, and gives feedback on the first few.
	for _, c := range []struct {
		name        string
		days, marks int
		feedback    Feedback
		want        []int
	}{
		{"expected level", 30, 1, Expected, nil},
		{"expected peak", 1, 1, Expected, nil},
		{"expected days", 3, 3, Expected, nil},
		{"long real fault", 20, 20, Real, []int{30}},
	} {
		points := simulate(weekdays, aDay, 60, 0)
		multiply(points[30:30+c.days], 2)
		for i := range c.marks {
			points[30+i].Feedback = c.feedback
		}
		verdicts := replay(Options{}, points)
		assert.Equal(t, c.want, alerts(verdicts, 0), c.name)
		assert.Equal(t, c.feedback == Real, verdicts[29+c.days].Firing, c.name)
		assert.Less(t, verdicts[58].Upper, 2.5*points[58].Value, c.name)
	}
}

func TestOptionsAndTolerance(t *testing.T) {
	points := simulate(gaussian, aDay, 40, 0)
	width := math.Inf(1)
	for _, s := range []Sensitivity{Low, Medium, High, Highest} {
		v := replay(Options{Sensitivity: s}, points)[39]
		assert.Less(t, v.Upper-v.Lower, width, s)
		width = v.Upper - v.Lower
	}

	points[25].Value, points[35].Value = 0, 2000
	assert.Equal(t, []int{35}, alerts(replay(Options{Side: Above}, points), 0))
	assert.Equal(t, []int{25}, alerts(replay(Options{Side: Below}, points), 0))
	points[35].Tolerance = 1100
	assert.Equal(t, []int{25}, alerts(replay(Options{}, points), 0))

	assert.EqualError(t, Sensitivity("max").Validate(), `"max" is not a sensitivity: give low, medium, high or highest`)
	assert.EqualError(t, Side("up").Validate(), `"up" is not a side: give both, above or below`)
}

// TestVerdictsHoldForAnyInput mixes ordinary points with wild values, times and feedback.
func TestVerdictsHoldForAnyInput(t *testing.T) {
	wild := []float64{0, 1, -1, 5e-324, 1e-200, 1e200, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1)}
	all := slices.Concat(loads, others)
	for seed := range uint64(320) {
		random := rand.New(rand.NewPCG(seed, 2))
		points := simulate(all[random.IntN(len(all))].value, aDay/time.Duration(1+seed%3), 70, seed)
		rarity := 3 + random.IntN(60)
		for i := range points {
			switch p := &points[i]; random.IntN(rarity) {
			case 0:
				p.Value, p.Feedback = wild[random.IntN(len(wild))], []Feedback{"", "", Expected, Real}[random.IntN(4)]
			case 1:
				p.Time = p.Time.AddDate(random.IntN(3)*(random.IntN(4000)-2000), 0, -1)
			}
		}
		verdicts, firing := replay(Options{}, points), false
		for i, v := range verdicts {
			outside := bounds{v.Lower, v.Upper}.excludes(points[i].Value)
			if !(v.Lower <= v.Upper) || v.Alert != (v.Firing && !firing) || v.Alert && !outside {
				t.Fatalf("seed %d, point %d: %+v for %+v", seed, i, v, points[i])
			}
			firing = v.Firing
		}

		// No bound depends on its own point's value, or on a later point.
		i := random.IntN(len(points))
		points[i].Value, points[i].Feedback = 12345, ""
		other := replay(Options{}, points[:i+1])[i]
		require.Equal(t, bounds{verdicts[i].Lower, verdicts[i].Upper}, bounds{other.Lower, other.Upper}, "seed %d", seed)
	}
}

func BenchmarkReplay(b *testing.B) {
	for _, c := range []struct {
		step time.Duration
		days int
	}{{aDay, 30}, {aDay, 365}, {time.Hour, 90}} {
		points := simulate(weekdays, c.step, c.days, 0)
		b.Run(fmt.Sprint(len(points), " points"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				d := New(Options{})
				for _, p := range points {
					d.Observe(p)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(points)), "ns/point")
		})
	}
}
