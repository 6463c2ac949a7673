//go:build cuda

package cudaops

import (
	"math"
	"slices"

	"github.com/rankd/rankd/internal/device"
)

const lookupThreads = 64

type tableReader struct {
	*device.Lookup
	gpu         *gpu
	module      *moduleUse
	function    function
	description device.Buffer // the kernel's Lookup
}

func (g *gpu) PlanLookup(l *device.Lookup) (_ device.TableReader, err error) {
	r := &tableReader{Lookup: l, gpu: g}
	if r.module, err = g.useModule(interpolationSource()); err != nil {
		return nil, err
	}
	if r.function, err = r.module.function("lookup_" + l.Type.String()); err == nil {
		r.description, err = g.upload(r.descriptionWords())
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *tableReader) descriptionWords() []uint64 {
	xs, ys, zs := r.Coordinates[0], r.Coordinates[1], r.Coordinates[2]
	words := appendWords(nil, slices.Concat([]int{len(xs), len(ys), len(zs)}, r.Nodes[:], r.Slots[:])...)
	for _, value := range slices.Concat(r.Periods[:], []float64{r.Beyond}, xs, ys, zs) {
		words = append(words, math.Float64bits(value))
	}
	return words
}

func (r *tableReader) Look(dst, table, scalars device.Span) error {
	arguments := appendWords(nil, int(base(r.description)), int(start(table)),
		int(start(scalars)), device.Pitch(scalars.Buffer)/device.Float64.Size(), int(start(dst)), device.Pitch(dst.Buffer)/r.Type.Size())
	return r.gpu.launchEach(device.Chosen(dst.Buffer), r.function, len(r.Coordinates[1])*len(r.Coordinates[2]), lookupThreads, arguments)
}

func (r *tableReader) Close() {
	r.gpu.retire(r.module)
	r.gpu.Free(r.description)
}
