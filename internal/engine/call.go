package engine

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// call is a prepared collective call.
type call struct {
	ctx      context.Context // of the prepare phase
	sequence uint64
	undo     []func()
	after    []func() // local changes that wait until it is committed or dropped
	commit   commit
	runsOnce bool // its program is not kept
}

// commit is the second phase of a call. If it fails, the cluster has failed.
type commit func() (proto.Message, error)

// Prepare readies a request of the Fields service. Whether or not it succeeds,
// Finish follows with the same sequence number.
func (e *Engine) Prepare(ctx context.Context, sequence uint64, request proto.Message) error {
	return e.do(func() error { return e.begin(ctx, sequence, request) })
}

func (e *Engine) begin(ctx context.Context, sequence uint64, request proto.Message) (err error) {
	if sequence <= e.finished {
		return status.Errorf(codes.Aborted, "call %d was already dropped", sequence)
	}
	e.drop()
	e.pending = &call{ctx: ctx, sequence: sequence}
	e.pending.commit, err = e.prepare(e.pending, request)
	return err
}

func (e *Engine) prepare(c *call, request proto.Message) (commit, error) {
	switch request := request.(type) {
	case *pb.GetClusterRequest:
		return e.describe()
	case *pb.ProfileRequest:
		return e.profile(request)
	case *pb.CreateGridRequest:
		return e.createGrid(c, request)
	case *pb.DeriveGridRequest:
		return e.deriveGrid(c, request)
	case *pb.GetGridRequest:
		return e.getGrid(request)
	case *pb.CheckMemoryRequest:
		return e.estimateMemory(request)
	case *pb.CreateFieldRequest:
		return e.createField(c, request)
	case *pb.OpenSessionRequest:
		return e.openSession(c, request)
	case *pb.NameFieldRequest:
		return e.nameField(request)
	case *pb.SetNameRequest:
		return e.setName(request.GetId(), request.GetName(), &pb.SetNameResponse{})
	case *pb.ListNamesRequest:
		return e.listNames(), nil
	case *pb.DeclareFieldRequest:
		return e.declareTraits(request)
	case *pb.GetFieldRequest:
		return e.getField(request)
	case *pb.ListFieldsRequest:
		return e.listFields(), nil
	case *pb.SpectrumRequest:
		return e.spectrum(c, request)
	case *pb.LineSpectrumRequest:
		return e.lineSpectrum(c, request)
	case *pb.CorrelationRequest:
		return e.correlation(c, request)
	case *pb.HistogramRequest:
		return e.histogram(c, request)
	case *pb.FindBricksRequest:
		return e.findBricks(c, request)
	case *pb.SampleRequest:
		return e.sample(c, request)
	case *pb.FreeRequest:
		return e.free(request)
	case *pb.ExecuteRequest:
		return e.execute(c, request)
	case *pb.CreateProgramRequest:
		return e.createProgram(c, request)
	case *pb.DescribeProgramRequest:
		return e.describeProgram(c, request)
	case *pb.RunProgramRequest:
		return e.runProgram(c, request)
	case *pb.ExportRequest:
		return e.export(c, request)
	case *pb.StageImportRequest:
		return e.stageImport(c, request)
	case *pb.CopyMembersRequest:
		return e.copyMembers(c, request)
	case *pb.ImportRequest:
		return e.importBuffer(request)
	}
	return nil, status.Errorf(codes.Unimplemented, "%s is not a collective call", proto.MessageName(request))
}

// Finish commits the prepared call and returns this rank's response, once the
// device is done; or it drops the call and returns nil.
func (e *Engine) Finish(sequence uint64, commit bool) (response proto.Message, err error) {
	err = e.do(func() (err error) {
		response, err = e.finish(sequence, commit)
		return err
	})
	return response, err
}

func (e *Engine) finish(sequence uint64, commit bool) (response proto.Message, err error) {
	e.finished = max(e.finished, sequence)
	if !commit {
		e.drop()
		return nil, nil
	}
	c := e.pending
	if c == nil || c.sequence != sequence || c.commit == nil {
		return nil, fmt.Errorf("call %d was not prepared", sequence)
	}
	e.pending = nil
	defer c.end()
	if e.stretches++; e.isAsynchronous() {
		e.stretch.Store(e.stretches)
	}
	if response, err = c.commit(); err != nil {
		return nil, err
	}
	return response, e.dev.Sync()
}

// CallAlone is Prepare and Finish for a rank that waits for no other. It wakes the device's
// thread only once, which is a tenth of a small call's time. A refused call is dropped.
func (e *Engine) CallAlone(ctx context.Context, sequence uint64, request proto.Message) (response proto.Message, refusal, err error) {
	err = e.do(func() (err error) {
		if refusal = e.try(func() error { return e.begin(ctx, sequence, request) }); refusal == nil {
			refusal = status.FromContextError(ctx.Err()).Err()
		}
		response, err = e.finish(sequence, refusal == nil)
		return err
	})
	return response, refusal, err
}

// drop undoes the pending call, if there is one.
func (e *Engine) drop() {
	if c := e.pending; c != nil {
		e.pending = nil
		c.rollBack()
		c.end()
	}
}

func (c *call) rollBack() {
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
}

func (c *call) end() {
	for _, change := range c.after {
		change()
	}
}

// betweenCalls makes a local change that must not come between the two phases of
// a call. If the engine has stopped, nothing is left to change.
func (e *Engine) betweenCalls(change func()) {
	_ = e.do(func() error {
		if e.pending != nil {
			e.pending.after = append(e.pending.after, change)
		} else {
			change()
		}
		return nil
	})
}
