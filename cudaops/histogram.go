//go:build cuda

package cudaops

import (
	_ "embed"

	"github.com/rankd/rankd/internal/device"
)

//go:embed histogram.cu
var histogramSource string

type histogram struct {
	gpu       *gpu
	module    *moduleUse
	function  function
	pairBytes int
}

func (g *gpu) PlanHistogram(t device.Type) (device.Histogram, error) {
	module, err := g.useModule(histogramSource)
	if err != nil {
		return nil, err
	}
	h := &histogram{gpu: g, module: module, pairBytes: 2 * t.Size()}
	if h.function, err = module.function("histogram_" + t.String()); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *histogram) Add(totals device.Span, columns int, pairs device.Span) error {
	const threads = 128
	arguments := []uint64{uint64(start(totals)), uint64(columns), uint64(start(pairs)), uint64(pairs.Bytes / h.pairBytes)}
	return h.gpu.launch(h.function, (columns+threads-1)/threads, threads, arguments)
}

func (h *histogram) Close() { h.gpu.retire(h.module) }
