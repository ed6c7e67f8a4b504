// Package state is the one SQL database of every stateful component: SQLite, or PostgreSQL for
// replicas. Statements are written to run on both, with $1 for parameters.
package state

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"go.opentelemetry.io/collector/component"
	_ "modernc.org/sqlite" // the driver
)

// DefaultURL is where the database lies unless told otherwise.
const DefaultURL = "./fresnel-data/state.db"

// DefaultID names the extension that components use unless told otherwise.
var DefaultID = component.MustNewID("state")

// Database is safe for concurrent use. SQLite has one connection, so close rows before the next statement.
type Database struct {
	*sql.DB
	name string
	file string // of SQLite; "" for PostgreSQL

	migrating sync.Mutex

	mu     sync.Mutex
	shared map[string]io.Closer
}

// Provider is the state extension.
type Provider interface{ Database() *Database }

// Find gives the database of a running extension.
func Find(host component.Host, id component.ID) (*Database, error) {
	provider, ok := host.GetExtensions()[id].(Provider)
	if !ok {
		return nil, fmt.Errorf("state: %s is not a state extension that is listed in service::extensions", id)
	}
	return provider.Database(), nil
}

// File gives the path in a URL of SQLite. It gives false for any other kind.
func File(location string) (string, bool) {
	scheme, path, isURL := strings.Cut(location, "://")
	if !isURL {
		return location, true
	}
	return path, scheme == "sqlite" || scheme == "file"
}

// mistyped matches what is meant for a server, and would make a file with a password in its name.
var mistyped = regexp.MustCompile(`(?i)^\s*postgres(ql)?(:|//)|:.*@|password=|dbname=`)

// CheckURL says what is wrong with a database's URL. Its errors leave the URL out, as it may hold a password.
func CheckURL(location string) error {
	const allowed = "the path of a SQLite file, or a postgres:// URL"
	scheme, _, _ := strings.Cut(location, "://")
	switch path, isFile := File(location); {
	case isFile && (path == "" || path == ":memory:" || mistyped.MatchString(path)):
		return fmt.Errorf("want %s", allowed)
	case isFile:
		return nil
	case scheme != "postgres" && scheme != "postgresql":
		return fmt.Errorf("found a %s:// URL, want %s", scheme, allowed)
	}
	if _, err := url.Parse(location); err != nil {
		return errors.New("the postgres:// URL is malformed: write a password's special characters as %XX")
	}
	return nil
}

// Open prepares a database, and makes its file if it is SQLite. It does not connect.
func Open(location string) (*Database, error) {
	if err := CheckURL(location); err != nil {
		return nil, err
	}
	if path, isFile := File(location); isFile {
		return openSQLite(path)
	}
	config, name, err := ParsePostgres(location)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(8)
	return &Database{DB: db, name: name}, nil
}

// ParsePostgres reads a postgres:// URL. Neither the name that it gives nor its errors hold a secret.
func ParsePostgres(location string) (config *pgx.ConnConfig, name string, err error) {
	if err := CheckURL(location); err != nil {
		return nil, "", err
	}
	if config, err = pgx.ParseConfig(location); err != nil {
		// pgx quotes the URL, and hides only some ways of writing a password.
		_, cause, _ := strings.Cut(err.Error()[strings.LastIndex(err.Error(), "`")+1:], " ")
		return nil, "", fmt.Errorf("the postgres:// URL cannot be used: %s", cause)
	}
	return config, "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database, nil
}

func openSQLite(path string) (*Database, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("making the state database: %w", err)
	}
	// Transactions take the write lock first: SQLite does not wait when a reader asks for it later.
	const options = "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &Database{DB: db, name: path, file: path}, nil
}

// IsSQLite tells it from PostgreSQL, for a library that must know.
func (d *Database) IsSQLite() bool { return d.file != "" }

// String names the database, with no secret.
func (d *Database) String() string { return d.name }

// Share gives all users of a database one value of a name, which is closed with the database.
func Share[T io.Closer](d *Database, name string, open func() (T, error)) (T, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if value, ok := d.shared[name].(T); ok {
		return value, nil
	}
	value, err := open()
	if err == nil {
		if d.shared == nil {
			d.shared = map[string]io.Closer{}
		}
		d.shared[name] = value
	}
	return value, err
}

// Close closes what is shared, and then the connections.
func (d *Database) Close() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, value := range d.shared {
		err = errors.Join(err, value.Close())
	}
	d.shared = nil
	return errors.Join(err, d.DB.Close())
}
