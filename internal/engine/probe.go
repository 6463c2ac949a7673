package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/mesh"
	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// interpolated looks up the fields on the mesh of a Gather, a Scatter or a Probe.
func (c *compiler) interpolated(names []string) ([]*field, error) {
	if len(names) < 1 || len(names) > maxHaloFields {
		return nil, fmt.Errorf("it takes 1 to %d fields on the mesh, not %d", maxHaloFields, len(names))
	}
	sources, err := c.twins(names...)
	if err != nil {
		return nil, err
	}
	if sources[0].Type.IsComplex() {
		return nil, fmt.Errorf("%q is %v, but a real field is needed", names[0], sources[0])
	}
	return sources, checkInterpolable(sources[0])
}

// keepInterpolants plans those of an operation, for as long as the program lasts.
func (c *compiler) keepInterpolants(sources []*field, choice string) ([]*interpolant, error) {
	interpolants, err := c.planInterpolants(facetsOf(sources...), choice)
	c.program.closers = append(c.program.closers, func() { closeInterpolants(interpolants) })
	return interpolants, err
}

func (c *compiler) probe(m *pb.Probe) ([]build, error) {
	sources, err := c.interpolated(m.GetSources())
	if err != nil {
		return nil, err
	}
	if err := mesh.CheckPoints(sources[0].grid.axes(), m.GetPoints()); err != nil {
		return nil, err
	}
	names, points := m.GetScalars(), len(m.GetPoints())/3
	if points == 0 || len(names) != points*len(sources) {
		return nil, fmt.Errorf("it has %d scalars for %d sources at %d points; give one point or more, and a scalar for each value", len(names), len(sources), points)
	}
	var slots []byte
	for i, name := range names {
		slot, known := slices.BinarySearch(c.program.scalarNames, name)
		if !known || slices.Index(names, name) < i {
			return nil, fmt.Errorf("%.64q is not a scalar of the program, or is given twice", name)
		}
		slots = binary.LittleEndian.AppendUint32(slots, uint32(slot))
	}
	return c.adapting(facetsOf(sources...), choosingStaggerings, func(choice string) ([]build, error) {
		return []build{func() (func() error, error) { return c.buildProbe(sources, choice, m.GetPoints(), slots) }}, nil
	})
}

func (c *compiler) buildProbe(sources []*field, choice string, positions []float64, slotBytes []byte) (_ func() error, err error) {
	p, count := c.program, len(slotBytes)/device.IndexBytes
	var places, slots memory
	p.closers = append(p.closers, places.release, slots.release)
	interpolants, err := c.keepInterpolants(sources, choice)
	if err == nil {
		places, err = c.upload(positions)
	}
	if err == nil {
		slots, err = c.pool.get(len(slotBytes))
	}
	if err != nil {
		return nil, err
	}
	c.reserve(count * scalarBytes)
	return func() error {
		values := p.scratch.Slice(0, count*scalarBytes)
		if err := cmp.Or(c.gatherListed(interpolants, values, places.Span, device.Span{}), c.sumOverRanks(values)); err != nil {
			return err
		}
		scalars := device.Columns{Starts: []device.Span{p.scalars.Span}, Step: 1}
		return interpolants[0].Collect(scalars, device.Interleaved(values, 1, count), slots.Span, false)
	}, c.dev.Write(slots.Span, slotBytes)
}

// sumOverRanks gives every rank the sums of some float64 values, added in rank order.
func (e *Engine) sumOverRanks(values device.Span) error {
	if e.comm.Size() == 1 {
		return nil
	}
	mine := make([]float64, values.Bytes/scalarBytes)
	if err := e.dev.Read(wire.Bytes(mine), values); err != nil {
		return err
	}
	all, err := e.comm.AllGather(mine)
	if err != nil {
		return err
	}
	sums := make([]float64, len(mine))
	for _, part := range all {
		for i, value := range part {
			sums[i] += value
		}
	}
	return e.dev.Write(values, wire.Bytes(sums))
}
