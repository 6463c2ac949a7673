package engine

import (
	"gonum.org/v1/gonum/floats"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// An analysis runs programs on fields of its own, and replies with the few numbers that they leave.

// subject is the fields of an analysis: whole, real, of one grid, and with their values at the same places.
type subject struct {
	fields []*field
	grid   *grid
	cells  [3]bool // along which they lie on cells
}

// wholeRealField names the analysis in its errors.
func (e *Engine) wholeRealField(analysis, handle string) (*field, error) {
	f, err := lookup[*field](e, handle)
	if err != nil {
		return nil, err
	}
	if f.spans != allAxes() || f.Type.IsComplex() {
		return nil, invalid("%s needs a whole real field, but this one is %v", analysis, f)
	}
	return f, f.grid.refuseMembers(analysis)
}

func (e *Engine) subjectOf(analysis string, handles ...string) (s subject, err error) {
	for _, handle := range handles {
		f, err := e.wholeRealField(analysis, handle)
		if err != nil {
			return s, err
		}
		var cells [3]bool
		for axis, along := range (facet{field: f}).traits() {
			if cells[axis], err = along.OnCells(); err != nil {
				return s, invalid("the field along %s: %v", decomp.AxisName(axis), err)
			}
		}
		switch {
		case s.grid != nil && f.grid != s.grid:
			return s, invalid("%s needs its fields on one grid; redistribute one of them", analysis)
		case s.grid != nil && cells != s.cells:
			return s, invalid("%s needs its fields at the same places, but only one lies on cells; interpolate with ivp or ipv", analysis)
		}
		s = subject{append(s.fields, f), f.grid, cells}
	}
	return s, nil
}

// precision is float32 if all the fields are.
func (s subject) precision() device.Type {
	for _, f := range s.fields {
		if f.Type == device.Float64 {
			return device.Float64
		}
	}
	return device.Float32
}

// coordinates returns those of the indices that hold a value.
func (s subject) coordinates(axis int) []float64 {
	line := s.grid.Axis(axis)
	if s.cells[axis] {
		return line.CellCoordinates()[:line.Cells()]
	}
	return line.Coordinates()
}

// boxOf returns the points of a request's box that hold a value.
func (s subject) boxOf(m *pb.Box) (decomp.Box, error) {
	box, err := boxIn(m, s.grid.Shape)
	if err != nil {
		return box, err
	}
	for axis, onCells := range s.cells {
		if onCells {
			box.Hi[axis] = min(box.Hi[axis], s.grid.Axis(axis).Cells())
		}
	}
	if box.Empty() {
		return box, invalid("box %v holds none of the field's values", wire.Bounds(m))
	}
	return box, nil
}

// workshop makes an analysis's work space, which lasts until its call is rolled back. After the first
// failure it makes nothing more, and what it returns must not be run.
type workshop struct {
	*Engine
	call *call
	err  error
}

// gridLike returns a grid with the mesh of another.
func (w *workshop) gridLike(other *grid, blocks decomp.Layout) *grid {
	g := &grid{engine: w.Engine, Grid: other.Grid, transport: other.transport, findings: &findings{}}
	g.Layout = blocks
	return g
}

func (w *workshop) newField(g *grid, t device.Type, format layout.Format, spans [3]bool) *field {
	f := &field{grid: g, spans: spans, Array: exchange.Array{Boxes: g.Collapse(spans).Boxes, Type: t, Format: format}}
	if w.placeField(f); w.err == nil {
		w.err = w.allocateField(w.call, f)
	}
	return f
}

func (w *workshop) newZeros(bytes int) device.Span {
	if w.err != nil {
		return device.Span{}
	}
	var m memory
	m, w.err = w.zeros(bytes)
	w.call.undo = append(w.call.undo, m.release)
	return m.Span
}

func (w *workshop) newProgram(g *grid, fields map[string]*field, m *pb.Program) (p *program) {
	if w.err == nil {
		p, w.err = w.compileOn(w.call, g, fields, m)
	}
	if w.err == nil {
		w.err = p.compiler.rehearse(w.call.ctx, nil, 1)
	}
	return p
}

// running returns the step that runs a program once.
func (e *Engine) running(p *program) func() error {
	return func() error { return e.iterate(p, 1, &record{}) }
}

func sweeping(sweep *pb.Sweep) *pb.Operation {
	return &pb.Operation{Kind: &pb.Operation_Sweep{Sweep: sweep}}
}

// addParts adds up the dense float64 arrays that the ranks hold, each of its box of a shape.
// Only rank 0 gets the sum, for only its reply is used.
func (e *Engine) addParts(shape [3]int, boxes []decomp.Box, own device.Span) ([]float64, error) {
	mine := make([]float64, boxes[e.rank].Count())
	if len(mine) > 0 {
		if err := e.dev.Read(wire.Bytes(mine), own); err != nil {
			return nil, err
		}
	}
	parts, err := e.comm.AllGather(mine)
	if err != nil || e.rank != 0 {
		return nil, err
	}
	sum := make([]float64, decomp.Whole(shape).Count())
	for rank, part := range parts {
		box := boxes[rank]
		for k := box.Lo[2]; len(part) > 0; k++ {
			for j := box.Lo[1]; j < box.Hi[1]; j++ {
				row := sum[shape[0]*(j+shape[1]*k):][box.Lo[0]:box.Hi[0]]
				floats.Add(row, part[:len(row)])
				part = part[len(row):]
			}
		}
	}
	return sum, nil
}
