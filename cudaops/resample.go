//go:build cuda

package cudaops

import (
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
)

type resampler struct {
	gpu      *gpu
	module   *moduleUse
	function function
}

func (g *gpu) PlanResample(t device.Type) (_ device.Resampler, err error) {
	r := &resampler{gpu: g}
	if r.module, err = g.useModule(interpolationSource()); err != nil {
		return nil, err
	}
	if r.function, err = r.module.function("resample_" + t.String()); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *resampler) Resample(dst, src device.View, axis int, table device.Span) error {
	along := src.Stride[axis]
	src.Stride[axis] = 0
	arguments := appendWords(appendWords(nil, dst.Shape[:]...), axis, int(start(table)))
	for _, v := range []device.View{dst, src} {
		arguments = appendWords(appendWords(arguments, int(base(v.Buffer))+v.Offset*v.Type.Size()), v.Stride[:]...)
	}
	blocks := (decomp.Whole(dst.Shape).Count() + pointThreads - 1) / pointThreads
	return r.gpu.launch(r.function, blocks, pointThreads, appendWords(arguments, along))
}

func (r *resampler) Close() { r.gpu.retire(r.module) }
