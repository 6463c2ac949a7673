package spectral

import (
	"slices"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/mpibridge"
)

// place is an array in a slot.
type place struct {
	exchange.Array
	slot slot
}

// builder follows the data from the source to the target, and lists the steps.
// Which messages it plans never depends on the rank; which copies it saves may.
type builder struct {
	*Plan
	mover  exchange.Mover
	rank   int
	grid   mpibridge.Cartesian
	layout decomp.Layout

	at, end place
	ffts    map[device.Transform]*plannedFFT
	// spareTarget is the bytes of the target that FFTs may use as work space.
	spareTarget int
	// pending makes the FFTs and kernels, once the slots of the arrays have their sizes.
	pending []func() error
	// parked says which slots hold an array that is needed later.
	parked [source]bool
	// tasks and transposition are what a further step may come to run beside.
	tasks         []*task
	transposition *transposition
}

func newBuilder(m exchange.Mover, layout decomp.Layout, from, to exchange.Array) *builder {
	return &builder{
		Plan: &Plan{}, mover: m, rank: m.Comm.Rank(), layout: layout,
		grid: mpibridge.Cartesian{Exchanger: m.Comm, Procs: layout.PencilGrid()},
		at:   place{from, source}, end: place{to, target}, ffts: map[device.Transform]*plannedFFT{},
	}
}

// finish takes the data to the target, and completes the plan.
func (b *builder) finish() (*Plan, error) {
	if b.at.slot != target {
		b.move(b.end)
	}
	b.cutTasks()
	return b.complete()
}

// complete makes the FFTs and kernels.
func (b *builder) complete() (*Plan, error) {
	for _, prepare := range b.pending {
		if err := prepare(); err != nil {
			b.Close()
			return nil, err
		}
	}
	return b.Plan, nil
}

func (b *builder) box(a exchange.Array) decomp.Box { return a.Boxes[b.rank] }

// alike reports whether two arrays have the same boxes, and the same form on this rank.
func (b *builder) alike(x, y exchange.Array) bool {
	return decomp.SameBoxes(x.Boxes, y.Boxes) && x.View(b.rank) == y.View(b.rank)
}

// next returns a place for an array, apart from the data. If the array will be
// the result, that is the target where it has the right form.
func (b *builder) next(a exchange.Array, result bool) place {
	if result && b.alike(a, b.end.Array) {
		return place{a, target}
	}
	s := first
	for s == b.at.slot || b.parked[s] {
		s++
	}
	b.bytes[s] = max(b.bytes[s], a.Bytes(b.rank))
	return place{a, s}
}

// fft transforms the data along some axes that are neighbours in its memory. If
// that is in place it is complex, and otherwise between real values and their modes.
func (b *builder) fft(to place, axes []int, inverse bool) {
	from, values := b.at, b.at
	if b.at = to; inverse {
		values = to
	}
	if b.box(values.Array).Empty() || len(axes) == 0 {
		return
	}
	transform := device.Transform{Type: values.Type.Real(), First: 2, Real: from.slot != to.slot}
	for i, axis := range values.Format.Order {
		transform.Shape[i] = b.box(values.Array).Shape()[axis]
		if slices.Contains(axes, axis) {
			transform.First, transform.Last = min(transform.First, i), i
		}
	}
	b.onPlanes(from, to, !slices.Contains(axes, lastAxis), func(planes int) planeWork {
		if planes > 0 {
			transform.Shape[2] = planes
		}
		planned := b.planFFT(transform)
		return func(to, from device.Span, m *memory) error {
			if inverse {
				return planned.Inverse(to, from, m[planned.work])
			}
			return planned.Forward(to, from, m[planned.work])
		}
	})
}

// plannedFFT has its FFT once the plan is finished.
type plannedFFT struct {
	device.FFT
	work slot
}

// planFFT returns the one FFT that serves all of a plan's uses of a transform.
func (b *builder) planFFT(t device.Transform) *plannedFFT {
	if planned := b.ffts[t]; planned != nil {
		return planned
	}
	planned := &plannedFFT{work: work}
	b.ffts[t] = planned
	b.pending = append(b.pending, func() (err error) {
		if planned.FFT, err = b.mover.Device.PlanFFT(t); err != nil {
			return err
		}
		b.closers = append(b.closers, planned.Close)
		if bytes := planned.WorkBytes(); bytes > 0 && bytes <= b.spareTarget {
			planned.work = target
		} else {
			b.bytes[work] = max(b.bytes[work], bytes)
		}
		return nil
	})
	return planned
}
