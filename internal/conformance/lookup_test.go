package conformance

import (
	"fmt"
	"math"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/internal/must"
)

func TestALookupIsExactForATrilinearTable(t *testing.T) {
	t.Parallel()
	const beyond = -9
	nodes, anchor := point{5, 3, 4}, position{0.1, 2.3, 0.9}
	matrix := [3]position{{2.1, 0.7, -0.3}, {-0.4, 0.9, 0.2}, {0.3, -0.5, 2.2}}
	trilinear := func(p position) float64 { return (1 + p[0]) * (2 - p[1]) * (0.5 + p[2]) }
	var values []float32
	for _, value := range tabulate(nodes, func(p point) float64 { return trilinear(position{float64(p[0]), float64(p[1]), float64(p[2])}) }).values {
		values = append(values, float32(value))
	}
	var names [12]string
	scalars := client.Scalars{}
	for n := range names {
		names[n] = fmt.Sprint("m", n)
		scalars[names[n]] = [4]position{anchor, matrix[0], matrix[1], matrix[2]}[n/3][n%3]
	}
	for on, dataType := range map[*sharing]client.DataType{new(pinwheel()): client.Float64, new(procs(1, 1, 1)): client.Float32} {
		spec := walledIn(gridOf(point{7, 6, 5}), client.Dirichlet, client.TopBottom, 1)
		spec.Decomposition = on.Decomposition
		r, m := newRig(t, on.ranks, spec), newWalledModel(spec)
		r.dataType = dataType
		table := must.Have(r.grid.NewTable(t.Context(), nodes, values, beyond))(t)
		r.outputs("f")
		run := r.program(scalars, client.Lookup("f", table, names))
		run(client.Run{Iterations: 1})
		inside := 0
		compare(t, "f", r.read("f"), tabulate(r.Shape, func(p point) float64 {
			var place position
			for row := range place {
				for axis, x := range m.positionAt(position{float64(p[0]), float64(p[1]), float64(p[2])}) {
					way := x - anchor[axis]
					if m.periodic(axis) {
						way = math.Remainder(way, spec.Extent[axis])
					}
					place[row] += matrix[row][axis] * way
				}
				last := float64(nodes[row] - 1)
				if place[row] += last / 2; place[row] < -0.5 || place[row] > last+0.5 {
					return beyond
				}
				place[row] = min(max(place[row], 0), last)
			}
			inside++
			return trilinear(place)
		}), map[bool]float64{true: 1e-6, false: 1e-13}[dataType == client.Float32])
		if inside < 20 || inside > 150 {
			t.Errorf("%d vertices lie in the table, which tests too little", inside)
		}
		run(client.Run{Iterations: 1, Set: client.Scalars{"m1": math.NaN()}})
		if got := r.read("f").values[0]; !math.IsNaN(got) {
			t.Errorf("a map that is NaN gives %v", got)
		}

		_, err := r.grid.Execute(t.Context(), r.spec(nil, []client.Operation{client.Lookup("f", table, names)}))
		expectCode(t, err, codes.InvalidArgument, "not a scalar")
		kept := r.compile(r.spec(scalars, []client.Operation{client.Lookup("f", table, names)}))
		must.OK(t, table.Free(t.Context()))
		_, err = kept.Run(t.Context(), client.Run{Iterations: 1})
		expectCode(t, err, codes.NotFound, "table was freed")
	}
}
