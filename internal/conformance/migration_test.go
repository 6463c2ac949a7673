package conformance

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/internal/daemontest"
	"github.com/rankd/rankd/internal/must"
)

// numberedPoints gives the rig the points px, py and pz, with their number in pn, and the field f.
func (r *rig) numberedPoints(positions []position) (numbers array) {
	r.zeros("f")
	r.pointFields(positions, "pn")
	must.OK(r.t, r.fields["pn"].Fill(r.t.Context(), "i"))
	return r.read("pn")
}

func migration() client.Operation {
	return client.Migrate([3]string{"px", "py", "pz"}, []string{"pn"}, "f")
}

func TestPointsMigrateInTheOrderOfTheirOwnersAndAreArrangedAgain(t *testing.T) {
	t.Parallel()
	spec := walledIn(gridOf(point{7, 6, 5}), client.Dirichlet, client.TopBottom, 1)
	for _, tc := range []struct {
		name    string
		on      sharing
		points  int
		inShort bool
	}{
		{"thin and empty blocks", pinwheel(), 301, always},
		{"fewer points than ranks", procs(1, 2, 2), 3, full},
		{"one rank", procs(1, 1, 1), 20, full},
	} {
		runCase(t, tc.name, tc.inShort, func(t *testing.T) {
			spec := spec
			spec.Decomposition = tc.on.Decomposition
			r := newRig(t, tc.on.ranks, spec)
			places, positions := newWalledModel(spec).scattered(tc.points)
			numbers := r.numberedPoints(positions)
			expectTogether := func() {
				for axis := range 3 {
					numbers := r.read("pn")
					r.expect("p"+axisName(axis), tabulate(numbers.shape, func(p point) float64 { return positions[int(numbers.at(p))][axis] }), exact)
				}
			}
			r.execute(nil, migration())
			expectTogether()
			var owners []int
			for _, number := range r.read("pn").values {
				var cell client.Box
				for axis, place := range places[int(number)] {
					cell.Lo[axis] = modulo(int(math.Floor(place)), r.Shape[axis])
					cell.Hi[axis] = cell.Lo[axis] + 1
				}
				owners = append(owners, slices.IndexFunc(r.grid.Blocks(), func(b client.Box) bool { return b.Intersect(cell).Count() == 1 }))
			}
			for _, share := range r.fields["pn"].Grid().Blocks() {
				slices.Sort(owners[share.Lo[0]:share.Hi[0]])
			}
			if !slices.IsSorted(owners) {
				t.Errorf("the ranks hold points of the owners %v", owners)
			}
			r.execute(nil, client.Arrange("pn", []string{"px", "py", "pz"}))
			r.expect("pn", numbers, exact)
			expectTogether()
		})
	}
}

//test:mpi
func TestReorderingLosesNoPointThatLiesNowhereOrHasABadNumber(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3, gridOf(point{6, 6, 6}))
	numbers := r.numberedPoints([]position{{math.NaN(), 0, 0}, {3, math.Inf(1), 0}, {3, 1, 1e300}, {-2, 0, 1}, {0.5, 0, 2}, {1e9, 0, 1}, {3, 0, 1}})
	r.execute(nil, migration(), client.Arrange("px", []string{"pn"}))
	if got := slices.Sorted(slices.Values(r.read("pn").values)); !slices.Equal(got, numbers.values) {
		t.Errorf("the points are now %v", got)
	}
	for words, operation := range map[string]client.Operation{
		"n by 1 by 1":       client.Arrange("f", nil),
		"the same field":    client.Arrange("pn", []string{"pn"}),
		"not a field":       client.Migrate([3]string{"px", "py", "pz"}, nil, "g"),
		"cannot also be":    client.Scatter([]string{"pn"}, []string{"pn"}, [3]string{"px", "py", "pz"}),
		"a target for each": client.Scatter([]string{"f"}, nil, [3]string{"px", "py", "pz"}),
	} {
		_, err := r.grid.Execute(t.Context(), r.spec(nil, []client.Operation{operation}))
		expectCode(t, err, codes.InvalidArgument, words)
	}
}

func (s simulation) sentBytes() (total int64) {
	for _, rank := range ranksOf(s.t, s.cluster) {
		total += rank.SentBytes
	}
	return total
}

// A uniform stream gives every path exactly, and carries the tracers through all the slabs.
func TestTracersMigrateAndKeepTheirOrder(t *testing.T) {
	skipIfShort(t)
	daemontest.Isolate(t)
	const count, stretch = 600, 17
	c := &flow.Case{
		Flow: "generic", Shape: point{1, 1, 160}, Extent: position{1, 1, 16}, Re: 100, Dt: 0.05, Integrator: "AB3", InitialVelocity: flow.Vector{"0", "0", "1"},
	}
	bytesInAStep := func(s simulation) int64 {
		before := s.sentBytes()
		s.advance(1)
		return s.sentBytes() - before
	}
	s := simulateOn(t, procs(1, 1, 4), c)
	s.advance(1)
	ofTheFlow := bytesInAStep(s)
	var starts []position
	release := func() {
		added := make([]position, count)
		for n := range added {
			added[n] = position{0.5, 0.5, math.Mod(9.888*float64(len(starts)+n), 16)}
		}
		for _, p := range added {
			starts = append(starts, position{p[0], p[1], p[2] - s.Time()})
		}
		s.release(flow.Release{Positions: added, ResponseTimes: []float64{0.3}})
	}
	expectPaths := func(s simulation) {
		want := slices.Clone(starts)
		for n := range want {
			want[n][2] += s.Time()
		}
		compare(t, "the positions", listed(s.tracers().Unwrapped), listed(want), 1e-12)
	}
	release()
	scattered := bytesInAStep(s) - ofTheFlow
	s.advance(5 * stretch)
	s.advance(stretch)
	s.advance(stretch)
	if migrated := bytesInAStep(s) - ofTheFlow; 2*migrated > scattered {
		t.Errorf("the tracers send %d bytes in a step, and sent %d before they migrated", migrated, scattered)
	}
	for _, after := range []func(){func() {}, release} {
		s.advance(stretch)
		after()
		expectPaths(s)
	}
	s.advance(stretch)
	path := s.saveState()
	s.advance(stretch)
	state := must.Have(s.SaveState(t.Context()))(t)
	s.advance(stretch)
	must.OK(t, s.RestoreState(t.Context(), state))
	expectPaths(s)
	again := restored(t, 4, path, nil)
	again.advance(stretch)
	again.expectTracersOf(s.tracers(), exact)
}
