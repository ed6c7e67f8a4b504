package dialect

import "github.com/fresnel/fresnel/internal/source"

type spark struct {
	*source.Source
}
