package anomaly

// peaks holds the largest of some errors, in falling order.
type peaks [3]float64

func (p *peaks) insert(size float64) {
	for i := range p {
		if size > p[i] {
			p[i], size = size, p[i]
		}
	}
}

func (p *peaks) third() float64 { return p[2] }

// tail follows the largest errors on one side. Those close in time are one episode, and count once.
type tail struct {
	past    peaks
	current float64 // the peak of the latest episode
	age     int     // points since that peak
}

func (t *tail) add(size float64, episode int) {
	if t.age++; t.age > episode && size < t.current/2 {
		t.past.insert(t.current)
		t.current = 0
	}
	if size > t.current {
		t.current, t.age = size, 0
	}
}

// reach is the largest peak, but no more than slack times the third largest: one or two wild
// episodes are faults, and three are a habit.
func (t *tail) reach(slack float64) float64 {
	p := t.past
	p.insert(t.current)
	return min(p[0], slack*p.third())
}

// flank holds what is known of the errors on one side of the forecast.
type flank struct {
	singles tail
	pairs   tail    // the lesser of each two errors in a row
	last    float64 // the latest error
	vouched float64 // the largest error that a person called expected
}

func (f *flank) add(size float64, standing standing, episode int) {
	if standing == vouched {
		f.vouched = max(f.vouched, size)
		return
	}
	f.singles.add(size, episode)
	f.pairs.add(min(size, f.last), episode)
	f.last = size
}
