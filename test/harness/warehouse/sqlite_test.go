package warehouse

import "testing"

func TestFiguresOnSQLite(t *testing.T) { NewSQLite(t).CheckSameFigures() }
func TestFaultsOnSQLite(t *testing.T)  { NewSQLite(t).CheckFaults() }
