package anomaly

import (
	"math"
	"math/rand/v2"
	"time"
)

// moment is what a simulated metric may depend on.
type moment struct {
	*rand.Rand
	time.Time
	days  float64 // since the start
	total *float64
}

func (m moment) noisy(share float64) float64 { return 1 + share*m.NormFloat64() }

func (m moment) on(factor float64, days ...time.Weekday) float64 {
	for _, day := range days {
		if m.Weekday() == day {
			return factor
		}
	}
	return 1
}

func (m moment) weekend(factor float64) float64 { return m.on(factor, time.Saturday, time.Sunday) }

func (m moment) cycle(depth float64) float64 {
	return 1 + depth*math.Sin(2*math.Pi*float64(m.Hour())/24)
}

func (m moment) poisson(mean float64) float64 {
	if mean > 50 {
		return math.Round(mean + math.Sqrt(mean)*m.NormFloat64())
	}
	count := 0.0
	for sum := m.ExpFloat64(); sum < mean; sum += m.ExpFloat64() {
		count++
	}
	return count
}

func (m moment) accumulate(increase float64) float64 {
	*m.total += increase
	return *m.total
}

type metric struct {
	name  string
	value func(moment) float64
}

// loads are the metrics in which a halved value stands clear of the noise.
var loads = []metric{
	{"gaussian", func(m moment) float64 { return 1000 * m.noisy(0.05) }},
	{"large count", func(m moment) float64 { return m.poisson(5000) }},
	{"flat", func(moment) float64 { return 42 }},
	{"weekend dip", func(m moment) float64 { return 1000 * m.weekend(0.3) * m.noisy(0.05) }},
	{"weekend dip, even noise", func(m moment) float64 { return 1000*m.weekend(0.6) + 20*m.NormFloat64() }},
	{"daily cycle", func(m moment) float64 { return 1000*m.cycle(0.4) + 25*m.NormFloat64() }},
	{"both cycles", func(m moment) float64 { return 1000 * m.cycle(0.6) * m.weekend(0.5) * m.noisy(0.04) }},
	{"counted cycles", func(m moment) float64 { return m.poisson(3000 * m.cycle(0.7) * m.weekend(0.4)) }},
	{"rising", func(m moment) float64 { return 1000 + 10*m.days + 20*m.NormFloat64() }},
	{"falling", func(m moment) float64 { return 2000 - 10*m.days + 20*m.NormFloat64() }},
	{"growing cycles", func(m moment) float64 {
		return 1000 * math.Pow(1.01, m.days) * m.cycle(0.5) * m.weekend(0.4) * m.noisy(0.03)
	}},
	{"rising cycles", func(m moment) float64 {
		return 5*m.days + 600*m.cycle(0.5) + 400*m.weekend(0.3) + 15*m.NormFloat64()
	}},
	{"weekly wave", func(m moment) float64 { return 1000 + 200*math.Sin(2*math.Pi*m.days/7) + 20*m.NormFloat64() }},
}

var others = []metric{
	{"around zero", func(m moment) float64 { return m.NormFloat64() }},
	{"wide gaussian", func(m moment) float64 { return 100 * m.noisy(0.2) }},
	{"rare count", func(m moment) float64 { return m.poisson(0.1) }},
	{"small count", func(m moment) float64 { return m.poisson(3) }},
	{"middling count", func(m moment) float64 { return m.poisson(30) }},
	{"small counted cycles", func(m moment) float64 { return m.poisson(20 * m.cycle(0.9) * m.weekend(0.3)) }},
	{"closed weekends", func(m moment) float64 { return m.poisson(500 * m.weekend(0)) }},
	{"busy weekends", func(m moment) float64 { return 1000 * m.weekend(1.5) * m.noisy(0.05) }},
	{"other weekend", func(m moment) float64 { return 1000 * m.on(0.4, time.Friday, time.Saturday) * m.noisy(0.05) }},
	{"weekend in another zone", func(m moment) float64 {
		m.Time = m.Add(-8 * time.Hour)
		return 1000 * m.cycle(0.5) * m.weekend(0.4) * m.noisy(0.05)
	}},
	{"null rate", nullRate},
	{"rate near zero", func(m moment) float64 { return m.poisson(0.5) / 1000 }},
	{"zero", func(moment) float64 { return 0 }},
	{"uniform", func(m moment) float64 { return m.Float64() }},
	{"lognormal", func(m moment) float64 { return 100 * math.Exp(0.5*m.NormFloat64()) }},
	{"lognormal maximum", func(m moment) float64 {
		// The largest of 200 draws, by the inverse of its distribution.
		return 50 * math.Exp(math.Sqrt2*math.Erfinv(2*math.Pow(m.Float64(), 1.0/200)-1))
	}},
	{"exact line", func(m moment) float64 { return 500 - 3*m.days }},
	{"exact growth", func(m moment) float64 { return 500 * math.Pow(1.02, m.days) }},
	{"exact cycles", func(m moment) float64 { return (500 + 2*m.days) * m.cycle(0.5) * m.weekend(0.4) }},
	{"nearly flat", func(m moment) float64 { return 80 - min(m.poisson(0.15), 1) }},
	{"nightly batch", func(m moment) float64 { return m.poisson(float64(5000 * ((23 - m.Hour()) / 23))) }},
	{"wandering", func(m moment) float64 { return 1000 + m.accumulate(5*m.NormFloat64()-0.1**m.total) }},
	{"total", func(m moment) float64 { return 1e6 + m.accumulate(m.poisson(1000)) }},
	{"total of cycles", func(m moment) float64 {
		return 1e6 + m.accumulate(m.poisson(1000*m.cycle(0.6)*m.weekend(0.3)))
	}},
}

func nullRate(m moment) float64 { return m.poisson(10) / 1000 }

// monday is where simulations start, give or take the seed's days.
var monday = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// simulate gives days of a metric. The seed also picks the day of the week on which it starts.
func simulate(value func(moment) float64, step time.Duration, days int, seed uint64) []Point {
	start := monday.AddDate(0, 0, int(seed%7))
	m := moment{Rand: rand.New(rand.NewPCG(seed, 1)), total: new(float64)}
	points := make([]Point, time.Duration(days)*24*time.Hour/step)
	for i := range points {
		m.Time = start.Add(time.Duration(i) * step)
		m.days = m.Sub(start).Hours() / 24
		points[i] = Point{Time: m.Time, Value: value(m)}
	}
	return points
}

func replay(options Options, points []Point) []Verdict {
	d := New(options)
	verdicts := make([]Verdict, len(points))
	for i, p := range points {
		verdicts[i] = d.Observe(p)
	}
	return verdicts
}

// alerts gives the indexes of the points, from one on, that opened an incident.
func alerts(verdicts []Verdict, from int) []int {
	var found []int
	for i := from; i < len(verdicts); i++ {
		if verdicts[i].Alert {
			found = append(found, i)
		}
	}
	return found
}
