package spectral

import (
	"cmp"
	"slices"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
)

// Systems is a linear operator on the cells of a grid with walls. In a basis of
// Fourier modes along periodic axes and cosines along bounded ones, it couples only
// the modes of a line along one bounded axis, as in a device.Banded.
type Systems struct {
	// Bounded axes have one cell fewer than the layout has points.
	Bounded [3]bool
	Axis    int
	Rows    []device.BandRow
	Gap     int
	// Weights returns those of the line through a mode.
	Weights func(mode [3]int) device.Weights
	// Found, if not nil, serves only solves with the same layout, walls and axis.
	Found *Arrangements
}

// wallBuilder plans the inverse of a Systems. One real FFT serves all axes: along
// bounded ones the cells are folded before it, and pairs of modes turned after it.
type wallBuilder struct {
	*builder
	Systems
	arrangement
}

// NewSolve plans the transform, the solves and the transform back. Both ends have
// the layout and the default format. The last plane of a bounded axis is ignored
// in the source, and is 0 in the target.
func NewSolve(m exchange.Mover, blocks decomp.Layout, t device.Type, systems Systems) (*Plan, error) {
	field := exchange.Array{Boxes: blocks.Boxes, Type: t, Format: layout.Default()}
	way := cmp.Or(systems.Found, &Arrangements{}).of(blocks, t, systems)
	b, stages := wallBuilder{newBuilder(m, blocks, field, field), systems, way.arrangement}, way.stages
	b.grid.Procs, b.spareTarget = b.procs, field.Bytes(b.rank)

	values := *stages[0].values
	if !way.startsInBlocks {
		b.move(b.next(values, false))
	}
	b.fold(b.next(values, false), b.foldedFirst(), false)
	for i := range stages {
		b.forwardStage(stages, i)
	}
	b.solveLines()
	for i := range slices.Backward(stages) {
		b.inverseStage(stages, i)
	}
	if way.startsInBlocks {
		b.fold(b.end, b.foldedFirst(), true)
	} else {
		b.fold(b.next(values, false), b.foldedFirst(), true)
		b.move(b.end)
	}
	b.clearLastPlanes()
	return b.finish()
}

// allBounded reports whether even the halved axis has walls. The real and the
// imaginary part of its mode k are then turned into the cosines k and n-k.
func (b wallBuilder) allBounded() bool { return b.Bounded[b.order[0]] }

// foldedFirst lists the bounded axes that are whole in the first pencils. The
// others are folded after their transposes.
func (b wallBuilder) foldedFirst() (axes []int) {
	for axis, bounded := range b.Bounded {
		if bounded && b.procs[axis] == 1 {
			axes = append(axes, axis)
		}
	}
	return axes
}

func (b wallBuilder) forwardStage(stages []stage, i int) {
	s, axis := stages[i], stages[i].axes[0]
	if b.procs[axis] > 1 {
		b.transpose(b.next(s.array, false), axis)
		if b.Bounded[axis] {
			b.fold(b.next(s.array, false), []int{axis}, false)
		}
	}
	to := b.at
	if s.values != nil {
		to = b.next(s.array, false)
	}
	b.fft(to, s.axes, false)
	b.turn(s, false)
}

func (b wallBuilder) inverseStage(stages []stage, i int) {
	s, axis := stages[i], stages[i].axes[0]
	b.turn(s, true)
	to := b.at
	if s.values != nil {
		to = b.next(*s.values, false)
	}
	b.fft(to, s.axes, true)
	if b.procs[axis] > 1 {
		if b.Bounded[axis] {
			b.fold(b.next(s.array, false), []int{axis}, true)
		}
		b.transpose(b.next(stages[i-1].array, false), axis)
	}
}

// fold copies the cells within each rank, into the FFT's order along some whole axes, or back.
func (b wallBuilder) fold(to place, axes []int, inverse bool) {
	b.foldCells(to, b.cells, axes, inverse)
}

func (b *builder) foldCells(to place, cells [3]int, axes []int, inverse bool) {
	from, mover := b.at, b.mover
	b.at = to
	shared := b.box(from.Array).Intersect(b.box(to.Array))
	if shared.Empty() {
		return
	}
	part := func(p place) device.View { return p.View(b.rank).Part(shared.Within(b.box(p.Array))) }
	copies := []ends{{stored: part(to), natural: part(from)}}
	if inverse {
		copies = []ends{{stored: part(from), natural: part(to)}}
	}
	for _, axis := range axes {
		var halves []ends
		for _, whole := range copies {
			halves = append(halves, folded(axis, cells[axis]).split(whole)...)
		}
		copies = halves
	}
	for _, c := range copies {
		dst, src := c.stored, c.natural
		if inverse {
			dst, src = src, dst
		}
		b.steps = append(b.steps, func(m *memory) error { return mover.Copy(dst.In(m[to.slot]), src.In(m[from.slot])) })
	}
}

// turn makes cosine coefficients of a stage's modes, or back, on each of its
// bounded axes but that of the lines, which the device turns as it solves.
func (b wallBuilder) turn(s stage, inverse bool) {
	if s.values != nil && b.allBounded() {
		modes := b.at
		b.at.Array = *s.values
		b.twiddle(inverse)
		b.at = modes
	}
	if middle := b.order[1]; b.Bounded[middle] && slices.Contains(s.axes, middle) {
		b.turnPairs(middle, inverse)
	}
}

// turnPairs turns the complex modes m and n-m of a whole axis as device.Banded does.
// A mode without a partner would only be scaled, which the solves do not notice.
func (b wallBuilder) turnPairs(axis int, inverse bool) {
	n, view := b.cells[axis], b.at.View(b.rank)
	var pairs decomp.Box
	low := device.Array{Type: view.Type.Real()}
	for i, a := range b.at.Format.Order {
		pairs.Hi[i], low.Stride[i] = view.Shape[a], 2*view.Stride[a]
	}
	along := slices.Index(b.at.Format.Order[:], axis)
	if pairs = pairs.WithRange(along, 1, (n+1)/2); pairs.Empty() {
		return
	}
	high := low
	low.Offset, high.Offset, high.Stride[along] = low.Stride[along], (n-1)*low.Stride[along], -low.Stride[along]

	f := newFormula(low.Type, pairs, 1)
	scale := 0.5
	if inverse {
		scale = 1
	}
	re := f.Profile(along, func(m int) float64 { return scale * real(device.CosineTurn(m, n)) })
	im := f.Profile(along, func(m int) float64 { return scale * imag(device.CosineTurn(m, n)) })
	var refs [4]int
	var in [4]expr.ID
	for i, part := range []device.Array{low, low, high, high} {
		part.Offset += i % 2
		refs[i] = f.array(b.at.slot, part)
		in[i] = f.load(refs[i])
	}
	for i, value := range turned(f, re, im, in, inverse) {
		f.store(refs[i], value)
	}
	b.apply(f)
}

// turned returns the new real and imaginary parts of a low and a high mode.
func turned(f *Formula, re, im expr.ID, in [4]expr.ID, inverse bool) [4]expr.ID {
	add := func(a, b expr.ID) expr.ID { return f.Call(expr.Add, a, b) }
	sub := func(a, b expr.ID) expr.ID { return f.Call(expr.Sub, a, b) }
	// rotate multiplies a + ib by re + i im.
	rotate := func(a, b expr.ID) (expr.ID, expr.ID) {
		return sub(f.Mul(re, a), f.Mul(im, b)), add(f.Mul(im, a), f.Mul(re, b))
	}
	if inverse {
		evenRe, oddIm := rotate(in[0], in[2])
		evenIm, minusOddRe := rotate(in[1], in[3])
		return [4]expr.ID{add(evenRe, minusOddRe), sub(evenIm, oddIm), sub(evenRe, minusOddRe), add(evenIm, oddIm)}
	}
	highRe, lowRe := rotate(sub(in[3], in[1]), add(in[0], in[2]))
	highIm, lowIm := rotate(sub(in[0], in[2]), add(in[1], in[3]))
	return [4]expr.ID{lowRe, lowIm, highRe, highIm}
}

// solveLines has the device solve, with the slot that the data are not in as work space.
func (b wallBuilder) solveLines() {
	box, data, spare := b.box(b.at.Array), b.at.slot, first+second-b.at.slot
	if box.Empty() {
		return
	}
	systems := &device.Banded{
		Type: b.at.Type.Real(), Lines: box.Count() / len(b.Rows), Rows: b.Rows, Gap: b.Gap, Weights: b.weightsIn(box),
	}
	var solver device.BandSolver
	// It comes first, because kernels need the final sizes of the slots.
	b.pending = slices.Insert(b.pending, 0, func() (err error) {
		if solver, err = b.mover.Device.PlanBanded(systems); err == nil {
			b.closers = append(b.closers, solver.Close)
			b.bytes[spare] = max(b.bytes[spare], solver.WorkBytes())
		}
		return err
	})
	b.steps = append(b.steps, func(m *memory) error { return solver.Solve(m[data], m[spare]) })
}

// weightsIn lists the weights of the lines in a box, with the scale that the FFTs leave.
func (b wallBuilder) weightsIn(box decomp.Box) (weights []device.Weights) {
	halved, middle := b.order[0], b.order[1]
	scale := float64(decomp.Whole(b.cells).Count())
	if b.allBounded() {
		scale /= float64(b.cells[halved]) // twiddle has it
	}
	add := func(mode [3]int) {
		w := b.Weights(mode)
		weights = append(weights, device.Weights{Diagonal: scale * w.Diagonal, Band: scale * w.Band})
	}
	for j := box.Lo[middle]; j < box.Hi[middle]; j++ {
		for k := box.Lo[halved]; k < box.Hi[halved]; k++ {
			var mode [3]int
			mode[halved], mode[middle] = k, j
			if add(mode); b.allBounded() {
				mode[halved] = (b.cells[halved] - k) % b.cells[halved]
				add(mode)
			}
		}
	}
	return weights
}

// clearLastPlanes zeroes the points of the target that are no cells.
func (b wallBuilder) clearLastPlanes() {
	for axis, cells := range b.cells {
		b.clearPlane(b.end, axis, cells, first)
	}
}

// clearPlane zeroes the points with an index along an axis, if the rank has any. It overwrites the spare slot.
func (b *builder) clearPlane(at place, axis, index int, spare slot) {
	box, mover := b.box(at.Array), b.mover
	plane := box.Intersect(box.WithRange(axis, index, index+1))
	if plane.Empty() {
		return
	}
	view := at.View(b.rank).Part(plane.Within(box))
	bytes := plane.Count() * view.Type.Size()
	b.bytes[spare] = max(b.bytes[spare], bytes)
	b.steps = append(b.steps, func(m *memory) error {
		zeros := m[spare].Slice(0, bytes)
		if err := mover.Device.Zero(zeros); err != nil {
			return err
		}
		return mover.Copy(view.In(m[at.slot]), zeros.Dense(view.Type, view.Shape))
	})
}
