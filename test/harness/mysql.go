package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// MySQLPassword is that of the user fresnel, who may do anything.
const MySQLPassword = "only-for-this-suite"

// MySQL is a MySQL or a MariaDB on loopback.
type MySQL struct {
	*Process
	Address string // host:port
}

// NewMySQL starts a new server, from .tools/mysql.
func NewMySQL(t *testing.T) *MySQL {
	site, server := NewSite(t), Tool(t, "mysql/bin/mysqld")
	prepare(site, mysqlCommand(site, server, "--initialize-insecure"))
	return startMySQL(site, server, "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF")
}

// NewMariaDB starts a new server, from .tools/mariadb.
func NewMariaDB(t *testing.T) *MySQL {
	site, server := NewSite(t), Tool(t, "mariadb/usr/sbin/mariadbd")
	usr := filepath.Dir(filepath.Dir(server))
	libraries, err := filepath.Glob(filepath.Join(usr, "lib/*-linux-gnu"))
	require.NoError(t, err)
	site.Env = append(site.Env, "LD_LIBRARY_PATH="+strings.Join(libraries, ":"))

	// This is the heart of mariadb-install-db, which needs the client's package too.
	scripts, err := filepath.Glob(filepath.Join(usr, "share/m*/m*_system_tables.sql"))
	require.NoError(t, err)
	require.Len(t, scripts, 1)
	script, err := os.ReadFile(scripts[0])
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(site.Dir, "data"), 0o700))
	bootstrap := mysqlCommand(site, server, "--bootstrap", "--basedir="+usr)
	bootstrap.Stdin = strings.NewReader("CREATE DATABASE mysql;\nUSE mysql;\n" + string(script))
	prepare(site, bootstrap)
	return startMySQL(site, server, "--basedir="+usr, "--character-set-server=utf8mb4")
}

func mysqlCommand(site *Site, server string, args ...string) *exec.Cmd {
	me, err := user.Current()
	require.NoError(site.t, err)
	common := []string{"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(site.Dir, "data"), "--innodb-flush-log-at-trx-commit=0"}
	cmd := exec.Command(server, append(common, args...)...)
	cmd.Dir, cmd.Env = site.Dir, site.Env
	return cmd
}

func prepare(site *Site, cmd *exec.Cmd) {
	printed, err := cmd.CombinedOutput()
	require.NoError(site.t, err, "%s", printed)
}

func startMySQL(site *Site, server string, args ...string) *MySQL {
	m := &MySQL{Address: site.Endpoint()}
	host, port, _ := net.SplitHostPort(m.Address)
	users := site.Write("users.sql", fmt.Sprintf("CREATE USER fresnel IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO fresnel WITH GRANT OPTION;\n", MySQLPassword))
	args = append(args, "--bind-address="+host, "--port="+port, "--socket=socket", "--skip-name-resolve", "--init-file="+users)
	m.Process = site.Background(mysqlCommand(site, server, args...))
	require.NoError(site.t, m.WaitFor("being ready", func() bool { return strings.Contains(m.Log(), "ready for connections") }))
	return m
}
