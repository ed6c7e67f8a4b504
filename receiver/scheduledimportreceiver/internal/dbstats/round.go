package dbstats

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/shelf"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
)

const (
	serversAtOnce = 16
	largeAtOnce   = 2
	// headStart is how long a URL waits for those before it, so that of two for one instance the first is used.
	headStart = time.Second
)

// round is one run. Its methods return only the errors that end it: a server's go to run.Fail.
type round struct {
	*Task
	run    *task.Run
	roster *roster
	// large bounds the large databases that are compared with their cursors at once. One that hangs never holds it.
	large *semaphore.Weighted
}

// Run implements task.Task.
func (t *Task) Run(ctx context.Context, run *task.Run) error {
	servers, addresses := map[int]server{}, map[string]bool{}
	for i, url := range t.urls() {
		s, err := t.resolve(url)
		if err != nil {
			run.Fail(fmt.Errorf("%s: %w", t.keyOf(i), err))
			continue
		}
		servers[i], addresses[s.address] = s, true
	}
	roster, err := loadRoster(ctx, run, addresses)
	if err != nil {
		return err
	}
	r := &round{t, run, roster, semaphore.NewWeighted(largeAtOnce)}
	if len(servers) == len(t.urls()) { // or one of the others may be the server that seems to be gone
		if err := r.forgetServers(ctx); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(serversAtOnce)
	var claims []chan struct{}
	for i := range t.urls() {
		if s, ok := servers[i]; ok {
			claims = append(claims, make(chan struct{}))
			earlier, own := claims[:len(claims)-1], claims[len(claims)-1]
			group.Go(func() error { return r.readURL(ctx, i, s, earlier, own) })
		}
	}
	return group.Wait()
}

func (r *round) forgetServers(ctx context.Context) error {
	for address, m := range r.roster.former() {
		if err := r.forget(ctx, m.Kind, address, append(m.Databases, "")); err != nil {
			return err
		}
		if err := r.roster.put(ctx, address, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) forget(ctx context.Context, kind source.Kind, address string, databases []string) error {
	for _, database := range databases {
		if err := r.ledger(kind, address, database).forget(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) ledger(kind source.Kind, address, database string) ledger {
	return ledger{run: r.run, settings: r.Task, kind: kind, address: address, database: database}
}

// connect lends a session, and gives the reason if its connection was lost.
func (r *round) connect(location, name string, texts *shelf.Shelf, use func(*session)) *outage {
	limits := r.limits()
	db, err := source.OpenForImport(location, limits)
	if err != nil {
		return explain(fmt.Errorf("%s: %w", name, err))
	}
	defer db.Close()
	s := &session{db: db, shelf: texts, timeout: limits.QueryTimeout, fail: func(err error) { r.run.Fail(fmt.Errorf("%s: %w", name, err)) }}
	if use(s); s.lost != nil {
		return explain(s.lost)
	}
	return nil
}

// survey is what a server said of all its databases.
type survey struct {
	server  // with the address that the roster gave
	engine  engine
	id      identity
	member  member
	figures figuresOf // nil if the server was not read through this URL
	counted time.Time
}

func (r *round) newEngine(s server, texts *shelf.Shelf) engine {
	runningFor := r.RunningFor.Or(time.Second).Milliseconds()
	switch s.kind {
	case source.MySQL:
		return &mysql{runningFor: runningFor}
	case source.SQLServer:
		return &sqlServer{runningFor: runningFor}
	default:
		p := &postgres{runningFor: runningFor, mostTables: r.maxTables()}
		p.visit = func(database string, use func(*session)) {
			_ = r.connect(p.locate(s.url, database), s.address+"/"+database, texts, use) // its own visit tells of an outage
		}
		return p
	}
}

// readURL closes claimed once it is known whether this URL has its instance.
func (r *round) readURL(ctx context.Context, url int, s server, earlier []chan struct{}, claimed chan struct{}) error {
	texts := new(shelf.Shelf)
	defer texts.Close()
	v := &survey{server: s, engine: r.newEngine(s, texts)}
	settle := sync.OnceFunc(func() { close(claimed) })
	lost := r.connect(s.url.String(), s.address, texts, func(db *session) {
		if v.id = v.engine.identify(ctx, db); v.id.instance == "" {
			settle()
			return
		}
		await(earlier, headStart)
		var isOurs bool
		v.address, v.member, isOurs = r.roster.claim(s.address, v.id.instance)
		if settle(); isOurs {
			r.survey(ctx, db, v)
		}
	})
	settle()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if lost != nil {
		r.run.Fail(lost.err)
		if err := r.ledger(s.kind, s.address, "").commitOutage(ctx, lost, url); err != nil {
			return err
		}
	}
	if v.figures == nil {
		return nil
	}
	if err := r.visitAll(ctx, v); err != nil {
		return err
	}
	return r.noteHome(ctx, v)
}

func (r *round) noteHome(ctx context.Context, v *survey) (err error) {
	p, ok := v.engine.(*postgres)
	if !ok {
		return nil
	}
	if v.member.Home, err = p.nextHome(); err != nil {
		r.run.Fail(fmt.Errorf("%s: %w", v.address, err))
	}
	return r.roster.put(ctx, v.address, &v.member)
}

func await(all []chan struct{}, atMost time.Duration) {
	deadline := time.After(atMost)
	for _, done := range all {
		select {
		case <-done:
		case <-deadline:
			return
		}
	}
}

func (r *round) survey(ctx context.Context, db *session, v *survey) {
	databases, ok := collect(ctx, db, v.engine.databases(), row.first)
	if !ok {
		return
	}
	v.figures, v.counted = figuresOf{"": {}}, time.Now()
	for _, database := range databases {
		if r.wants(database) {
			v.figures[database] = &figures{}
		}
	}
	if len(v.figures) == 1 {
		db.fail(fmt.Errorf("none of the %d databases that the user can see is chosen: check include, exclude and the user's grants", len(databases)))
	}
	if p, ok := v.engine.(*postgres); ok {
		p.home = v.member.Home
	}
	v.engine.readServer(ctx, db, v.figures)
}

// visitAll reads and commits each database by itself, so that one that hangs keeps only its own place.
func (r *round) visitAll(ctx context.Context, v *survey) error {
	gone := slices.DeleteFunc(slices.Clone(v.member.Databases), func(database string) bool { return v.figures[database] != nil })
	if err := r.forget(ctx, v.kind, v.address, gone); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(v.figures))
	v.member.Kind, v.member.Instance, v.member.Databases = v.kind, v.id.instance, names[1:]
	if err := r.roster.put(ctx, v.address, &v.member); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.maxConnections())
	for _, database := range names {
		f := v.figures[database]
		delete(v.figures, database) // so that its memory is free once it is committed
		group.Go(func() error { return r.visit(ctx, v, database, f) })
	}
	return group.Wait()
}

func (r *round) visit(ctx context.Context, v *survey, database string, f *figures) error {
	texts := new(shelf.Shelf)
	defer texts.Close()
	if database != "" && ctx.Err() == nil {
		f.outage = r.connect(v.engine.locate(v.url, database), v.address+"/"+database, texts, func(db *session) { v.engine.readDatabase(ctx, db, database, f) })
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if f.outage != nil {
		r.run.Fail(f.outage.err)
	}
	visited := time.Now()
	if f.isLarge() {
		if err := r.large.Acquire(ctx, 1); err != nil {
			return err
		}
		defer r.large.Release(1)
	}
	return r.ledger(v.kind, v.address, database).commit(ctx, f, v.id, v.counted, visited)
}
