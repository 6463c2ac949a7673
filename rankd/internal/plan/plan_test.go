package plan_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/internal/daemontest"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/must"
	"github.com/rankd/rankd/internal/spectral/poisson"
	"github.com/rankd/rankd/rankd/internal/plan"
)

func example(t testing.TB, name string, shape [3]int) *flow.Case {
	t.Helper()
	c, err := flow.ReadCase("../../../examples/" + name + ".x3d")
	must.OK(t, err)
	c.Shape = shape
	return c
}

func TestAPlanMatchesARealRun(t *testing.T) {
	for _, tc := range []struct {
		name, example string
		shape, procs  [3]int
		dataType      client.DataType
		snapshots     flow.SnapshotSettings
		poisson       poisson.Method
	}{
		{"one rank", "tgv", [3]int{16, 16, 16}, [3]int{1, 1, 1}, client.Float64, flow.SnapshotSettings{}, poisson.Auto},
		{"uneven slabs", "tgv", [3]int{16, 12, 23}, [3]int{1, 1, 4}, client.Float32, flow.SnapshotSettings{}, poisson.Auto},
		{"snapshots on pencils", "tgv", [3]int{16, 15, 14}, [3]int{1, 2, 3}, client.Float64, flow.SnapshotSettings{Every: 1}, poisson.Auto},
		{"stretched walls", "channel", [3]int{16, 17, 12}, [3]int{1, 2, 2}, client.Float64, flow.SnapshotSettings{}, poisson.Auto},
		{"even slabs of nodes", "tgv", [3]int{16, 16, 64}, [3]int{1, 2, 2}, client.Float64, flow.SnapshotSettings{}, poisson.Lines},
		{"more ranks than are rehearsed", "tgv", [3]int{8, 9, 410}, [3]int{1, 2, 10}, client.Float64, flow.SnapshotSettings{}, poisson.Lines},
		{"a stretched line solve", "channel", [3]int{16, 17, 60}, [3]int{1, 2, 3}, client.Float64, flow.SnapshotSettings{}, poisson.Lines},
		{"thin blocks between walls, which all differ", "channel", [3]int{8, 13, 7}, [3]int{1, 6, 3}, client.Float64, flow.SnapshotSettings{}, poisson.Auto},
		{"inflow with x split", "cylinder", [3]int{33, 16, 8}, [3]int{3, 1, 1}, client.Float64, flow.SnapshotSettings{}, poisson.Auto},
	} {
		t.Run(tc.name, func(t *testing.T) {
			const steps = 2
			ctx, c := t.Context(), example(t, tc.example, tc.shape)
			c.Snapshots, c.Dt = tc.snapshots, 1e-4
			t.Chdir(t.TempDir())
			nodes := daemontest.InTurn(tc.procs[0]*tc.procs[1]*tc.procs[2], 2)
			cluster := daemontest.StartWithPoisson(t, string(tc.poisson), nodes...)
			simulation, err := flow.New(ctx, cluster, c, tc.dataType, flow.WithDecomposition(client.ProcessGrid(tc.procs)))
			must.OK(t, err)
			must.OK(t, simulation.Run(ctx, 1, flow.Observer{}))
			before, err := cluster.Ranks(ctx)
			must.OK(t, err)
			_, err = cluster.Profile(ctx, client.StartProfiling)
			must.OK(t, err)
			must.OK(t, simulation.Advance(ctx, steps))
			operations, err := cluster.Profile(ctx, client.StopProfiling)
			must.OK(t, err)
			ranks, err := cluster.Ranks(ctx)
			must.OK(t, err)

			p, err := plan.Make(ctx, plan.Job{Case: c, ProcessGrid: tc.procs, Nodes: nodes, Device: ranks[0].Device, DataType: tc.dataType, Poisson: tc.poisson})
			must.OK(t, err)
			for i, block := range simulation.Grid().Blocks() {
				got, want := p.Ranks[i], ranks[i].PeakBytes
				if got.Lo != block.Lo || got.Hi != block.Hi || math.Abs(float64(got.MemoryBytes)/float64(want)-1) > 0.1 {
					t.Errorf("rank %d: planned %+v, but it has %v and a peak of %d bytes", i, got, block, want)
				}
				sent, between := ranks[i].SentBytes-before[i].SentBytes, ranks[i].BetweenNodesBytes-before[i].BetweenNodesBytes
				if steps*got.Step.SentBytes != sent || steps*got.Step.BetweenNodesBytes != between {
					t.Errorf("rank %d: planned %+v, but %d steps sent %d bytes, %d of them to other nodes", i, got.Step, steps, sent, between)
				}
			}
			var sent, between, messages int64
			for _, op := range operations {
				// With a row of ranks on each node, all that goes along z leaves it, and nothing along y.
				want, known := map[string]int64{"sweep y": 0, "sweep z": op.GetSentBytes()}[op.GetName()]
				if known && tc.procs[1] == 2 && op.GetBetweenNodesBytes() != want {
					t.Errorf("got %v, want %d bytes between nodes", op, want)
				}
				sent, between, messages = sent+op.GetSentBytes(), between+op.GetBetweenNodesBytes(), messages+op.GetMessages()
			}
			if steps*p.Step.BetweenNodesBytes != between || (between == 0) != (p.Nodes == 1) {
				t.Errorf("planned %+v on %d nodes, but %d steps sent %d bytes between them", p.Step, p.Nodes, steps, between)
			}
			if steps*p.Step.SentBytes != sent || steps*p.Step.Messages != messages || (sent == 0) != (len(ranks) == 1) {
				t.Errorf("planned %+v, but %d steps sent %d bytes in %d messages", p.Step, steps, sent, messages)
			}
		})
	}
}

func TestALargePlanHasTheCountsOfItsArithmetic(t *testing.T) {
	const ranks, fieldBytes = 8, 17_179_869_184
	c := example(t, "tgv", [3]int{2048, 1024, 1024})
	job := plan.Job{Case: c, ProcessGrid: [3]int{1, 1, ranks}, Device: "cuda", DataType: client.Float64, Poisson: poisson.Transposes}
	p, err := plan.Make(t.Context(), job)
	must.OK(t, err)
	if p.FieldBytes != fieldBytes/ranks {
		t.Errorf("got %d bytes in a field", p.FieldBytes)
	}
	// Each way, a rank sends every other its share of the 1025 x 1024 x 1024 modes, in four parts.
	want := plan.Operation{Name: "poisson", Calls: 1, Work: plan.Work{
		Bytes: 2 * fieldBytes, SentBytes: 2 * 16 * 1025 << 20 / ranks * (ranks - 1), Messages: 8 * ranks * (ranks - 1), Exchanges: 8,
	}}
	if p.Operations[0] != want {
		t.Errorf("got %+v, want %+v", p.Operations[0], want)
	}
}

func TestALineSolveSendsAtMostTwelvePlanesBetweenNodesHoweverManyThereAre(t *testing.T) {
	const ranksPerNode, planeBytes = 8, 4096 * 512 * 8
	for _, nodes := range []int{4, 64} {
		ranks := ranksPerNode * nodes
		p, err := plan.Make(t.Context(), plan.Job{
			Case: example(t, "tgv", [3]int{4096, 4096, 64 * nodes}), ProcessGrid: [3]int{1, ranksPerNode, nodes}, Device: "cuda",
			Nodes: decomp.NodesOf(ranks, func(rank int) int { return rank / ranksPerNode }), DataType: client.Float64,
		})
		must.OK(t, err)
		var sent int64
		for _, op := range p.Operations {
			if !strings.HasPrefix(op.Name, "sweep") {
				sent += op.BetweenNodesBytes
			}
		}
		// Eight near carries go to the neighbours, and two far ones to all other slabs and back.
		want := 8 + 4*float64(nodes-1)/float64(nodes)
		if planes := float64(sent) / float64(ranks*planeBytes); math.Abs(planes-want) > 0.01 {
			t.Errorf("on %d nodes a rank sends %.3f planes, want %.3f", nodes, planes, want)
		}
	}
}

func TestTheSweepsOfAStepSendTheLeastPlanesThatDetermineTheirResults(t *testing.T) {
	// Transport has six first derivatives and three second ones, and three halos of one plane.
	const first, second, halos = 6, 3, 3
	const transport = 2 * (first + second + halos)
	for _, tc := range []struct {
		name     string
		rows     int
		dataType client.DataType
		poisson  poisson.Method
		want     int
	}{
		{"with the line solve", 64, client.Float64, poisson.Lines, transport},
		// Each has four carries. The divergence has a halo of two operands on one side, and the gradient of one.
		{"with the transposes", 64, client.Float64, poisson.Transposes, transport + (4 + 2) + (4 + 1)},
		// A first derivative reaches 41 rows, and a second one 25.
		{"on thin slabs", 16, client.Float64, poisson.Lines, transport + 2*(first+second) + 2*first},
		{"in float32, whose carries die sooner", 32, client.Float32, poisson.Lines, transport},
	} {
		const slabs, n = 8, 32
		c := example(t, "tgv", [3]int{n, n, slabs * tc.rows})
		c.Dt = 1e-4
		p, err := plan.Make(t.Context(), plan.Job{Case: c, ProcessGrid: [3]int{1, 1, slabs}, Device: "cuda", DataType: tc.dataType, Poisson: tc.poisson})
		must.OK(t, err)
		sweeps := p.Operations[slices.IndexFunc(p.Operations, func(op plan.Operation) bool { return op.Name == "sweep z" })]
		if planes := float64(sweeps.SentBytes) / slabs / float64(p.FieldBytes) * float64(tc.rows); planes != float64(tc.want) {
			t.Errorf("%s a rank sends %g planes, want %d", tc.name, planes, tc.want)
		}
	}
}

func TestAPlanListsThePassesOfAStep(t *testing.T) {
	c := example(t, "tgv", [3]int{32, 32, 32})
	c.Integrator = "AB3"
	p, err := plan.Make(t.Context(), plan.Job{Case: c, ProcessGrid: [3]int{1, 1, 2}, Device: "cuda", DataType: client.Float64})
	must.OK(t, err)
	var words []float64
	for _, pass := range p.Schedule.Passes {
		if pass.Words > 0 {
			words = append(words, pass.Words)
		}
	}
	if want := []float64{6, 9, 21, 2, 3, 2, 2, 2, 4, 2, 2, 3, 2, 9}; !slices.Equal(words, want) || !strings.Contains(p.String(), "words for each point: 69;") {
		t.Errorf("want passes of %v words, and their sum; got\n%v", want, p)
	}
}

func BenchmarkPlanOf128Slabs(b *testing.B) {
	c := example(b, "tgv", [3]int{2048, 1024, 1024})
	for b.Loop() {
		_, err := plan.Make(b.Context(), plan.Job{Case: c, ProcessGrid: [3]int{1, 1, 128}, Device: "cuda", DataType: client.Float64})
		must.OK(b, err)
	}
}
