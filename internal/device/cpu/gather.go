package cpu

import (
	"unsafe"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/mesh"
)

const stencilPoints = mesh.StencilWidth * mesh.StencilWidth * mesh.StencilWidth

type gatherer[T float] struct {
	*device.Gathering
	team *team
}

func (d *cpuDevice) PlanGather(g *device.Gathering) (device.Gatherer, error) {
	if g.Layout.Type == device.Float32 {
		return gatherer[float32]{g, d.team}, nil
	}
	return gatherer[float64]{g, d.team}, nil
}

func (gatherer[T]) WorkBytes(int) int { return 0 }
func (gatherer[T]) Close()            {}

func columnsOf(c device.Columns, member int) (columns [][]float64) {
	for _, s := range c.Starts {
		columns = append(columns, elements[float64](bytesOf(s.OfMember(member))))
	}
	return columns
}

func indicesIn(s device.Span) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(bytesOf(s)))), s.Bytes/device.IndexBytes)
}

// tap is a node of a stencil along one axis.
type tap struct {
	offset int
	weight float64
}

// appendTaps adds those that lie in the own block.
func (g gatherer[T]) appendTaps(taps []tap, axis int, position float64) []tap {
	ruler, block := &g.Rulers[axis], &g.Blocks[g.Own]
	place := ruler.Place(position)
	first := ruler.First(place)
	weights := ruler.Weights(place, first)
	for m, weight := range weights[:ruler.Width] {
		if node := ruler.Node(first + m); node >= block.Lo[axis] && node < block.Hi[axis] {
			var point [3]int
			point[axis] = node - block.Lo[axis]
			taps = append(taps, tap{g.Layout.Element(point), weight})
		}
	}
	return taps
}

// stencil returns the taps of the position at an index of some columns.
func (g gatherer[T]) stencil(room *[3][mesh.StencilWidth]tap, coordinates [][]float64, index int) (taps [3][]tap) {
	for axis := range taps {
		taps[axis] = g.appendTaps(room[axis][:0], axis, coordinates[axis][index])
	}
	return taps
}

func (g gatherer[T]) Gather(values device.Columns, sources []device.Span, positions device.Columns, _ device.Span) error {
	coordinates := columnsOf(positions, 0)
	for member := range device.Chosen(sources[0].Buffer) {
		results, fields := columnsOf(values, member), make([][]T, len(sources))
		for c, s := range sources {
			fields[c] = elements[T](bytesOf(s.OfMember(member)))
		}
		err := g.team.Run(positions.Count, positions.Count*stencilPoints, func(_, point int) {
			var room [3][mesh.StencilWidth]tap
			taps := g.stencil(&room, coordinates, point*positions.Step)
			for c, field := range fields {
				results[c][point*values.Step] = weigh(field, &taps)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func weigh[T float](field []T, taps *[3][]tap) (sum float64) {
	if x := taps[0]; len(x) == mesh.StencilWidth && isRun(x) {
		return weighRuns(field[x[0].offset:], (*[mesh.StencilWidth]tap)(x), taps[1], taps[2])
	}
	for _, z := range taps[2] {
		plane := 0.0
		for _, y := range taps[1] {
			line, row := 0.0, field[z.offset+y.offset:]
			for _, x := range taps[0] {
				line += x.weight * float64(row[x.offset])
			}
			plane += y.weight * line
		}
		sum += z.weight * plane
	}
	return sum
}

func isRun(taps []tap) bool {
	for m, t := range taps {
		if t.offset != taps[0].offset+m {
			return false
		}
	}
	return true
}

// weighRuns is weigh for whole rows of neighbours in memory. Its sums do not wait for each other.
func weighRuns[T float](field []T, x *[mesh.StencilWidth]tap, ys, zs []tap) float64 {
	var a, b, c, d, e, f float64
	for _, z := range zs {
		for _, y := range ys {
			row, weight := (*[mesh.StencilWidth]T)(field[z.offset+y.offset:]), z.weight*y.weight
			a, b, c = a+weight*float64(row[0]), b+weight*float64(row[1]), c+weight*float64(row[2])
			d, e, f = d+weight*float64(row[3]), e+weight*float64(row[4]), f+weight*float64(row[5])
		}
	}
	return x[0].weight*a + x[1].weight*b + x[2].weight*c + x[3].weight*d + x[4].weight*e + x[5].weight*f
}

// Scatter gives each target to one worker, since stencils overlap.
func (g gatherer[T]) Scatter(targets []device.Span, values, positions device.Columns) error {
	coordinates, columns := columnsOf(positions, 0), columnsOf(values, 0)
	return g.team.Run(len(targets), len(targets)*positions.Count*stencilPoints, func(_, c int) {
		var room [3][mesh.StencilWidth]tap
		field := elements[T](bytesOf(targets[c]))
		for point := range positions.Count {
			taps := g.stencil(&room, coordinates, point*positions.Step)
			spread(field, &taps, columns[c][point*values.Step])
		}
	})
}

func spread[T float](field []T, taps *[3][]tap, value float64) {
	for _, z := range taps[2] {
		for _, y := range taps[1] {
			row, share := field[z.offset+y.offset:], value*z.weight*y.weight
			for _, x := range taps[0] {
				row[x.offset] += T(share * x.weight)
			}
		}
	}
}

func (g gatherer[T]) Route(counts device.Span, positions device.Columns, numbers, routed device.Span) error {
	coordinates, next := columnsOf(positions, 0), indicesIn(counts)
	var origins []uint32
	var entries []float64
	if numbers.Bytes > 0 {
		origins, entries = indicesIn(numbers), elements[float64](bytesOf(routed))
	}
	for point := range positions.Count {
		var position [3]float64
		var first [3]int
		for axis := range first {
			position[axis] = coordinates[axis][point*positions.Step]
			first[axis] = g.Rulers[axis].First(g.Rulers[axis].Place(position[axis]))
		}
		for block := range g.Blocks {
			if !g.reaches(first, block) {
				continue
			}
			if entry := int(next[block]); origins != nil {
				origins[entry] = uint32(point)
				copy(entries[3*entry:], position[:])
			}
			next[block]++
		}
	}
	return nil
}

func (g gatherer[T]) reaches(first [3]int, block int) bool {
	box := &g.Blocks[block]
	for axis := 2; axis >= 0; axis-- { // since z is the most often split
		if !g.Rulers[axis].Reaches(first[axis], box.Lo[axis], box.Hi[axis]) {
			return false
		}
	}
	return true
}

func (gatherer[T]) Collect(dst, src device.Columns, numbers device.Span, add bool) error {
	points := indicesIn(numbers)[:src.Count]
	for member := range device.Chosen(dst.Starts[0].Buffer) {
		from := columnsOf(src, member)
		for c, to := range columnsOf(dst, member) {
			for entry, point := range points {
				value, at := from[c][entry*src.Step], int(point)*dst.Step
				if add {
					value += to[at]
				}
				to[at] = value
			}
		}
	}
	return nil
}

func (gatherer[T]) Pick(dst, src device.Columns, numbers device.Span) error {
	from := columnsOf(src, 0)
	for c, to := range columnsOf(dst, 0) {
		for entry, point := range indicesIn(numbers)[:dst.Count] {
			to[entry*dst.Step] = from[c][int(point)*src.Step]
		}
	}
	return nil
}
