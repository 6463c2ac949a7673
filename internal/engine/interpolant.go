package engine

import (
	"fmt"

	"github.com/rankd/rankd/internal/compiler/traits"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// staggering has a bit for each axis along which values lie on the cells.
type staggering byte

func (s staggering) onCells(axis int) bool { return s&(1<<axis) != 0 }

func staggeringOf(t traits.Traits) (s staggering, err error) {
	for axis, along := range t {
		onCells, err := along.OnCells()
		if err != nil {
			return 0, fmt.Errorf("a field cannot be interpolated along %s: %w", decomp.AxisName(axis), err)
		}
		if onCells {
			s |= 1 << axis
		}
	}
	return s, nil
}

// choosingStaggerings is the outcome of an operation whose choice has the staggering of each of some facets.
func choosingStaggerings(facets []traits.Traits) (o outcome) {
	choice := make([]byte, len(facets))
	for i, t := range facets {
		s, clash := staggeringOf(t)
		if choice[i] = byte(s); clash != nil {
			o.clash = clash
		}
	}
	o.choice = string(choice)
	return o
}

func (f *field) ruler(axis int, s staggering) mesh.Ruler {
	ruler := f.grid.Axis(axis).Ruler(s.onCells(axis))
	if !f.spans[axis] {
		return ruler.Collapsed()
	}
	return ruler
}

func (g *grid) axes() [3]mesh.Axis { return [3]mesh.Axis{g.Axis(0), g.Axis(1), g.Axis(2)} }

func checkHasPlaces(fields ...*field) error {
	for _, f := range fields {
		if f.grid.holdsModes {
			return invalid("the modes of a spectrum lie at no positions, so they cannot be interpolated")
		}
	}
	return nil
}

// realPart returns the view of a real or imaginary part.
func realPart(v device.View, part int) device.View {
	parts := partsOf(v.Type)
	v.Type, v.Offset = v.Type.Real(), v.Offset*parts+part
	for axis := range v.Stride {
		v.Stride[axis] *= parts
	}
	return v
}

// interpolant gathers some facets that lie alike, in one pass. It reads no ghosts: each rank
// gives the part of a stencil's sum that its block holds, and the caller adds those up.
type interpolant struct {
	device.Gatherer
	sources []facet
	first   int  // the number of the first among all that its operation reads
	isEmpty bool // whether this rank holds none of their values
}

// planInterpolants groups the facets of twin fields, given a choice of choosingStaggerings. They are the caller's to close, even on an error.
func (e *Engine) planInterpolants(sources []facet, choice string) (all []*interpolant, err error) {
	f := sources[0].field
	for first := 0; first < len(sources); {
		last := first + 1
		for last < min(len(sources), first+device.MostGathered) && choice[last] == choice[first] {
			last++
		}
		spec := &device.Gathering{Blocks: f.grid.Owners(f.spans).Boxes, Own: e.rank, Layout: realPart(f.block, 0)}
		for axis := range spec.Rulers {
			spec.Rulers[axis] = f.ruler(axis, staggering(choice[first]))
		}
		gatherer, err := e.dev.PlanGather(spec)
		if err != nil {
			return all, err
		}
		all, first = append(all, &interpolant{gatherer, sources[first:last], first, spec.Blocks[e.rank].Empty()}), last
	}
	return all, nil
}

func closeInterpolants(all []*interpolant) {
	for _, in := range all {
		in.Close()
	}
}

// checkInterpolable takes the first of some twin fields.
func checkInterpolable(f *field) error {
	if f.Type.IsComplex() && f.block.Groups.Step != 0 {
		return invalid("a complex field that is stored as %v cannot be interpolated; reorder it first", f.Format)
	}
	return checkHasPlaces(f)
}

func (in *interpolant) spans() []device.Span {
	spans := make([]device.Span, len(in.sources))
	for i, source := range in.sources {
		data, skipped := source.field.data, source.part*source.field.Type.Real().Size()
		spans[i] = data.Slice(skipped, data.Bytes-skipped)
	}
	return spans
}

// gather fills a column for each of its sources.
func (in *interpolant) gather(values, positions device.Columns, work device.Span) error {
	return in.Gather(values, in.spans(), positions, work)
}

// scatter adds a column to each of its sources.
func (in *interpolant) scatter(values, positions device.Columns) error {
	return in.Scatter(in.spans(), values, positions)
}

// own returns its columns among those of all the operation's sources.
func (in *interpolant) own(all device.Columns) device.Columns {
	all.Starts = all.Starts[in.first:][:len(in.sources)]
	return all
}

// gatherListed fills a span with this rank's part of the values at some listed points, one point after another.
func (e *Engine) gatherListed(interpolants []*interpolant, values, positions, work device.Span) error {
	points := positions.Bytes / (3 * scalarBytes)
	if interpolants[0].isEmpty {
		return e.dev.Zero(values)
	}
	columns := device.Interleaved(values, values.Bytes/(points*scalarBytes), points)
	for _, in := range interpolants {
		if err := in.gather(in.own(columns), device.Interleaved(positions, 3, points), work); err != nil {
			return err
		}
	}
	return nil
}

// listedWorkBytes is 0 with members, which would each need their own.
func (e *Engine) listedWorkBytes(in *interpolant, points int) int {
	if e.members != nil {
		return 0
	}
	return in.WorkBytes(points)
}
