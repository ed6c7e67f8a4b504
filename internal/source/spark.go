package source

import (
	"errors"

	_ "github.com/apache/spark-connect-go/spark/sql" // the client
)

func openSpark(string) (engine, string, error) { return nil, "", errors.New("not built yet") }
