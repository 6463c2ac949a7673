package sweep_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rankd/rankd/internal/compact"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// plan returns rank 0's steps on slabs.
func plan(t *testing.T, nz, ranks int, stages ...sweep.Assignment) []sweep.Step {
	t.Helper()
	return outline(t, decomp.Slabs([3]int{4, 5, nz}, 2, ranks), mesh.Form{}, stages...).Steps(0)
}

// outline plans stages of one assignment each, along z, on the fields u, v, w and the scalar s.
func outline(t *testing.T, blocks decomp.Layout, z mesh.Form, stages ...sweep.Assignment) *sweep.Outline {
	t.Helper()
	schemes, err := compact.NewSet(compact.Options{})
	if err != nil {
		t.Fatal(err)
	}
	scope := sweep.NewScope(&mesh.Grid{Layout: blocks, Forms: [3]mesh.Form{2: z}, Extent: [3]float64{1, 1, 1}, Schemes: schemes})
	for _, name := range []string{"u", "v", "w", "s"} {
		isField := name != "s"
		variable := scope.AddVariable(sweep.Variable{Type: device.Float64, Spans: [3]bool{isField, isField, isField}})
		if err := scope.NameVariable(name, variable); err != nil {
			t.Fatal(err)
		}
	}
	spec := sweep.Spec{Axis: 2, Box: decomp.Whole(blocks.Shape)}
	for _, stage := range stages {
		spec.Stages = append(spec.Stages, []sweep.Assignment{stage})
	}
	o, err := scope.Outline(spec, [3]int{1024, 1024, 1024})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func set(target, expression string) sweep.Assignment {
	return sweep.Assignment{Target: target, Expression: expression}
}

func TestStagesFuseWhereOnePassGivesTheirResult(t *testing.T) {
	sum := sweep.Assignment{Target: "s", Expression: "u", Mode: sweep.Sum}
	nested := []sweep.Assignment{set("v", "d1(u)"), set("w", "d1(v)")}
	for _, tc := range []struct {
		name      string
		nz, ranks int
		stages    []sweep.Assignment
		want      string // each pass's stores, with + for an increment
	}{
		{"a solve of a solve, on whole lines", 64, 1, nested, "vw"},
		{"the same on split lines", 64, 2, nested, "v|w"},
		{"the same on lines longer than a tile", 2000, 1, nested, "v|w"},
		{"a solve of a pointwise result, on split lines", 64, 2, []sweep.Assignment{set("v", "u*u"), set("w", "d1(v)")}, "vw"},
		{"only the last value is stored", 64, 1, []sweep.Assignment{set("v", "u"), set("v", "2*v")}, "v"},
		{"a reduction ends the pass that reads it", 64, 1, []sweep.Assignment{set("u", "v"), sum, set("w", "s")}, "u|w"},
		{"an offset waits for its field", 64, 1, []sweep.Assignment{set("u", "v"), set("w", "u[1,0,0]")}, "u|w"},
		{"an increment that nothing reads", 64, 1, []sweep.Assignment{set("v", "v - d1(u)")}, "+v"},
		{"an increment that a later stage reads", 64, 1, []sweep.Assignment{set("v", "v + u"), set("w", "v")}, "vw"},
	} {
		var passes []string
		for _, step := range plan(t, tc.nz, tc.ranks, tc.stages...) {
			stores := ""
			for _, store := range step.Pass.Stores {
				if store.Add {
					stores += "+"
				}
				stores += fmt.Sprintf("%c", "uvw"[step.Operands[store.Array].Variable])
			}
			passes = append(passes, stores)
		}
		if got := strings.Join(passes, "|"); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestThickBlocksSendOnlyWhatDeterminesTheirEffect(t *testing.T) {
	const lines = 4 * 5
	for _, tc := range []struct {
		name, expression string
		planes           [2]int // to the rank above, and to the one below
	}{
		{"a carry, which takes in the outer row of the halo", "d1(u)", [2]int{2, 2}},
		{"two operators share a halo", "d1(u) + d2(u)", [2]int{3, 3}},
		{"a product's halo follows from its factors'", "d1(u) * d1(v) * d1(u*v)", [2]int{5, 5}},
		{"but not if one of them stays at home", "d1(u) * d1(u*v)", [2]int{4, 4}},
		{"a sum shares a carry", "d1(u) - 2*(d1(v)/s - u) + s*d1(w)", [2]int{2, 2}},
		{"but not under a factor that varies", "d1(u) + w*d1(v)", [2]int{4, 4}},
		{"nor with a result that has another use", "(d1(u) + d1(v)) * d1(u)", [2]int{4, 4}},
		{"a staggered stencil is shorter on one side", "dvp(u)", [2]int{1, 2}},
	} {
		sends := plan(t, 400, 4, set("w", tc.expression))[0].Exchange.Sends
		if len(sends) != 2 || sends[0].Peer != 1 || sends[1].Peer != 3 {
			t.Fatalf("%s: rank 0 sends %+v, want one message each to ranks 1 and 3", tc.name, sends)
		}
		for i, send := range sends {
			if send.Count != lines*tc.planes[i] {
				t.Errorf("%s: %d values go to rank %d, want %d", tc.name, send.Count, send.Peer, lines*tc.planes[i])
			}
		}
	}
}
