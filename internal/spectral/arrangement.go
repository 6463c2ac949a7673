package spectral

import (
	"math"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
	"github.com/rankd/rankd/internal/once"
)

// arrangement is the way that the cells of a grid with walls take through pencils.
type arrangement struct {
	vertices, cells [3]int
	// order lists the axes as they are transformed, and as they lie in memory:
	// the halved one, the middle one, and that of the lines.
	order [3]int
	// procs is the process grid of the first pencils, which lie along the halved axis.
	procs [3]int
}

// Arrangements keeps the way of a solve between walls, which is the same on all ranks.
// The zero value is empty, and it is safe for concurrent use.
type Arrangements struct {
	ways once.Map[device.Type, arranged]
}

// arranged is an arrangement with its arrays in one precision, which are read-only.
type arranged struct {
	arrangement
	stages         []stage
	startsInBlocks bool
}

func (found *Arrangements) of(blocks decomp.Layout, t device.Type, systems Systems) arranged {
	return found.ways.Get(t, func() arranged {
		a := arrange(blocks, systems.Bounded, systems.Axis)
		return arranged{a, a.stages(t, systems.Bounded[a.order[0]]), a.startsIn(blocks)}
	})
}

// arrange finds the cheapest arrangement whose halved axis is periodic, if any is.
// Of two that tie, it takes the one that splits y more.
func arrange(layout decomp.Layout, bounded [3]bool, lineAxis int) (best arrangement) {
	a := arrangement{vertices: layout.Shape, cells: layout.Shape}
	for axis, walls := range bounded {
		if walls {
			a.cells[axis]--
		}
	}
	low, high := decomp.Across(lineAxis)
	least, ranks := math.Inf(1), len(layout.Boxes)
	for _, a.order = range [][3]int{{low, high, lineAxis}, {high, low, lineAxis}} {
		if bounded[a.order[0]] && !bounded[a.order[1]] {
			continue
		}
		for p := ranks; p >= 1; p-- {
			if ranks%p != 0 {
				continue
			}
			a.procs[a.order[0]], a.procs[a.order[1]], a.procs[lineAxis] = 1, p, ranks/p
			if cost := a.cost(layout); cost < least || cost == least && a.procs[1] > best.procs[1] {
				best, least = a, cost
			}
		}
	}
	return best
}

// cost is the work and the exchanges, over the fewest ranks that are busy in any stage.
func (a arrangement) cost(layout decomp.Layout) float64 {
	const work, transpose, redistribution = 2, 2, 3
	cost := work
	if !a.startsIn(layout) {
		cost += redistribution
	}
	p, q := a.procs[a.order[1]], a.procs[a.order[2]]
	for _, parts := range []int{p, q} {
		if parts > 1 {
			cost += transpose
		}
	}
	halved, middle, line := a.halvedModes(), a.cells[a.order[1]], a.cells[a.order[2]]
	busy := min(min(p, middle)*min(q, line), min(p, halved)*min(q, line, middle))
	return float64(cost) / float64(busy)
}

// startsIn reports whether each rank's first pencil lies in its box of the layout.
func (a arrangement) startsIn(layout decomp.Layout) bool {
	return layout.IsCartesian(a.procs)
}

func (a arrangement) halvedModes() int { return a.cells[a.order[0]]/2 + 1 }

// values is the real array of the first pencils: those of the vertices, less the last planes.
func (a arrangement) values(t device.Type) exchange.Array {
	return exchange.Array{Boxes: decomp.Crossed(a.firstCuts()), Type: t, Format: layout.Format{Order: a.order}}
}

// firstCuts says how each axis of the process grid cuts the first pencils.
func (a arrangement) firstCuts() (cuts [3]decomp.Cut) {
	for axis := range cuts {
		cuts[axis] = decomp.EvenCut(axis, a.vertices[axis], a.procs[axis])
		for i, r := range cuts[axis].Ranges {
			cuts[axis].Ranges[i][1] = max(r[0], min(r[1], a.cells[axis]))
		}
	}
	return cuts
}

// modes is the complex array of the pencils along the axis order[step].
func (a arrangement) modes(t device.Type, step int) exchange.Array {
	cuts, shape := a.firstCuts(), a.cells
	shape[a.order[0]] = a.halvedModes()
	// Each transpose has made one axis whole, and handed its ranks to the axis before it.
	cuts[a.order[0]] = decomp.EvenCut(a.order[step], shape[a.order[step]], 1)
	for i, axis := range a.order[:step] {
		next := a.order[i+1]
		cuts[next] = decomp.EvenCut(axis, shape[axis], a.procs[next])
	}
	array := exchange.Array{Boxes: decomp.Crossed(cuts), Type: t.Complex(), Format: layout.Format{Order: a.order}}
	if step == 1 && a.procs[a.order[2]] > 1 {
		// With the middle axis slowest its lines are one batch.
		array.Format.Order = [3]int{a.order[0], a.order[2], a.order[1]}
	}
	return array
}

// stages lists the stages of the forward transform. With apart, the halved axis has its own.
func (a arrangement) stages(t device.Type, apart bool) []stage {
	values := a.values(t)
	stages := []stage{{axes: []int{a.order[0]}, array: a.modes(t, 0), values: &values}}
	for step := 1; step < len(a.order); step++ {
		axis, last := a.order[step], &stages[len(stages)-1]
		switch {
		case a.procs[axis] > 1:
			stages = append(stages, stage{axes: []int{axis}, array: a.modes(t, step)})
		case apart && step == 1:
			stages = append(stages, stage{axes: []int{axis}, array: last.array})
		default:
			last.axes = append(last.axes, axis)
		}
	}
	return stages
}
