package plan_test

import (
	"testing"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/internal/must"
	"github.com/rankd/rankd/rankd/internal/plan"
)

func TestATravellingBodyIsPlannedWithoutItsFile(t *testing.T) {
	c := example(t, "tgv", [3]int{16, 16, 16})
	c.ImmersedBoundary, c.Surface = true, flow.SurfaceSettings{File: "missing.stl", Velocity: flow.Vector{"1"}}
	job := plan.Job{Case: c, ProcessGrid: [3]int{1, 1, 2}, Device: "cuda", DataType: client.Float64}
	fixed := must.Have(plan.Make(t.Context(), job))(t)
	c.Surface.Displacement[0] = "t"
	if travelling := must.Have(plan.Make(t.Context(), job))(t); travelling.Ranks[0].Step.SentBytes <= fixed.Ranks[0].Step.SentBytes {
		t.Errorf("its step is %+v, and that of a body in place %+v", travelling.Ranks[0].Step, fixed.Ranks[0].Step)
	}
}
