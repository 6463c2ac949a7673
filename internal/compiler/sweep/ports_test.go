package sweep_test

import (
	"reflect"
	"testing"

	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

func TestRanksThatShareAnOutlineGetTheStepsThatEachFindsAlone(t *testing.T) {
	box := func(y0, y1, z0, z1 int) decomp.Box { return decomp.Box{Lo: [3]int{0, y0, z0}, Hi: [3]int{4, y1, z1}} }
	// The first two blocks have equal rows and sizes, but meet the last two at different lines.
	bricks := []decomp.Box{box(0, 3, 0, 9), box(3, 6, 0, 9), box(0, 2, 9, 20), box(2, 6, 9, 20)}
	walls := mesh.Form{Low: mesh.Dirichlet, High: mesh.Neumann}
	for _, tc := range []struct {
		name   string
		blocks decomp.Layout
		z      mesh.Form
	}{
		{"thin, uneven pencils between walls", decomp.Cartesian([3]int{4, 7, 23}, [3]int{1, 3, 10}), walls},
		{"a periodic line longer than the reach", decomp.Cartesian([3]int{5, 4, 300}, [3]int{2, 2, 12}), mesh.Form{}},
		{"empty ranks", decomp.Cartesian([3]int{4, 2, 6}, [3]int{1, 3, 8}), mesh.Form{}},
		{"blocks of several tiles", decomp.Cartesian([3]int{4, 4, 5000}, [3]int{1, 2, 2}), walls},
		{"bricks", decomp.Layout{Shape: [3]int{4, 6, 20}, Boxes: bricks}, walls},
	} {
		t.Run(tc.name, func(t *testing.T) {
			transport := set("v", "d1(u*w) + d2(u)")
			shared := outline(t, tc.blocks, tc.z, transport)
			for rank := range tc.blocks.Boxes {
				if got, want := shared.Steps(rank), outline(t, tc.blocks, tc.z, transport).Steps(rank); !reflect.DeepEqual(got, want) {
					t.Errorf("rank %d: got %+v, want %+v", rank, got, want)
				}
			}
		})
	}
}
