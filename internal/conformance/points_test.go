package conformance

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"google.golang.org/grpc/codes"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/internal/daemontest"
	"github.com/rankd/rankd/internal/must"
)

type position = [3]float64

// interpolated is Neville's scheme on the six nearest nodes along each axis, or on all that there are.
// It takes a place in indices, and knows only vertices.
func (m walledModel) interpolated(a array, place position) float64 {
	var along func(axis int, p point) float64
	along = func(axis int, p point) float64 {
		if axis == 3 {
			return a.at(p)
		}
		n, first, width := a.shape[axis], int(math.Floor(place[axis]))-2, 6
		if !m.periodic(axis) {
			width = min(width, n)
			first = min(max(first, 0), n-width)
		}
		var values, nodes [6]float64
		for i := range width {
			p[axis] = modulo(first+i, n)
			values[i] = along(axis+1, p)
			nodes[i], _, _ = m.place(axis, float64(first+i))
		}
		at, _, _ := m.place(axis, place[axis])
		for span := 1; span < width; span++ {
			for i := range width - span {
				values[i] += (at - nodes[i]) * (values[i+1] - values[i]) / (nodes[i+span] - nodes[i])
			}
		}
		return values[0]
	}
	return along(0, point{})
}

func (m walledModel) positionAt(place position) (p position) {
	for axis := range p {
		p[axis], _, _ = m.place(axis, place[axis])
	}
	return p
}

// scattered returns places all over the box and its periodic images, with two corners first.
func (m walledModel) scattered(count int) (places, positions []position) {
	rng := newRandom()
	for n := range count {
		var place position
		for axis := range place {
			share := rng.Float64()
			if n < 2 {
				share = float64(n)
			} else if m.periodic(axis) {
				share = 5*share - 2
			}
			place[axis] = share * float64(m.cells(axis))
		}
		places, positions = append(places, place), append(positions, m.positionAt(place))
	}
	return places, positions
}

func walledIn(spec client.GridSpec, end client.Boundary, clustering client.Clustering, axes ...int) client.GridSpec {
	for _, axis := range axes {
		spec.Boundaries[axis] = [2]client.Boundary{end, end}
	}
	spec.Stretching = client.Stretching{Clustering: clustering, Beta: 1.5}
	return spec
}

func sampleOf(t *testing.T, f *client.Field, positions []position) array {
	t.Helper()
	values, err := f.Sample(t.Context(), positions)
	must.OK(t, err)
	return array{point{len(values), 1, 1}, values}
}

// pointFields puts positions in the fields px, py and pz of a grid of their own, which also has some outputs.
func (r *rig) pointFields(positions []position, outputs ...string) {
	own := newRigOn(r.t, r.cluster, client.GridSpec{
		Shape: point{len(positions), 1, 1}, Extent: position{1, 1, 1}, Decomposition: client.ProcessGrid(point{len(r.grid.Blocks()), 1, 1}),
	})
	own.fields = r.fields
	for axis := range 3 {
		own.filled("p"+axisName(axis), func(p point) float64 { return positions[p[0]][axis] })
	}
	own.outputs(outputs...)
}

func TestSamplesProbesGathersAndScattersEqualNevillesScheme(t *testing.T) {
	t.Parallel()
	small := gridOf(point{7, 6, 5})
	for _, tc := range []struct {
		name     string
		spec     client.GridSpec
		on       sharing
		points   int
		dataType client.DataType
		inShort  bool
	}{
		{"enough points to sort", walledIn(gridOf(point{40, 9, 12}), client.Dirichlet, client.TopBottom, 1), procs(1, 1, 1), 4100, client.Float64, always},
		{"thin and empty blocks, in rounds", small, pinwheel(), 1500, client.Float64, always},
		{"walls everywhere", walledIn(small, client.Dirichlet, client.Bottom, 0, 1, 2), tee(), 40, client.Float32, full},
		{"few nodes, and fewer points than ranks", walledIn(gridOf(point{2, 4, 1}), client.Neumann, client.Centred, 1), procs(1, 2, 2), 3, client.Float64, full},
	} {
		runCase(t, tc.name, tc.inShort, func(t *testing.T) {
			tc.spec.Decomposition = tc.on.Decomposition
			r, m := newRig(t, tc.on.ranks, tc.spec), newWalledModel(tc.spec)
			r.dataType = tc.dataType
			places, positions := m.scattered(tc.points)
			sources, targets, wanted := []string{"a", "b", "c", "d"}, []string{"pa", "pb", "pc", "pd"}, map[string]array{}
			for _, name := range sources {
				values := r.random(name)
				wanted[name] = tabulate(point{tc.points, 1, 1}, func(p point) float64 { return m.interpolated(values, places[p[0]]) })
			}
			compare(t, "the sample", sampleOf(t, r.fields["a"], positions), wanted["a"], 1e-11)

			r.pointFields(positions, targets...)
			scalars := r.execute(client.Scalars{"b1": 0, "a1": 0, "b2": 0, "a2": 0},
				client.Gather(targets, sources, [3]string{"px", "py", "pz"}),
				client.Probe([]string{"b1", "a1", "b2", "a2"}, []string{"b", "a"}, positions[1:3]))
			for _, name := range sources {
				compare(t, "the gathered "+name, r.read("p"+name), wanted[name], 1e-11)
			}
			for name, value := range scalars {
				compareNumber(t, "the probe "+name, value, wanted[name[:1]].values[name[1]-'0'], 1e-11)
			}

			// For a transpose, f . scatter(v) = gather(f) . v, with any f and v.
			before, spread := map[string]array{}, []string{"sb", "sc", "sd", "sa"}
			for _, name := range spread {
				before[name] = r.random(name)
			}
			r.execute(nil, client.Scatter(spread, targets, [3]string{"px", "py", "pz"}))
			for i, name := range spread {
				added := r.read(name).plus(-1, before[name])
				compareNumber(t, "the product with "+name, floats.Dot(r.read(name[1:]).values, added.values),
					floats.Dot(wanted[name[1:]].values, wanted[sources[i]].values), map[bool]float64{true: 1e-4, false: 1e-10}[tc.dataType == client.Float32])
			}
		})
	}
}

func TestSamplingAndRegriddingHaveTheirOrder(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	cluster := daemontest.Start(t, 2)
	solution := func(p position) float64 { return math.Sin(math.Pi*p[0]+1) * math.Cos(p[1]-0.3) * math.Exp(p[2]/2) }
	for _, clustering := range []client.Clustering{client.Uniform, client.Centred, client.TopBottom, client.Bottom} {
		for _, suffix := range []string{"", "c"} {
			text := fmt.Sprintf("sin(pi*x%[1]s + 1)*cos(y%[1]s - 0.3)*exp(z%[1]s/2)", suffix)
			var sampled, regridded [2]float64
			for i, n := range []int{32, 64} {
				spec := walledIn(gridOf(point{n, n + 1, n/2 + 1}), client.Dirichlet, clustering, 1, 2)
				r := newRigOn(t, cluster, spec)
				f := r.zeros("f")
				must.OK(t, f.Fill(t.Context(), text))
				// Half of the points lie in the cells at the walls.
				places, positions := newWalledModel(spec).scattered(600)
				for p := 2; p < len(places); p += 2 {
					places[p][1], places[p][2] = math.Mod(places[p][1], 1), float64(n/2)-math.Mod(places[p][2], 1)
					positions[p] = newWalledModel(spec).positionAt(places[p])
				}
				want := tabulate(point{len(places), 1, 1}, func(p point) float64 { return solution(positions[p[0]]) })
				sampled[i] = sampleOf(t, f, positions).plus(-1, want).largest()

				other := newRigOn(t, cluster, walledIn(gridOf(point{23, 50, 41}), client.Neumann, client.Bottom, 1, 2))
				must.OK(t, f.RegridInto(t.Context(), other.zeros("g")))
				inside := "where(j < ny - 1 && k < nz - 1 || " + fmt.Sprint(truth(suffix == "")) + ", " + text + ", 0)"
				regridded[i] = other.execute(client.Scalars{"e": 0}, client.Sweep(client.Pointwise, client.Stage{client.Max("e", "abs(g - "+inside+")")}))["e"]
			}
			for what, errors := range map[string][2]float64{"sampling": sampled, "regridding": regridded} {
				if order := math.Log2(errors[0] / errors[1]); !(order > 5.5) || errors[1] > 1e-4 {
					t.Errorf("%s of %s with clustering %d has the errors %v, of order %.2f", what, text, clustering, errors, order)
				}
			}
		}
	}
}

func TestRegriddingEqualsNevillesSchemeOnAnyDecompositions(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name     string
		from, to sharing
		shape    point
		periods  float64 // of the target along x
		inShort  bool
	}{
		{"finer and coarser at once", procs(1, 1, 1), procs(1, 1, 1), point{17, 5, 9}, 1, always},
		{"thin and empty blocks", pinwheel(), procs(7, 1, 1), point{30, 11, 2}, 1, full},
		{"two periods, and empty targets", tee(), procs(1, 1, 3), point{9, 13, 1}, 2, full},
	} {
		runCase(t, tc.name, tc.inShort, func(t *testing.T) {
			spec := walledIn(splitGrid(point{7, 6, 5}, tc.from.Decomposition), client.Dirichlet, client.Uniform, 1)
			r, m := newRig(t, tc.from.ranks, spec), newWalledModel(spec)
			spec.Shape, spec.Decomposition, spec.Extent[0] = tc.shape, tc.to.Decomposition, tc.periods*spec.Extent[0]
			other, n := newRigOn(t, r.cluster, spec), newWalledModel(spec)
			for name, axes := range map[string][]client.Axis{"whole": nil, "plane": {client.X, client.Y}} {
				values := r.random(name, axes...)
				moved, err := r.fields[name].Regrid(t.Context(), other.grid)
				must.OK(t, err)
				compare(t, name, download(t, moved), tabulate(moved.Box().Hi, func(p point) float64 {
					var place position
					for axis := range place {
						place[axis] = n.coordinate(axis, p) / m.spacing(axis)
					}
					return m.interpolated(values, place)
				}), 1e-12)
			}
		})
	}
}

func TestSamplesAtVerticesHaveTheirBitsInAnyStorageAndForEachMember(t *testing.T) {
	t.Parallel()
	spec := walledIn(gridOf(point{35, 34, 3}), client.Dirichlet, client.Uniform, 1)
	r, m := newRig(t, 2, spec), newWalledModel(spec)
	values, vertices := r.random("f"), []point{{0, 0, 0}, {34, 33, 2}, {32, 31, 1}, {7, 32, 2}}
	var positions []position
	var want []float64
	for _, p := range vertices {
		positions, want = append(positions, m.positionAt(position{float64(p[0]), float64(p[1]), float64(p[2])})), append(want, values.at(p))
	}
	for _, storage := range []client.Storage{{Layout: client.DirX}, {Layout: client.DirY}, {Order: []client.Axis{client.Z, client.X, client.Y}}} {
		f, err := r.grid.NewStoredField(t.Context(), client.Float64, storage)
		must.OK(t, err)
		upload(t, f, values)
		compare(t, fmt.Sprint(storage), sampleOf(t, f, positions), array{point{4, 1, 1}, want}, exact)
	}

	spec.Members = 3
	f := newRigOn(t, r.cluster, spec).zeros("f")
	var all []float64
	for member := range spec.Members {
		upload(t, f.OfMembers(member, 1), values.plus(float64(member), values))
		for _, value := range want {
			all = append(all, value+float64(member)*value)
		}
	}
	compare(t, "the members", sampleOf(t, f, positions), array{point{12, 1, 1}, all}, exact)
}

func TestASweepOnAnotherGridSharesTheProgramsScalars(t *testing.T) {
	skipIfShort(t)
	eachRankCount(t, 0, func(r *rig) {
		r.filled("f", func(point) float64 { return 3 })
		r.pointFields(slices.Repeat([]position{{0.5, 0, 0}}, 5), "pf")
		scalars := r.execute(client.Scalars{"level": 0, "total": 0},
			client.Equations(client.Stage{client.Mean("level", "f")}),
			client.SweepOn("px", client.Stage{client.Set("pf", "level*px + i")}, client.Stage{client.Sum("total", "pf")}),
			client.Equations(client.Stage{client.Set("f", "total + ddx(f)")}))
		compareNumber(r.t, "the sum over the points", scalars["total"], 5*1.5+10, 1e-13)
		r.expect("f", uniform(r.Shape, 17.5), 1e-13)
	})
}

func TestPointsThatLieNowhereAreRefused(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	spec := walledIn(gridOf(point{6, 6, 6}), client.Dirichlet, client.Uniform, 1)
	r := newRig(t, 2, spec)
	r.random("f")
	for words, p := range map[string]position{"outside the box, whose y runs from 0 to 3.5": {0, 3.51, 0}, "no finite x": {math.Inf(1), 0, 0}, "no finite y": {0, math.NaN(), 0}} {
		_, err := r.fields["f"].Sample(t.Context(), []position{{}, p})
		expectCode(t, err, codes.InvalidArgument, words)
	}
	spec.Extent[1] *= 2
	_, err := r.fields["f"].Regrid(t.Context(), newRigOn(t, r.cluster, spec).grid)
	expectCode(t, err, codes.InvalidArgument, "outside the box")

	// A program cannot refuse positions that it computes.
	r.pointFields([]position{{math.NaN(), 1, 1}, {1, math.Inf(-1), 1}, {1e300, -5, 0}}, "pf")
	r.execute(nil, client.Gather([]string{"pf"}, []string{"f"}, [3]string{"px", "py", "pz"}))
	if got := r.read("pf").values; !math.IsNaN(got[0]) || !math.IsNaN(got[1]) || got[2] != r.read("f").values[0] {
		t.Errorf("got %v, want NaN twice and then the value in the corner", got)
	}

	must.OK(t, r.fields["f"].Fill(t.Context(), "x + xc"))
	_, err = r.fields["f"].Sample(t.Context(), []position{{}})
	expectCode(t, err, codes.InvalidArgument, "cannot be interpolated along x")
}
