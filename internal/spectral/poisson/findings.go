package poisson

import (
	"sync"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/once"
	"github.com/rankd/rankd/internal/spectral"
)

// Findings keeps what the solves of one grid find alike on all ranks, which may therefore
// share it. The zero value is empty, and it is safe for concurrent use.
type Findings struct {
	findSlabs sync.Once
	slabs     spectral.Slabs
	areSlabs  bool

	// linesAreCheaper spares laying a line solve out only to price it.
	linesAreCheaper once.Map[solveKind, bool]
	arrangements    spectral.Arrangements
}

type solveKind struct {
	precision device.Type
	arrays    int
	hasYModes bool
}

func (f *Findings) slabsOf(layout decomp.Layout) (spectral.Slabs, bool) {
	f.findSlabs.Do(func() { f.slabs, f.areSlabs = spectral.SlabsOf(layout) })
	return f.slabs, f.areSlabs
}
