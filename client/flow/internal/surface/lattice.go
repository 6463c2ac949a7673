package surface

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// leastDepth, in spacings of the mesh, tells a body from one whose file has other units.
const leastDepth = 0.05

// Frame says where a Lattice lies.
type Frame struct {
	Middle [3]float64
	// Density is the nodes in a unit of length, or 0 along an axis of one point.
	Density [3]float64
}

// Lattice holds the signed distances around a surface that is to move through a mesh.
type Lattice struct {
	Frame
	Nodes     [3]int
	Distances []float32 // x fastest
	Reach     float64   // at which they are cut off, and which holds beyond the lattice
	// Coarsening is its spacing over the mesh's finest.
	Coarsening float64
}

// Spans reports the axes along which the box cuts the surface off at both ends, or takes its section.
func (s *Surface) Spans(axes [3]mesh.Axis) (spans [3]bool) {
	all := boundsOf(s.triangles)
	for axis, line := range axes {
		slack := slackOf(line)
		switch low, high := all.low[axis], all.high[axis]; {
		case line.Vertices == 1:
			spans[axis] = true
		case line.IsPeriodic():
			spans[axis] = !wrapsAround(line, high-low)
		default:
			spans[axis] = low <= slack && high >= line.Length-slack
		}
	}
	return spans
}

// Lattice is twice as fine as the mesh, as far as some number of nodes allows. It uses the surface up.
func (s *Surface) Lattice(ctx context.Context, axes [3]mesh.Axis, mostNodes int) (*Lattice, error) {
	all, err := s.finiteBounds()
	if err != nil {
		return nil, err
	}
	l, spans, extent := &Lattice{}, s.Spans(axes), s.Extent()
	finest := math.Inf(1)
	for axis, line := range axes {
		l.Reach = max(l.Reach, reachInSpacings*widestSpacing(line, 0, line.Length))
		if !spans[axis] {
			finest = min(finest, finestSpacing(line))
		}
	}
	var origin, sizes, spacings point
	for axis, line := range axes {
		origin[axis], sizes[axis], spacings[axis] = all.low[axis]-l.Reach, all.high[axis]-all.low[axis]+2*l.Reach, finest
		if spans[axis] {
			origin[axis], sizes[axis], spacings[axis] = 0, line.Length, finestSpacing(line)
		}
	}
	l.Nodes, l.Coarsening = nodesFor(sizes, spacings, mostNodes)
	var own [3]mesh.Axis
	for axis, nodes := range l.Nodes {
		own[axis] = mesh.Axis{Form: mesh.Form{Low: mesh.Dirichlet, High: mesh.Dirichlet}, Vertices: nodes, Length: sizes[axis]}
		if nodes == 1 {
			own[axis].Form = mesh.Form{}
		}
		l.Middle[axis], l.Density[axis] = origin[axis]+sizes[axis]/2, float64(nodes-1)/sizes[axis]
	}
	s.move(func(p point) point { return minus(p, origin) })
	distances, err := s.ruler(own, l.Reach).Measure(ctx, decomp.Whole(l.Nodes))
	if err != nil {
		return nil, err
	}
	if slices.Min(distances) > -leastDepth*slices.Min(spacings[:]) || slices.Max(distances) <= 0 {
		return nil, fmt.Errorf("is too thin for the mesh, or fills the box: it reaches %s; body_scale sets its size", extent)
	}
	l.Distances = make([]float32, len(distances))
	for i, distance := range distances {
		l.Distances[i] = float32(distance)
	}
	return l, nil
}

// nodesFor widens half of some spacings until the nodes are few enough, and returns that factor of the spacings too.
func nodesFor(sizes, spacings point, mostNodes int) (nodes [3]int, coarsening float64) {
	for coarsening = 0.5; ; coarsening *= 1.05 {
		count := 1.0
		for axis, size := range sizes {
			along := 1 + math.Ceil(size/(coarsening*spacings[axis])*(1-tolerance))
			nodes[axis], count = int(along), count*along
		}
		if count <= float64(mostNodes) {
			return nodes, coarsening
		}
	}
}

// finestSpacing is infinite for an axis of one point.
func finestSpacing(line mesh.Axis) float64 {
	finest, at := math.Inf(1), line.Coordinates()
	for i := 1; i < len(at); i++ {
		finest = min(finest, at[i]-at[i-1])
	}
	return finest
}
