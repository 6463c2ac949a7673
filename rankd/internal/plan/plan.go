// Package plan works out what a run would need, without making it.
//
// It has no formulas for that. The real solver sets the case up and takes a step, on
// the real engine of each kind of rank, over a device and a network that do nothing.
package plan

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/model"
	"github.com/rankd/rankd/internal/spectral/poisson"
)

// MaxRanks bounds the time of a plan, in which each rehearsed rank looks at every other.
const MaxRanks = 8192

const cudaKind = "cuda"

// Job is a run to plan.
type Job struct {
	Case        *flow.Case
	ProcessGrid [3]int
	// Nodes says how many ranks each node has. The plan counts its ranks node by node.
	Nodes    decomp.Nodes
	Device   string // "cpu" or "cuda"
	DataType client.DataType
	Poisson  poisson.Method
	// Machine prices the step; the zero value is the default one.
	Machine model.Machine
	// Copies is the time of a step's computing, in copies of a field; 0 to take it from the step's words.
	Copies float64
	// EveryRank rehearses even the ranks that have been found alike.
	EveryRank bool
}

// Make plans a job.
func Make(ctx context.Context, job Job) (*Plan, error) {
	// A mesh is often planned before its time step is chosen, which changes no count.
	job.Case = new(*job.Case)
	job.Case.Dt = min(job.Case.Dt, job.Case.ViscousLimit())
	job.Nodes = slices.Sorted(slices.Values(job.Nodes))
	s, err := record(ctx, job, newLoneRank(decomp.Whole(job.ProcessGrid).Count(), job.Nodes))
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var rehearsed atomic.Int64
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	all := outcomes(job.ProcessGrid, job.Nodes, job.EveryRank, func(rank int) *outcome {
		cores <- struct{}{}
		defer func() { <-cores }()
		if ctx.Err() != nil {
			return &outcome{}
		}
		rehearsed.Add(1)
		o, err := s.play(ctx, rank)
		if err != nil {
			fail(err)
			return &outcome{}
		}
		return o
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	p := s.assemble(job, all)
	p.RehearsedRanks = int(rehearsed.Load())
	return p, nil
}

func (s *script) assemble(job Job, all []*outcome) *Plan {
	p := &Plan{
		Size: job.Case.Shape, ProcessGrid: job.ProcessGrid, Nodes: job.Nodes.Count(), Device: job.Device, Precision: "f64",
		Schedule: client.ScheduleFromMessage(s.schedule),
	}
	valueBytes := device.Float64.Size()
	if job.DataType == client.Float32 {
		p.Precision, valueBytes = "f32", device.Float32.Size()
	}
	for _, t := range all[0].totals {
		p.Operations = append(p.Operations, Operation{Name: t.GetName(), Calls: t.GetCalls()})
	}
	machine, copies := cmp.Or(job.Machine, model.Default()), cmp.Or(job.Copies, model.CopiesPerWord*p.Schedule.Words)
	for rank, o := range all {
		block := s.blocks[rank]
		r := Rank{Lo: block.Lo, Hi: block.Hi, Node: job.Nodes.Of(rank), FieldBytes: int64(block.Count() * valueBytes), Step: workOf(o.totals...)}
		r.MemoryBytes = o.peakBytes + int64(s.outputFields)*r.FieldBytes
		p.Ranks = append(p.Ranks, r)
		p.FieldBytes, p.MemoryBytes = max(p.FieldBytes, r.FieldBytes), max(p.MemoryBytes, r.MemoryBytes)
		p.MostOnARank = most(p.MostOnARank, r.Step)
		for i, t := range o.totals {
			p.Operations[i].join(workOf(t))
		}
		step := o.step
		step.Ranks, step.FieldBytes, step.Copies = len(all), float64(r.FieldBytes), copies
		if predicted := machine.Predict(step); predicted.Step > p.Model.Step {
			p.Model = predicted
		}
	}
	for _, op := range p.Operations {
		p.Step.add(op.Work)
	}
	return p
}
