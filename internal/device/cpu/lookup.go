package cpu

import (
	"math"

	"github.com/rankd/rankd/internal/device"
)

type tableReader[T float] struct {
	*device.Lookup
	team *team
}

func (d *cpuDevice) PlanLookup(l *device.Lookup) (device.TableReader, error) {
	if l.Type == device.Float32 {
		return tableReader[float32]{l, d.team}, nil
	}
	return tableReader[float64]{l, d.team}, nil
}

func (tableReader[T]) Close() {}

func (r tableReader[T]) Look(dst, table, scalars device.Span) error {
	values := elements[float32](bytesOf(table))
	for member := range device.Chosen(dst.Buffer) {
		moves := r.movesOf(elements[float64](bytesOf(scalars.OfMember(member))))
		block, nx, ny := elements[T](bytesOf(dst.OfMember(member))), len(moves[0]), len(moves[1])
		err := r.team.Run(ny*len(moves[2]), len(block), func(_, line int) {
			y, z := &moves[1][line%ny], &moves[2][line/ny]
			for i, x := range moves[0] {
				block[line*nx+i] = T(r.valueAt(values, [3]float64{x[0] + (y[0] + z[0]), x[1] + (y[1] + z[1]), x[2] + (y[2] + z[2])}))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// movesOf returns what each coordinate along each axis adds to a point's place in the table.
func (r tableReader[T]) movesOf(scalars []float64) (moves [3][][3]float64) {
	of := func(n int) float64 { return scalars[r.Slots[n]] }
	for axis, period := range r.Periods {
		for _, coordinate := range r.Coordinates[axis] {
			way := coordinate - of(axis)
			if period > 0 {
				way -= period * math.Floor(way/period+0.5)
			}
			moves[axis] = append(moves[axis], [3]float64{way * of(3+axis), way * of(6+axis), way * of(9+axis)})
		}
	}
	return moves
}

// valueAt takes a place in nodes from the table's middle.
func (r tableReader[T]) valueAt(table []float32, place [3]float64) float64 {
	var shares [3]float64
	var steps [3]int
	first, stride := 0, 1
	for axis, nodes := range r.Nodes {
		switch {
		case math.IsNaN(place[axis]):
			return place[axis]
		case 2*math.Abs(place[axis]) > float64(nodes):
			return r.Beyond
		}
		last := float64(nodes - 1)
		at := min(max(place[axis]+last/2, 0), last)
		if shares[axis] = at - math.Floor(at); at < last {
			steps[axis] = stride
		}
		first, stride = first+int(at)*stride, stride*nodes
	}
	between := func(low, high float64, axis int) float64 { return low + shares[axis]*(high-low) }
	onLine := func(n int) float64 { return between(float64(table[n]), float64(table[n+steps[0]]), 0) }
	onPlane := func(n int) float64 { return between(onLine(n), onLine(n+steps[1]), 1) }
	return between(onPlane(first), onPlane(first+steps[2]), 2)
}
