package engine

import (
	"fmt"
	"slices"

	"github.com/rankd/rankd/internal/compiler/traits"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
	"github.com/rankd/rankd/internal/grid/mesh"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// fold sums a view over the axes that it does not keep, by adding halves onto
// halves, which is deterministic and accurate. It returns the view of the sums,
// at the corner of the one that it overwrites.
func (e *Engine) fold(view device.View, keep [3]bool) (device.View, error) {
	for axis, kept := range keep {
		for !kept && view.Shape[axis] > 1 {
			half := lowerHalf(view, axis)
			if err := e.addUpperHalf(half, view, axis); err != nil {
				return view, err
			}
			view = half
		}
	}
	return view, nil
}

func lowerHalf(view device.View, axis int) device.View {
	return view.Part(decomp.Whole(view.Shape).WithRange(axis, 0, (view.Shape[axis]+1)/2))
}

// addUpperHalf adds the points of view that are not in its lower half to half.
func (e *Engine) addUpperHalf(half, view device.View, axis int) error {
	upper := decomp.Whole(view.Shape).WithRange(axis, half.Shape[axis], view.Shape[axis])
	if upper.Empty() {
		return nil
	}
	return e.dev.CopyView(half.Part(decomp.Whole(upper.Shape())), view.Part(upper), true)
}

// averager sums a field into a plane or profile. Each rank folds its block; the
// ranks' sums are then stacked along the folded axes, and folded again.
type averager struct {
	*Engine
	program        *program
	source, target *field
	firstAxis      int // along which the block is halved on its way into the scratch
	plan           *exchange.Plan
	// Places in the scratch, after the plan's own.
	half, partial, stack scratchArray
}

// scratchArray is a dense float64 array in a program's scratch.
type scratchArray struct {
	offset int
	shape  [3]int
}

func (a scratchArray) bytes() int { return decomp.Whole(a.shape).Count() * device.Float64.Size() }
func (a scratchArray) end() int   { return device.Aligned(a.offset + a.bytes()) }

func (a scratchArray) span(p *program) device.Span { return p.scratch.Slice(a.offset, a.bytes()) }
func (a scratchArray) view(p *program) device.View { return a.span(p).Dense(device.Float64, a.shape) }

func (c *compiler) average(m *pb.Average) ([]build, error) {
	fields, err := c.realFieldsOfGrid(m.GetTarget(), m.GetSource())
	if err != nil {
		return nil, err
	}
	target, source := fields[0], fields[1]
	if source.spans != allAxes() || target.spans == allAxes() {
		return nil, fmt.Errorf("an average goes from a whole field to a plane or profile; %w", clash(m.GetSource(), source, m.GetTarget(), target))
	}
	a := c.newAverager(target, source)
	infer := func(before []traits.Traits) outcome {
		return placeAverage(source.grid.Forms, before[1], target.spans, m.GetSum())
	}
	return c.adapting(facetsOf(target, source), infer, func(choice string) ([]build, error) { return c.planAverage(a, m, choice) })
}

func (c *compiler) newAverager(target, source *field) *averager {
	a := &averager{Engine: c.Engine, program: c.program, source: source, target: target, firstAxis: -1}
	for axis, n := range source.box.Shape() {
		if !target.spans[axis] && (a.firstAxis < 0 || n >= source.box.Shape()[a.firstAxis]) {
			a.firstAxis = axis
		}
	}
	s := source.grid.stackingOf(target.spans)
	a.plan = s.plan
	a.half = scratchArray{a.plan.ScratchBytes(), lowerHalf(source.block, a.firstAxis).Shape}
	a.partial = scratchArray{a.half.end(), s.From.Boxes[c.rank].Shape()}
	a.stack = scratchArray{a.partial.end(), s.To.Boxes[c.rank].Shape()}
	c.reserve(a.stack.end())
	c.touchAll(source)
	return a
}

// placeAverage chooses, for each axis, whether to add up cells between walls: 1 if so.
func placeAverage(forms [3]mesh.Form, source traits.Traits, kept [3]bool, plainSum bool) (o outcome) {
	var choice [3]byte
	for axis, form := range forms {
		if kept[axis] || form.IsPeriodic() {
			continue
		}
		if cells, err := source[axis].OnCells(); cells {
			choice[axis] = 1
		} else if err != nil && !plainSum {
			o.clash = fmt.Errorf("the source along %s: %w", decomp.AxisName(axis), err)
		}
	}
	o.after, o.choice = []traits.Traits{source}, string(choice[:])
	return o
}

func (c *compiler) planAverage(a *averager, m *pb.Average, choice string) ([]build, error) {
	count := 1 // of the points that weigh alike
	var w weights
	for axis, kept := range a.target.spans {
		switch line, cells := a.source.grid.Axis(axis), choice[axis] == 1; {
		case m.GetSum() && cells:
			w[axis] = append(slices.Repeat([]float64{1}, line.Cells()), 0)
		case m.GetSum() || kept:
		case line.IsPeriodic():
			count *= line.Vertices
		case cells:
			w[axis] = line.CellWeights()
		default:
			w[axis] = line.VertexWeights()
		}
	}
	divide, err := c.passes(pointwise(&pb.Assignment{Target: m.GetTarget(), Expression: fmt.Sprint(m.GetTarget(), "/", count)}), "")
	return slices.Concat(c.halve(a, w), ready(a.sum), divide), err
}

// halve adds the two halves of the weighted block into the averager's half.
func (c *compiler) halve(a *averager, w weights) []build {
	box, axis := a.source.box, a.firstAxis
	if box.Empty() {
		return nil
	}
	if w.isUniform() {
		return ready(a.addHalves)
	}
	var builds []build
	middle := box.Lo[axis] + a.half.shape[axis]
	for i, part := range []decomp.Box{box.WithRange(axis, box.Lo[axis], middle), box.WithRange(axis, middle, box.Hi[axis])} {
		if !part.Empty() {
			builds = append(builds, func() (func() error, error) { return c.buildWeighing(a.half, a.source, part, w, i > 0) })
		}
	}
	return builds
}

func (a *averager) addHalves() error {
	half := a.half.view(a.program)
	if err := a.mover(a.source.grid).Copy(half, lowerHalf(a.source.view(), a.firstAxis)); err != nil {
		return err
	}
	return a.addUpperHalf(half, a.source.view(), a.firstAxis)
}

func pointwise(assignments ...*pb.Assignment) *pb.Sweep {
	return &pb.Sweep{Stages: []*pb.Stage{{Assignments: assignments}}}
}

// stacked places each block's sums, along the axes that are not kept, by the
// order of the blocks' corners; and gives each rank the stack under its block.
func stacked(blocks []decomp.Box, keep [3]bool) (partials, stacks exchange.Array) {
	partials = exchange.Array{Boxes: slices.Clone(blocks), Type: device.Float64, Format: layout.Default()}
	stacks = exchange.Array{Boxes: slices.Clone(blocks), Type: device.Float64, Format: layout.Default()}
	for axis, kept := range keep {
		if kept {
			continue
		}
		var corners []int
		for _, block := range blocks {
			corners = append(corners, block.Lo[axis])
		}
		slices.Sort(corners)
		corners = slices.Compact(corners)
		for rank, block := range blocks {
			level, _ := slices.BinarySearch(corners, block.Lo[axis])
			partials.Boxes[rank] = partials.Boxes[rank].WithRange(axis, level, level+min(1, block.Shape()[axis]))
			stacks.Boxes[rank] = stacks.Boxes[rank].WithRange(axis, 0, len(corners))
		}
	}
	return partials, stacks
}

func (a *averager) sum() error {
	p, mover := a.program, a.mover(a.source.grid)
	if !a.source.box.Empty() {
		if err := a.foldInto(a.partial.view(p), a.half.view(p)); err != nil {
			return err
		}
	}
	if a.stack.bytes() > 0 { // irregular blocks leave gaps in it
		if err := a.dev.Zero(a.stack.span(p)); err != nil {
			return err
		}
	}
	if err := mover.Run(a.plan, p.scratch.Span, exchange.Ends{To: a.stack.span(p), From: a.partial.span(p)}); err != nil || a.stack.bytes() == 0 {
		return err
	}
	return a.foldInto(a.target.view(), a.stack.view(p))
}

func (a *averager) foldInto(dst, src device.View) error {
	sums, err := a.fold(src, a.target.spans)
	if err != nil {
		return err
	}
	return a.mover(a.source.grid).Copy(dst, sums)
}
