package plan

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/cudaops/kernelgen"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/device/cpu"
	"github.com/rankd/rankd/internal/engine"
	"github.com/rankd/rankd/internal/model"
	"github.com/rankd/rankd/internal/spectral/poisson"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// script is a run's calls, up to its first step.
type script struct {
	info     device.Info
	comm     loneRank
	poisson  poisson.Method
	requests []proto.Message
	step     proto.Message // takes one more
	schedule *pb.Schedule  // of the step
	common   engine.Common
	blocks   []client.Box
	// outputFields is the memory of the copies that are being written to disk.
	outputFields int
}

func anyGPU() device.Info {
	return device.Info{Kind: cudaKind, LongestLine: kernelgen.LongestLine(), LeastOverlapped: kernelgen.LeastOverlapped}
}

// record has the solver drive rank 0.
func record(ctx context.Context, job Job, comm loneRank) (*script, error) {
	needs, err := flow.MemoryNeeds(job.Case, job.DataType)
	if err != nil {
		return nil, err
	}
	s := &script{info: anyGPU(), comm: comm, poisson: job.Poisson, outputFields: needs.Fields}
	if job.Device != cudaKind {
		cpu, err := cpu.NewOpener()(0)
		if err != nil {
			return nil, err
		}
		defer cpu.Close()
		s.info = cpu.Info()
	}
	r, err := rehearse(s.info, comm, &s.common, s.poisson)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	simulation, err := flow.New(ctx, client.Over(r), job.Case, job.DataType,
		flow.WithDecomposition(client.ProcessGrid(job.ProcessGrid)), flow.WithBodyFiles(nil))
	if err != nil {
		return nil, err
	}
	if err := simulation.Advance(ctx, 1); err != nil {
		return nil, err
	}
	s.requests, s.blocks = r.requests, simulation.Grid().Blocks()
	for i, request := range s.requests {
		switch request := request.(type) {
		case *pb.DescribeProgramRequest, *pb.CheckMemoryRequest:
			s.requests[i] = &pb.GetClusterRequest{} // they leave nothing behind, but handles count the calls
		case *pb.CreateFieldRequest:
			if len(request.GetAxes()) == 0 && request.GetGrid() == simulation.Grid().Describe().GetId() {
				s.outputFields--
			}
		case *pb.RunProgramRequest:
			if request.GetIterations() == 1 {
				s.step, s.schedule = request, r.schedules[request.GetProgram()]
			}
		}
	}
	return s, nil
}

// outcome is what the rehearsal of a rank has shown.
type outcome struct {
	peakBytes int64
	totals    []*pb.OperationTotals // of one step
	step      model.Step            // without the job's and the block's sizes
	// signature holds all the counts that do not depend on the nodes.
	signature string
}

// play rehearses one rank.
func (s *script) play(ctx context.Context, rank int) (*outcome, error) {
	comm := s.comm
	comm.rank = rank
	r, err := rehearse(s.info, comm, &s.common, s.poisson)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for _, request := range s.requests {
		if _, err := r.call(ctx, request); err != nil {
			return nil, err
		}
	}
	cluster := client.Over(r)
	if _, err := cluster.Profile(ctx, client.StartProfiling); err != nil {
		return nil, err
	}
	*r.ledger = ledger{}
	if _, err := r.call(ctx, s.step); err != nil {
		return nil, err
	}
	ranks, err := cluster.Ranks(ctx)
	if err != nil {
		return nil, err
	}
	totals, err := cluster.Profile(ctx, client.ReadProfile)
	o := &outcome{peakBytes: ranks[0].PeakBytes, totals: totals}
	o.step = model.Step{MovedBytes: r.ledger.movedBytes, Rounds: r.ledger.rounds, Reductions: workOf(totals...).Reductions}
	o.signature = fmt.Sprint(s.blocks[rank].Shape(), o.counts())
	return o, err
}

func (o *outcome) counts() []int64 {
	counts := []int64{o.peakBytes, int64(o.step.MovedBytes)}
	for _, t := range o.totals {
		counts = append(counts, t.GetBytes())
	}
	for _, round := range o.step.Rounds {
		counts = append(counts, round.Sent.Messages, round.Sent.Bytes, round.Received.Messages, round.Received.Bytes)
	}
	return counts
}
