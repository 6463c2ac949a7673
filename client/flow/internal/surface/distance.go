package surface

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// reachInSpacings is far enough for the compact schemes to have forgotten the surface.
const reachInSpacings = 4

// Place scales the surface, turns it by degrees about x, y and z in that order, and moves it.
func (s *Surface) Place(scale float64, degrees, position [3]float64) {
	var sines, cosines point
	for axis, angle := range degrees {
		sines[axis], cosines[axis] = math.Sincos(angle * math.Pi / 180)
	}
	s.move(func(p point) point {
		for axis := range p {
			a, b := (axis+1)%3, (axis+2)%3
			p[a], p[b] = cosines[axis]*p[a]-sines[axis]*p[b], sines[axis]*p[a]+cosines[axis]*p[b]
		}
		return point{scale*p[0] + position[0], scale*p[1] + position[1], scale*p[2] + position[2]}
	})
}

// Extent describes the box around the surface.
func (s *Surface) Extent() string {
	all := boundsOf(s.triangles)
	return fmt.Sprintf("from %.4g to %.4g", all.low, all.high)
}

// Ruler measures the signed distance from a surface at the vertices of a mesh.
type Ruler struct {
	// Reach is the size at which distances are cut off.
	Reach float64
	// Near holds all the vertices that are within reach or inside.
	Near decomp.Box

	whole, wetted *tree
	isOriented    bool
	coordinates   [3][]float64 // of the vertices, as the surface sees them
}

// On returns the ruler for a mesh, and uses the surface up. The box cuts off what lies beyond a wall,
// and what is as long as a periodic axis; anything shorter wraps around. Along an axis of one point the body
// is its section through its middle.
func (s *Surface) On(axes [3]mesh.Axis) (*Ruler, error) {
	all, err := s.finiteBounds()
	if err != nil {
		return nil, err
	}
	reach := 0.0
	for axis, line := range axes {
		reach = max(reach, reachInSpacings*widestSpacing(line, all.low[axis], all.high[axis]))
	}
	return s.ruler(axes, reach), nil
}

func (s *Surface) finiteBounds() (bounds, error) {
	all := boundsOf(s.triangles)
	if !(length(all.low)+length(all.high) < 1e30) {
		return all, fmt.Errorf("reaches %s, which is too far", s.Extent())
	}
	return all, nil
}

func (s *Surface) ruler(axes [3]mesh.Axis, reach float64) *Ruler {
	r, all := &Ruler{Reach: reach, isOriented: s.isOriented}, boundsOf(s.triangles)
	var isCut [3]bool
	for axis, line := range axes {
		middle, width := (all.low[axis]+all.high[axis])/2, all.high[axis]-all.low[axis]
		r.coordinates[axis] = line.Coordinates()
		for i, at := range r.coordinates[axis] {
			switch slack := slackOf(line); {
			case line.Vertices == 1:
				at = 0
				s.flatten(axis, middle, 1000*r.Reach/max(width, 1e-30))
			case wrapsAround(line, width):
				at += line.Length * math.Round((middle-at)/line.Length)
			default:
				at, isCut[axis] = min(max(at, slack), line.Length-slack), true
			}
			r.coordinates[axis][i] = at
		}
	}
	r.whole = newTree(s.triangles)
	r.wetted = r.whole
	isDry := func(t triangle) bool { return t.liesOnFace(axes, isCut) }
	if slices.ContainsFunc(s.triangles, isDry) {
		r.wetted = newTree(slices.DeleteFunc(slices.Clone(s.triangles), isDry))
	}
	for axis, coordinates := range r.coordinates {
		for i, at := range coordinates {
			if r.whole.gap(axis, at) > r.Reach {
				continue
			}
			if r.Near.Hi[axis] == 0 {
				r.Near.Lo[axis] = i
			}
			r.Near.Hi[axis] = i + 1
		}
	}
	return r
}

// slackOf is how near to an end of a line a surface must come to count as reaching it.
func slackOf(line mesh.Axis) float64 { return 2 * tolerance * line.Length }

// wrapsAround reports whether a surface of some width is shorter than a line's period.
func wrapsAround(line mesh.Axis, width float64) bool {
	return line.IsPeriodic() && width < line.Length-slackOf(line)
}

// widestSpacing returns that of a line, or of a stretched one between two coordinates.
func widestSpacing(line mesh.Axis, low, high float64) (widest float64) {
	at := line.Coordinates()
	for i := 1; i < len(at); i++ {
		if !line.IsStretched() || at[i] >= low && at[i-1] <= high {
			widest = max(widest, at[i]-at[i-1])
		}
	}
	return widest
}

// flatten draws the surface out about its middle, so that the distances there lie in the section.
func (s *Surface) flatten(axis int, middle, factor float64) {
	s.move(func(p point) point {
		p[axis] = (p[axis] - middle) * factor
		return p
	})
}

// liesOnFace recognises a body's base on a wall, and the ends of one that spans the box. No fluid touches those.
func (t *triangle) liesOnFace(axes [3]mesh.Axis, isCut [3]bool) bool {
	for axis, line := range axes {
		for _, end := range []float64{0, line.Length} {
			furthest := max(math.Abs(t[0][axis]-end), math.Abs(t[1][axis]-end), math.Abs(t[2][axis]-end))
			if isCut[axis] && furthest <= tolerance*line.Length {
				return true
			}
		}
	}
	return false
}

// Measure returns the distances in a box, x fastest.
func (r *Ruler) Measure(ctx context.Context, box decomp.Box) ([]float64, error) {
	shape, distances := box.Shape(), make([]float64, box.Count())
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for row := 0; row < shape[1]*shape[2] && ctx.Err() == nil; row++ {
		y, z := r.coordinates[1][box.Lo[1]+row%shape[1]], r.coordinates[2][box.Lo[2]+row/shape[1]]
		group.Go(func() error {
			r.measureRow(distances[row*shape[0]:], r.coordinates[0][box.Lo[0]:box.Hi[0]], y, z)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return distances, ctx.Err()
}

func (r *Ruler) measureRow(distances, xs []float64, y, z float64) {
	crossings, limit := r.whole.crossings(y, z, r.isOriented), r.Reach*r.Reach
	for i, x := range xs {
		distances[i] = r.Reach
		if squared := r.wetted.squaredDistanceBelow(point{x, y, z}, limit); squared < limit {
			distances[i] = math.Sqrt(squared)
		}
		if isInside(crossings, x) {
			distances[i] = -distances[i]
		}
	}
}
