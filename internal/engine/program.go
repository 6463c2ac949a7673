package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

const scalarBytes = 8

// program is a compiled list of operations.
type program struct {
	compiler *compiler // for the passes that later traits may need

	grid   *grid
	fields map[string]*field
	// scalarNames is sorted, and gives the order of the values in scalars.
	scalarNames []string
	scalars     memory
	table       scalarTable // only with members
	// scratch is shared by the steps: none keeps anything in it.
	scratch    memory
	operations []operation
	conditions []string // the scalars that let a run skip some of them
	closers    []func()
	// What other calls may have changed is checked before each run.
	preconditions []func() error

	needsAllMembers bool

	writes  []write
	watches []*watch
	holds   []*hold
}

func (*program) kind() string  { return "program" }
func (p *program) home() *grid { return p.grid }

func (p *program) release() {
	for _, closer := range p.closers {
		closer()
	}
	p.scalars.release()
	p.scratch.release()
}

func (e *Engine) createProgram(c *call, request *pb.CreateProgramRequest) (commit, error) {
	p, err := e.compile(c, request.GetProgram())
	if err != nil {
		return nil, err
	}
	e.common.offer(c, p)
	return e.register(c, p, request, func(id string) proto.Message {
		p.claimHolds()
		return &pb.CreateProgramResponse{Id: id, Schedule: p.compiler.schedule()}
	})
}

func (e *Engine) execute(c *call, request *pb.ExecuteRequest) (commit, error) {
	c.runsOnce = true
	p, err := e.compile(c, request.GetProgram())
	if err != nil {
		return nil, err
	}
	e.common.offer(c, p)
	if err := cmp.Or(p.checkRunnable(1), p.checkMembers(request, 1)); err != nil {
		return nil, err
	}
	if err := p.compiler.rehearse(c.ctx, nil, 1); err != nil {
		return nil, err
	}
	return func() (proto.Message, error) {
		defer p.release()
		if e := p.grid.engine; e.members != nil {
			scalars, err := e.runMembers(p, request, nil, 1)
			return &pb.ExecuteResponse{MemberScalars: scalars, Traffic: &pb.Traffic{}}, err
		}
		e.traffic = exchange.Traffic{}
		scalars, err := e.run(p, 1, &record{})
		return &pb.ExecuteResponse{Scalars: scalars, Traffic: &pb.Traffic{
			CopiedBytes: int64(e.traffic.CopiedBytes), SentBytes: int64(e.traffic.SentBytes), Messages: int64(e.traffic.Messages),
		}}, err
	}, nil
}

// unassignedScalars returns those that keep their first values all through a run.
func unassignedScalars(m *pb.Program) map[string]float64 {
	scalars := maps.Clone(m.GetScalars())
	for _, operation := range m.GetOperations() {
		for _, name := range operation.GetProbe().GetScalars() {
			delete(scalars, name)
		}
		for _, stage := range slices.Concat(operation.GetSweep().GetStages(), operation.GetEquations().GetStages()) {
			for _, assignment := range stage.GetAssignments() {
				delete(scalars, assignment.GetTarget())
			}
		}
	}
	return scalars
}

// runProgram runs all the iterations asked for. The server cuts a long run into
// short ones, and acts on stop_if.
func (e *Engine) runProgram(c *call, request *pb.RunProgramRequest) (commit, error) {
	p, err := lookup[*program](e, request.GetProgram())
	if err != nil {
		return nil, err
	}
	if request.GetIterations() < 0 {
		return nil, invalid("%d iterations: the number cannot be negative", request.GetIterations())
	}
	names := append(slices.Sorted(maps.Keys(request.GetScalars())), request.GetRecord()...)
	if request.GetStopIf() != "" {
		names = append(names, request.GetStopIf())
	}
	for _, name := range names {
		if _, ok := slices.BinarySearch(p.scalarNames, name); !ok {
			return nil, invalid("the program has no scalar %.64q; it has %q", name, p.scalarNames)
		}
	}
	if err := cmp.Or(p.checkRunnable(request.GetIterations()), p.checkMembers(request, request.GetIterations())); err != nil {
		return nil, err
	}
	errands, err := e.prepareErrands(c, p, request)
	if err != nil {
		return nil, err
	}
	if err := errands.rehearse(c.ctx, request.GetIterations()); err != nil {
		return nil, err
	}
	record, err := e.newRecord(c, p, request.GetRecord())
	if err != nil {
		return nil, err
	}
	return func() (proto.Message, error) {
		defer p.overlookOwnWrites()
		defer record.release()
		defer errands.release()
		if err := errands.write(); err != nil {
			return nil, err
		}
		if e := p.grid.engine; e.members != nil {
			scalars, err := e.runMembers(p, request, request.GetScalars(), request.GetIterations())
			response := &pb.RunProgramResponse{Iterations: request.GetIterations(), MemberScalars: scalars}
			return response, errands.finish(response, err)
		}
		if err := e.answerWatches(p); err != nil {
			return nil, err
		}
		for name, value := range request.GetScalars() {
			slot, _ := slices.BinarySearch(p.scalarNames, name)
			if err := e.dev.Write(p.scalar(slot), wire.Bytes([]float64{value})); err != nil {
				return nil, err
			}
		}
		scalars, err := e.run(p, request.GetIterations(), record)
		response := &pb.RunProgramResponse{Iterations: request.GetIterations(), Scalars: scalars, Recorded: record.values}
		return response, errands.finish(response, err)
	}, nil
}

func (p *program) checkRunnable(iterations int64) error {
	for name, f := range p.fields {
		if f.freed {
			return status.Errorf(codes.NotFound, "the program's field %q was freed", name)
		}
	}
	for _, check := range p.preconditions {
		if err := check(); err != nil {
			return err
		}
	}
	for _, w := range p.writes {
		if err := w.checkHolds(p.holds); err != nil && iterations > 0 {
			return err
		}
	}
	return nil
}

func (p *program) scalar(slot int) device.Span { return p.scalars.Slice(slot*scalarBytes, scalarBytes) }

// iterate runs a program a number of times. It waits for a GPU only to time what it has done.
func (e *Engine) iterate(p *program, iterations int64, record *record) error {
	if iterations == 0 {
		return nil
	}
	operations, err := e.operationsOfRun(p)
	if err != nil {
		return err
	}
	timed := e.timesOperations()
	once := func() error { return e.performAll(operations, timed) }
	repeat := once
	if !timed {
		replayer := e.dev.(device.Replayer)
		repeat = func() error { return replayer.Repeat(once) }
	}
	start := time.Now()
	for range iterations {
		if err := inTurn(repeat, record.take); err != nil {
			return err
		}
	}
	if err := record.fetch(); err != nil {
		return err
	}
	if !timed && len(operations) == 1 { // the call ends with a wait anyway
		return e.stopClock(&operations[0], iterations, start)
	}
	return nil
}

// run returns the scalars as the last iteration leaves them.
func (e *Engine) run(p *program, iterations int64, record *record) (map[string]float64, error) {
	if err := e.iterate(p, iterations, record); err != nil || len(p.scalarNames) == 0 {
		return nil, err
	}
	return e.readScalars(p)
}

func (e *Engine) readScalars(p *program) (map[string]float64, error) {
	values := make([]float64, len(p.scalarNames))
	if err := e.dev.Read(wire.Bytes(values), p.scalars.Slice(0, len(values)*scalarBytes)); err != nil {
		return nil, err
	}
	scalars := make(map[string]float64, len(values))
	for slot, name := range p.scalarNames {
		scalars[name] = values[slot]
	}
	return scalars, nil
}

func (c *compiler) initialise(scalars map[string]float64) (err error) {
	p := c.program
	slots := len(p.scalarNames)
	if c.equations != nil { // whose own scalars come after all other variables
		slots = len(c.variables)
	}
	values := make([]float64, slots)
	for slot, name := range p.scalarNames {
		values[slot] = scalars[name]
	}
	if c.members != nil {
		return c.initialiseMembers(values)
	}
	p.scalars, err = c.upload(values)
	return err
}

// upload returns memory with the values, which all members share. It is the caller's to release even on an error.
func (e *Engine) upload(values []float64) (memory, error) {
	m, err := e.pool.get(len(values) * scalarBytes)
	if m.Bytes > 0 {
		err = e.dev.Write(m.Span, wire.Bytes(values))
	}
	return m, err
}
