package plan

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/internal/spectral/poisson"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// Cost is what a step asks of one GPU, with its monitored row and its sample of statistics.
type Cost struct {
	Words float64 `json:"words"` // for each point
	// Launches counts kernels and copies, and for an FFT one kernel along each axis.
	Launches float64 `json:"launches"`
	// Fields is the peak of memory.
	Fields float64 `json:"fields"`
	// Passes are those that the step runs, with equal ones together.
	Passes []client.Pass `json:"-"`
}

// tally is a rehearsal that counts the steps in place of its device, so that a run can go on.
type tally struct {
	*rehearsal
	steps map[string]float64 // of each program that keeps a count
}

// The solver counts its steps in these scalars, and the samples that they take.
const stepScalar, samplesScalar = "step", "sample_count"

func (t *tally) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	if err := t.rehearsal.Invoke(ctx, method, request, reply); err != nil {
		return err
	}
	if run, isRun := request.(*pb.RunProgramRequest); isRun {
		t.steps[run.GetProgram()] += float64(run.GetIterations())
		steps, response := t.steps[run.GetProgram()], reply.(*pb.RunProgramResponse)
		response.Scalars[stepScalar], response.Scalars[samplesScalar] = steps, steps
		if i := slices.Index(run.GetRecord(), stepScalar); i >= 0 { // in a call of one step
			response.Recorded[i] = steps
		}
	}
	return nil
}

// CostOf counts the second step of a case that writes no files. In two dimensions it takes w to be 0.
func CostOf(ctx context.Context, c *flow.Case, dataType client.DataType) (Cost, error) {
	r, err := rehearse(anyGPU(), newLoneRank(1, nil), nil, poisson.Auto)
	if err != nil {
		return Cost{}, err
	}
	defer r.Close()
	r.ledger.keepsScalars, r.ledger.countsLaunches = true, true
	t := &tally{rehearsal: r, steps: map[string]float64{}}
	cluster := client.Over(t)
	simulation, err := flow.New(ctx, cluster, c, dataType, flow.WithBodyFiles(nil))
	if err != nil {
		return Cost{}, err
	}
	if err := simulation.Run(ctx, 1, flow.Observer{}); err != nil {
		return Cost{}, err
	}
	if _, err := cluster.Profile(ctx, client.StartProfiling); err != nil {
		return Cost{}, err
	}
	r.ledger.launches = 0
	if err := simulation.Run(ctx, 2, flow.Observer{}); err != nil {
		return Cost{}, err
	}
	passes, err := cluster.ProfiledPasses(ctx)
	if err != nil {
		return Cost{}, err
	}
	cost := Cost{Launches: float64(r.ledger.launches)}
	for _, pass := range passes {
		cost.Words += float64(pass.Calls) * pass.Words
		cost.Passes = append(cost.Passes, slices.Repeat([]client.Pass{pass.Pass}, int(pass.Calls))...)
	}
	ranks, err := cluster.Ranks(ctx)
	if err != nil {
		return Cost{}, err
	}
	valueBytes := map[client.DataType]int{client.Float32: 4, client.Float64: 8}[dataType]
	cost.Fields = float64(ranks[0].PeakBytes) / float64(c.Shape[0]*c.Shape[1]*c.Shape[2]*valueBytes)
	return cost, nil
}
