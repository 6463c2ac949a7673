package conformance

import (
	"math"
	"os"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/internal/daemontest"
	"github.com/rankd/rankd/internal/must"
)

// tumblingCube crosses the periodic ends along z. Its velocity is only that of its displacement.
func tumblingCube(t *testing.T) *flow.Case {
	cube := cubeFile(t)
	cube.Displacement, cube.Turn = flow.Vector{"radius*t", "", "-5*t"}, flow.Vector{"200*t", "10 - 300*t", "400*t"}
	cube.Velocity = flow.Vector{"radius", "", "-5"}
	return ballInADuct(cube)
}

func TestATravellingCubeHasItsExactDistances(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := tumblingCube(t)
	c.Integrator = "RK3"
	s := simulate(t, 2, c, client.Float64)
	for _, steps := range []int{0, 4} {
		s.advance(steps)
		time, near := s.Time(), 0
		got, m := s.field("body_distance"), newWalledModel(c.GridSpec(1))
		want := tabulate(got.shape, func(p point) float64 {
			at := m.positionAt(position{float64(p[0]), float64(p[1]), float64(p[2])})
			way := r3.Vec{X: at[0] - 2 - 0.7*time, Y: at[1] - 1.5, Z: math.Remainder(at[2]-0.2+5*time, 3)}
			for i, degrees := range []float64{400 * time, 10 - 300*time, 200 * time, 30, 20, 10} {
				way = r3.Rotate(way, -degrees*math.Pi/180, []r3.Vec{{Z: 1}, {Y: 1}, {X: 1}}[i%3])
			}
			x, y, z := math.Abs(way.X)-0.6, math.Abs(way.Y)-0.6, math.Abs(way.Z)-0.6
			distance := r3.Norm(r3.Vec{X: max(x, 0), Y: max(y, 0), Z: max(z, 0)}) + min(max(x, y, z), 0)
			if distance < 0.1 || distance > 0.8 { // the table rounds the edges, and cuts off what is far
				return got.at(p)
			}
			near++
			return distance
		})
		if worst := got.plus(-1, want).largest(); worst > 0.015 || near < 500 {
			t.Errorf("after %d steps, %d distances are off by up to %v, with spacings of 0.25", steps, near, worst)
		}
	}
}

func TestATravellingFileHasTheForceOfItsExpression(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const along, across = "abs(cos(t)*(x - 0.4 - t) + sin(t)*(y - 0.487)) - 0.2", "abs(cos(t)*(y - 0.487) - sin(t)*(x - 0.4 - t)) - 0.2"
	c := cylinderArray(40)
	c.Re, c.Dt, c.OutputEvery = 20, 0.002, 1
	meanDrag := func() (mean float64) { // over which the corners' ripples even out
		for _, row := range simulate(t, 1, c, client.Float64).rowsUpTo(50)[25:] {
			mean += row.Monitors["force_x"] / 26
		}
		return mean
	}
	c.Surface.Distance = "sqrt(max(" + along + ", 0)^2 + max(" + across + ", 0)^2) + min(max(" + along + ", " + across + "), 0)"
	c.Surface.Velocity = flow.Vector{"1 - (y - 0.487)", "x - 0.4 - t"}
	want := meanDrag()
	c.Surface = flow.SurfaceSettings{
		File: cubeFile(t).File, Scale: 0.2, Position: position{0.4, 0.487, 0},
		Displacement: flow.Vector{"t"}, Turn: flow.Vector{2: "t*180/pi"}, Velocity: c.Surface.Velocity,
	}
	expectShare(t, "the drag", meanDrag(), want, 0.002)
}

func TestATravellingBodyGoesOnFromACheckpointAndInAnEnsemble(t *testing.T) {
	skipIfShort(t)
	c := tumblingCube(t)
	daemontest.Isolate(t)
	whole := simulate(t, 1, c, client.Float64)
	whole.rowsUpTo(2)
	path := whole.saveState()
	finer := *c
	finer.Shape[0] = 33
	remeshed := restored(t, 1, path, &finer, flow.WithSnapshotFolder("finer"))
	middle := []position{{2.03, 1.5, 0.7}}
	expectShare(t, "a distance on another mesh",
		sampleOf(t, remeshed.Fields()["body_distance"], middle).values[0], sampleOf(t, whole.Fields()["body_distance"], middle).values[0], 0.1)
	want, again := whole.rowsUpTo(4), restored(t, 1, path, nil)
	if got := again.rowsUpTo(4); !reflect.DeepEqual(got, want) {
		t.Errorf("the rows are\n%v, want\n%v", got, want)
	}

	cases := must.Have(flow.Vary(c, "radius=-1,0.7"))(t)
	ensemble := simulate(t, 2, cases[0], client.Float64, flow.WithMembers(cases))
	ensemble.advance(1)
	must.OK(t, ensemble.Reset(t.Context(), flow.Restart{Members: []int{1}}))
	ensemble.advance(4)
	compare(t, "u", download(t, ensemble.Fields()["u"].OfMembers(1, 1)), whole.field("u"), 1e-12)
	must.OK(t, again.Close(t.Context()))
	if used := ranksOf(t, again.cluster)[0].UsedBytes; used != 0 {
		t.Errorf("%d bytes are still in use", used)
	}

	must.OK(t, os.Remove(c.Surface.File))
	_, err := flow.Restore(t.Context(), whole.cluster, path, nil, client.Float64, flow.WithSnapshotFolder("lost"))
	expectWords(t, err, "cube.stl", "needs its file again")
}

func TestMotionsThatCannotBeMeantAreRefused(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	cluster := daemontest.Start(t, 1)
	for want, change := range map[string]func(s *flow.SurfaceSettings){
		"body_turn has no effect without body_file": func(s *flow.SurfaceSettings) { *s = flow.SurfaceSettings{Distance: "x", Turn: s.Turn} },
		"so body_velocity must give":                func(s *flow.SurfaceSettings) { s.Velocity = flow.Vector{} },
		"move the body as a whole":                  func(s *flow.SurfaceSettings) { s.Displacement[1] = "t*x" },
		"cannot read a position or a field":         func(s *flow.SurfaceSettings) { s.Turn[2] = "t*noise(1, 0)" },
		"not finite at the start":                   func(s *flow.SurfaceSettings) { s.Turn[0] = "1/t" },
		"spans the box along":                       func(s *flow.SurfaceSettings) { s.Scale = 1000 },
		"too thin for the mesh":                     func(s *flow.SurfaceSettings) { s.Scale = 1e-3 },
	} {
		c := tumblingCube(t)
		change(&c.Surface)
		_, err := flow.New(t.Context(), cluster, c, client.Float64)
		expectWords(t, err, want)
	}
}
