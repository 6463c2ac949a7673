package engine

import (
	"fmt"
	"math"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// shiftBlend gathers the shifted band beside the points that it is blended into,
// so that bands may overlap, and then blends it in one pointwise pass.
func (c *compiler) shiftBlend(m *pb.ShiftBlend) ([]build, error) {
	fields, err := c.wholeFields(m.GetField())
	if err != nil {
		return nil, err
	}
	f, p := fields[0], c.program
	if err := checkBand(m, f); err != nil {
		return nil, err
	}
	shape, first := f.grid.Shape, int(m.GetStart()+m.GetOffset())
	planes := decomp.Whole(shape).WithRange(0, first, first+len(m.GetWeights()))
	band := exchange.Array{Boxes: make([]decomp.Box, len(f.Boxes)), Type: f.Type, Format: layout.Default()}
	for rank, block := range f.Boxes {
		band.Boxes[rank] = block.Intersect(planes)
	}
	plan := exchange.New(c.rank, exchange.Route{
		From: f.Array, To: band,
		Shift: [3]int{int(m.GetOffset()), 0, int(m.GetShift()) % shape[2]}, Period: [3]int{0, 0, shape[2]},
	})
	bandBytes, mover := device.Aligned(band.Bytes(c.rank)), c.mover(f.grid)
	c.reserve(bandBytes + plan.ScratchBytes())
	builds := ready(func() error {
		return mover.Run(plan, p.scratch.Slice(bandBytes, plan.ScratchBytes()), exchange.Ends{To: p.scratch.Span, From: f.data.Span})
	})
	if box := band.Boxes[c.rank]; !box.Empty() {
		c.touch(f, 3*box.Count())
		builds = append(builds, func() (func() error, error) {
			return c.buildBlend(f, box, m.GetWeights()[box.Lo[0]-first:box.Hi[0]-first])
		})
	}
	return append(builds, c.noting(write{field: f, box: planes})), nil
}

func checkBand(m *pb.ShiftBlend, f *field) error {
	if f.Type.IsComplex() {
		return fmt.Errorf("shift-blend needs a real field, but %q is %v", m.GetField(), f)
	}
	start, offset, planes := m.GetStart(), m.GetOffset(), len(m.GetWeights())
	if last := int64(f.grid.Shape[0] - planes); start < 0 || start > last || offset < -start || offset > last-start {
		return fmt.Errorf("%d weights with start %d and offset %d: the planes read and written must both lie within nx = %d",
			planes, start, offset, f.grid.Shape[0])
	}
	for i, weight := range m.GetWeights() {
		if math.IsNaN(weight) || math.IsInf(weight, 0) {
			return fmt.Errorf("weight %d is %v; all must be finite", i, weight)
		}
	}
	return nil
}

// buildBlend compiles f = w band + (1-w) f over a box, whose band starts the scratch.
func (c *compiler) buildBlend(f *field, box decomp.Box, weights []float64) (func() error, error) {
	table, err := c.upload(weights)
	c.program.closers = append(c.program.closers, table.release)
	if err != nil {
		return nil, err
	}
	var g expr.Graph
	load := func(array int) expr.ID { return g.Add(expr.Node{Op: expr.Load, Ref: array}) }
	old, band, weight := load(0), load(1), load(2)
	blend := g.Call(expr.Add, g.Call(expr.Mul, weight, band), g.Call(expr.Mul, g.Call(expr.Sub, g.Const(1), weight), old))
	k := c.newKernel(&device.Pass{
		Type: f.Type, Shape: box.Shape(), Origin: box.Lo, Global: f.grid.Shape,
		Nodes: g.Nodes, Stores: []device.Store{{Array: 0, Node: blend}},
	}, box.Count()*f.Type.Size())
	w := k.window(f, box, false)
	w.read, w.written = true, true
	k.addArray(w.memory, w.array(box.Lo, 0))
	k.addArray(&c.program.scratch, device.Dense(f.Type, box.Shape()))
	k.addArray(&table, device.Array{Type: device.Float64, Stride: [3]int{1, 0, 0}})
	c.compileKernel(k)
	return k.run, nil
}
