package source

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func parseMySQL(location string) (*mysql.Config, error) {
	u, err := parseURL(location)
	if err != nil {
		return nil, err
	}
	parameters := u.Query()
	password, _ := u.User.Password()
	user, password := cmp.Or(u.User.Username(), parameters.Get("user")), cmp.Or(password, parameters.Get("password"))
	parameters.Del("user")
	parameters.Del("password")
	config, err := mysql.ParseDSN("tcp(" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")) + ")/?" + parameters.Encode())
	if err != nil {
		return nil, fmt.Errorf("the mysql:// URL has a parameter that cannot be used: %s", withoutData(err.Error()))
	}
	// The driver would send a parameter that it does not know to the server, in a SET statement.
	if unknown := slices.Sorted(maps.Keys(config.Params)); len(unknown) > 0 {
		return nil, fmt.Errorf("the mysql:// URL has the parameter %q, want those of go-sql-driver/mysql, such as tls=true", unknown[0])
	}
	config.User, config.Passwd, config.DBName = user, password, strings.TrimPrefix(u.Path, "/")
	return config, nil
}

func openMySQL(location string, limits Limits) (engine, string, error) {
	config, err := parseMySQL(location)
	if err != nil {
		return nil, "", err
	}
	config.DialFunc, config.Timeout, config.Logger = dial, connectTimeout, &mysql.NopLogger{}
	config.MultiStatements, config.ParseTime, config.AllowAllFiles = false, false, false
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, "", err
	}
	// Each server skips the other's comment.
	settings := fmt.Sprintf("SET time_zone = '+00:00', sql_mode = '', autocommit = 1, group_concat_max_len = 4096, lock_wait_timeout = %d"+
		" /*M! , max_statement_time = %.3f */ /*!50708 , max_execution_time = %d */",
		int(math.Ceil(limits.LockTimeout.Seconds())), limits.QueryTimeout.Seconds(), limits.QueryTimeout.Milliseconds())
	return newPool(prepared{connector, []string{settings, "SET SESSION TRANSACTION READ ONLY"}}, limits, explainMySQL),
		"mysql://" + config.Addr + "/" + config.DBName, nil
}

// prepared runs some statements on each new connection.
type prepared struct {
	driver.Connector
	statements []string
}

func (p prepared) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range p.statements {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

func explainMySQL(err error) error {
	const lockWait, brokenView, noDefiner, signalled, killed, mariaDBTimeout, mysqlTimeout = 1205, 1356, 1449, 1644, 1927, 1969, 3024
	e, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case !ok || e.Number == killed || string(e.SQLState[:2]) == "08":
		return err
	case e.Number == lockWait:
		return errLocked
	case e.Number == mariaDBTimeout || e.Number == mysqlTimeout:
		return errTimeout
	case string(e.SQLState[:2]) == "40" || string(e.SQLState[:2]) == "70": // a deadlock, or KILL QUERY
		return &refusal{message: withoutData(e.Message), passing: true}
	case e.Number == brokenView || e.Number == noDefiner:
		return &refusal{message: e.Message}
	case e.Number == signalled || string(e.SQLState[:2]) == "45":
		return &refusal{message: "a function that it calls signalled an error"}
	default:
		return refused(string(e.SQLState[:]), e.Message)
	}
}
