package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/rankd/rankd/internal/grid/decomp"
)

// StencilWidth is the most nodes that an interpolation reads along an axis, and so its order.
const StencilWidth = 6

const (
	// wallTolerance lets a position that was rounded to float32 lie on the wall.
	wallTolerance = 1e-7
	// NodeTolerance is the relative distance within which a place is taken to be a node.
	NodeTolerance = 1e-15
)

// Ruler turns positions along an axis into Lagrange stencils on its nodes, which are
// its vertices or its cells.
type Ruler struct {
	Nodes, Width int
	Wraps        bool
	Length       float64
	Cells        float64
	FirstNode    float64 // its index: 0, or 1/2 on cells
	// Shares holds the position of each node over the length, if they are not evenly spaced.
	Shares []float64
}

// Ruler returns that of the vertices, or of the cells.
func (a Axis) Ruler(onCells bool) Ruler {
	r := Ruler{Nodes: a.Vertices, Wraps: a.IsPeriodic(), Length: a.Length, Cells: float64(a.Cells())}
	if onCells {
		r.Nodes, r.FirstNode = a.Cells(), 0.5
	}
	if r.Width = min(StencilWidth, r.Nodes); r.Wraps && r.Nodes > 1 {
		r.Width = StencilWidth
	}
	if a.IsStretched() && r.Nodes > 1 {
		for node := range r.Nodes {
			r.Shares = append(r.Shares, a.Coordinate(float64(node)+r.FirstNode)/a.Length)
		}
	}
	return r
}

// Collapsed returns the ruler of values that are constant along the axis.
func (r Ruler) Collapsed() Ruler {
	r.Nodes, r.Width, r.Shares = 1, 1, nil
	return r
}

// OfOwners returns the ruler whose stencil is only the node at which a position's cell starts.
func (r Ruler) OfOwners() Ruler {
	r.Width = 1
	return r
}

// Place returns a position as a number of nodes from the first. It wraps, or stops at a
// wall. It is NaN for a position that is not finite.
func (r *Ruler) Place(position float64) float64 {
	share := position / r.Length
	switch {
	case math.IsInf(share, 0):
		return math.NaN()
	case r.Wraps:
		share -= math.Floor(share)
	default:
		share = min(max(share, 0), 1)
	}
	place := share*r.Cells - r.FirstNode
	if r.Shares != nil {
		above, _ := slices.BinarySearch(r.Shares, share)
		below := min(max(above-1, 0), r.Nodes-2)
		place = float64(below) + (share-r.Shares[below])/r.gapAfter(below)
	}
	if node := math.Floor(place + 0.5); math.Abs(place-node) <= NodeTolerance*r.Cells {
		return node
	}
	return place
}

// First returns the first node of a place's stencil, which is one-sided near a wall.
// On a periodic axis its nodes may lie outside the period; see Node.
func (r *Ruler) First(place float64) int {
	if r.Nodes == 1 || math.IsNaN(place) {
		return 0
	}
	first := int(math.Floor(place)) - (r.Width-1)/2
	if r.Wraps {
		return first
	}
	return min(max(first, 0), r.Nodes-r.Width)
}

// Node takes one of a stencil's into the period.
func (r *Ruler) Node(node int) int {
	if node >= 0 && node < r.Nodes {
		return node
	}
	return (node%r.Nodes + r.Nodes) % r.Nodes
}

// gapAfter returns the share of the length from a node to the next, or from the last to the one before.
func (r *Ruler) gapAfter(node int) float64 {
	node = min(node, r.Nodes-2)
	return r.Shares[node+1] - r.Shares[node]
}

// Weights returns those of the nodes of a place's stencil, which starts at first.
func (r *Ruler) Weights(place float64, first int) (weights [StencilWidth]float64) {
	at, nodes := place-float64(first), [StencilWidth]float64{0, 1, 2, 3, 4, 5}
	if r.Shares != nil && !math.IsNaN(place) {
		below := min(max(int(place), 0), r.Nodes-1)
		at = r.Shares[below] + (place-float64(below))*r.gapAfter(below)
		copy(nodes[:], r.Shares[first:])
	}
	for m := range r.Width {
		above, below := 1+0*at, 1.0 // which keeps a NaN
		for other, node := range nodes[:r.Width] {
			if other != m {
				above, below = above*(at-node), below*(nodes[m]-node)
			}
		}
		weights[m] = above / below
	}
	return weights
}

// Reaches reports whether a stencil has one of the nodes from lo up to hi.
func (r *Ruler) Reaches(first, lo, hi int) bool {
	for m := range r.Width {
		if node := r.Node(first + m); node >= lo && node < hi {
			return true
		}
	}
	return false
}

// Holds reports whether a position is finite, and not beyond a wall.
func (a Axis) Holds(position float64) bool {
	if a.IsPeriodic() {
		return math.Abs(position/a.Length) <= math.MaxFloat64
	}
	lo, hi := a.Reach()
	return position >= lo && position <= hi
}

// Reach returns the positions between which an axis with walls holds a point.
func (a Axis) Reach() (lo, hi float64) {
	return -wallTolerance * a.Length, (1 + wallTolerance) * a.Length
}

// CheckPoints refuses positions that the axes do not hold. They are x, y and z of each point in turn.
func CheckPoints(axes [3]Axis, positions []float64) error {
	if len(positions)%3 != 0 {
		return fmt.Errorf("there are %d coordinates, but each point needs its x, y and z", len(positions))
	}
	for i, position := range positions {
		axis, name := axes[i%3], decomp.AxisName(i%3)
		switch {
		case axis.Holds(position):
		case axis.IsPeriodic() || math.IsNaN(position):
			return fmt.Errorf("the point %v has no finite %s", positions[i-i%3:][:3], name)
		default:
			return fmt.Errorf("the point %v lies outside the box, whose %s runs from 0 to %g", positions[i-i%3:][:3], name, axis.Length)
		}
	}
	return nil
}
