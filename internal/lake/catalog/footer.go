package catalog

import (
	"fmt"
	"os"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/fresnel/fresnel/internal/lake/format"
)

// CheckFooter says why this release cannot read f, whose bytes are at a local path.
func CheckFooter(f File, localPath string) error {
	local, err := os.Open(localPath)
	if err != nil {
		return fmt.Errorf("cannot open the lake's file %s: %w", f.Name, err)
	}
	defer local.Close()
	parsed, err := parquet.OpenFile(local, f.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("the lake's file %s is damaged; restore it, or move it out of the lake: %w", f.Name, err)
	}
	text, ok := parsed.Lookup(format.VersionKey)
	if !ok {
		// Other engines drop the key when they rewrite a file, and keep the columns.
		return nil
	}
	if version, err := strconv.Atoi(text); err != nil || version > format.Version {
		return fmt.Errorf("the lake's file %s has format version %q, and this release reads up to %d: upgrade fresnel",
			f.Name, text, format.Version)
	}
	return nil
}
