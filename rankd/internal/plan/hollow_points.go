package plan

import (
	"errors"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// hollowGatherer finds no point in another rank's block, since it holds no positions.
type hollowGatherer struct {
	*ledger
	*device.Gathering
}

func (d hollowDevice) PlanGather(g *device.Gathering) (device.Gatherer, error) {
	return hollowGatherer{d.ledger, g}, nil
}

func (hollowDevice) PlanResample(device.Type) (device.Resampler, error) {
	return nil, errors.ErrUnsupported
}

func (hollowGatherer) WorkBytes(int) int { return 0 }
func (hollowGatherer) Close()            {}

func (g hollowGatherer) Gather(_ device.Columns, sources []device.Span, positions device.Columns, _ device.Span) error {
	const stencil = mesh.StencilWidth * mesh.StencilWidth * mesh.StencilWidth
	return g.add(1, len(sources)*min(stencil*positions.Count, decomp.Whole(g.Layout.Shape).Count())*g.Layout.Type.Size())
}

func (g hollowGatherer) Scatter(targets []device.Span, values, positions device.Columns) error {
	return g.Gather(values, targets, positions, device.Span{})
}

func (g hollowGatherer) Route(device.Span, device.Columns, device.Span, device.Span) error {
	return g.add(1, 0)
}

func (g hollowGatherer) Collect(_, _ device.Columns, _ device.Span, _ bool) error { return g.add(1, 0) }
func (g hollowGatherer) Pick(_, _ device.Columns, _ device.Span) error            { return g.add(1, 0) }

type hollowTableReader struct{ *ledger }

func (d hollowDevice) PlanLookup(*device.Lookup) (device.TableReader, error) {
	return hollowTableReader{d.ledger}, nil
}

func (r hollowTableReader) Look(dst, _, _ device.Span) error { return r.add(1, dst.Bytes) }
func (hollowTableReader) Close()                             {}
