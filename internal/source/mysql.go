package source

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func openMySQL(location string, limits Limits) (engine, string, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, "", errors.New("the mysql:// URL is malformed: write mysql://user:password@host:3306/database, with a password's special characters as %XX")
	}
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config, err := mysql.ParseDSN("tcp(" + address + ")/?" + u.Query().Encode())
	if err != nil {
		return nil, "", fmt.Errorf("the mysql:// URL has a parameter that cannot be used: %s", withoutData(err.Error()))
	}
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.DialFunc, config.Timeout, config.Logger = dial, connectTimeout, &mysql.NopLogger{}
	config.MultiStatements, config.ParseTime = false, false
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, "", err
	}
	// Each server skips the other's comment.
	settings := fmt.Sprintf("SET time_zone = '+00:00', sql_mode = '', autocommit = 1, group_concat_max_len = 4096, lock_wait_timeout = %d"+
		" /*M! , max_statement_time = %.3f */ /*!50708 , max_execution_time = %d */",
		int(math.Ceil(limits.LockTimeout.Seconds())), limits.QueryTimeout.Seconds(), limits.QueryTimeout.Milliseconds())
	return newPool(prepared{connector, []string{settings, "SET SESSION TRANSACTION READ ONLY"}}, limits, explainMySQL),
		"mysql://" + address + "/" + config.DBName, nil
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
	const lockWait, brokenView, noDefiner, killed, mariaDBTimeout, mysqlTimeout = 1205, 1356, 1449, 1927, 1969, 3024
	e, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case !ok || e.Number == killed || string(e.SQLState[:2]) == "08":
		return err
	case e.Number == lockWait:
		return errLocked
	case e.Number == mariaDBTimeout || e.Number == mysqlTimeout:
		return errTimeout
	case e.Number == brokenView || e.Number == noDefiner:
		return &refusal{message: e.Message}
	case string(e.SQLState[:2]) == "45":
		return &refusal{message: "a function that it calls signalled an error"}
	default:
		return refused(string(e.SQLState[:]), e.Message)
	}
}
