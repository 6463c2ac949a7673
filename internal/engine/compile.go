package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/spectral/poisson"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// maxProgramItems limits a program's operations, its stages and its names, each.
const maxProgramItems = 1000

// compiler builds a program.
type compiler struct {
	*Engine
	program *program
	scope   *sweep.Scope
	// otherScopes are for the sweeps on other grids than the program's.
	otherScopes map[*grid]*sweep.Scope
	// variables describes those of the scope. Scalars come first, so a scalar's
	// variable is also its slot.
	variables    []variable
	solvers      map[device.Type]*poisson.Solver
	scratchBytes int
	touchedBytes int             // by the operation that is being checked
	rules        []*rule         // of that operation
	summaries    []sweep.Summary // of its passes
	unfinished   []func() error  // each completes a compilation that has started
	rehearsal    rehearsal
	equations    *scheduler      // nil in a program that has none
	ctx          context.Context // of the call that creates the program
}

// variable is a field, or a part of a complex one; or, with no field, a scalar or a profile.
type variable struct {
	field *field
	part  int
	name  string
	// profile holds the values along a stretched axis, if it is one of its variables.
	profile *memory
}

// build is the costly half of compiling an operation, which waits until the
// whole program is known to be valid. It returns what runs the operation.
type build func() (step func() error, err error)

func (e *Engine) compile(call *call, m *pb.Program) (*program, error) {
	g, fields, err := e.lookUpProgram(m)
	if err != nil {
		return nil, err
	}
	return g.engine.compileOn(call, g, fields, m)
}

func (e *Engine) lookUpProgram(m *pb.Program) (g *grid, fields map[string]*field, err error) {
	if err := checkProgramSize(m); err != nil {
		return nil, nil, err
	}
	if m.GetGrid() != "" || len(m.GetFields()) == 0 {
		if g, err = lookup[*grid](e, m.GetGrid()); err != nil {
			return nil, nil, err
		}
	}
	fields = map[string]*field{}
	for _, name := range slices.Sorted(maps.Keys(m.GetFields())) {
		if fields[name], err = lookup[*field](e, m.GetFields()[name]); err != nil {
			return nil, nil, explain(err, "field %.64q", name)
		}
		if g = cmp.Or(g, fields[name].grid); fields[name].grid.engine != g.engine {
			return nil, nil, invalid("field %.64q is on another grid than the program, which a grid with members does not allow", name)
		}
	}
	return g, fields, nil
}

// checkProgram does the cheap half of compiling a program.
func (e *Engine) checkProgram(call *call, g *grid, fields map[string]*field, m *pb.Program) (checked *compiler, err error) {
	p := &program{grid: g, fields: fields, needsAllMembers: slices.ContainsFunc(m.GetOperations(), needsAllMembers)}
	call.undo = append(call.undo, p.release)
	c := &compiler{Engine: e, program: p, scope: sweep.NewScope(&g.Grid), solvers: map[device.Type]*poisson.Solver{}}
	p.compiler, c.ctx, c.rehearsal = c, call.ctx, rehearsal{}
	c.otherScopes = map[*grid]*sweep.Scope{}
	defer c.rehearsal.end()
	defer func() {
		if c.equations != nil && c.equations.lists.Log != nil {
			e.searches.Close(c.equations.lists.Log, checked != nil)
		}
	}()
	c.scope.LeastHalved = e.dev.Info().LeastOverlapped
	if call.runsOnce && e.members == nil {
		c.scope.Fixed = unassignedScalars(m)
	}
	if err := c.declare(m); err != nil {
		return nil, err
	}
	if err := c.declareEquations(m); err != nil {
		return nil, err
	}
	if p.operations, err = c.checkAll(m.GetOperations()); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.checkConditions(m), c.checkWatchesAndHolds(m)); err != nil {
		return nil, err
	}
	return c, nil
}

// compileOn compiles a program whose grid and fields are looked up already.
func (e *Engine) compileOn(call *call, g *grid, fields map[string]*field, m *pb.Program) (*program, error) {
	c, err := e.checkProgram(call, g, fields, m)
	if err != nil {
		return nil, err
	}
	if err := c.allocateWorkFields(); err != nil {
		return nil, err
	}
	p := c.program
	err = buildAll(call.ctx, p.operations)
	for _, w := range p.watches {
		if err == nil {
			err = buildAll(call.ctx, w.operations)
		}
	}
	if err == nil {
		err = c.finishKernels(call.ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("compile the program: %w", err)
	}
	if err := c.allocateScratch(); err != nil {
		return nil, err
	}
	return p, c.initialise(m.GetScalars())
}

// checkAll validates operations, and leaves them to be built.
func (c *compiler) checkAll(messages []*pb.Operation) ([]operation, error) {
	if c.equations != nil {
		return c.equations.checkAll(messages)
	}
	operations := make([]operation, len(messages))
	for i, message := range messages {
		var err error
		if operations[i], err = c.checkOne(i, message, func() ([]build, error) { return c.check(message) }); err != nil {
			return nil, err
		}
		operations[i].onlyIf = message.GetOnlyIf()
	}
	return operations, nil
}

// checkOne makes an operation of what check does for a message, which has a number in its list.
func (c *compiler) checkOne(number int, message *pb.Operation, check func() ([]build, error)) (operation, error) {
	c.touchedBytes, c.rules, c.summaries = 0, nil, nil
	builds, err := check()
	if err != nil {
		return operation{}, explain(err, "operation %d", number)
	}
	op := operation{
		number: number, message: message, summaries: c.summaries,
		builds: builds, rules: c.rules, totals: c.meter.totalsOf(message), bytes: int64(c.touchedBytes),
	}
	op.describe = sync.OnceValue(func() *pb.Pass { return asOnePass(c.passesOf(op)) })
	return op, nil
}

func buildAll(ctx context.Context, operations []operation) error {
	for i := range operations {
		op := &operations[i]
		for _, build := range op.builds {
			if err := ctx.Err(); err != nil {
				return status.FromContextError(err).Err()
			}
			step, err := build()
			if err != nil {
				return err
			}
			op.steps = append(op.steps, step)
		}
		op.builds = nil
	}
	return nil
}

// explain says where an error arose. One without a code is the caller's mistake.
func explain(err error, format string, args ...any) error {
	code := codes.InvalidArgument
	if s, hasCode := status.FromError(err); hasCode {
		code = s.Code()
	}
	return status.Errorf(code, "%s: %s", fmt.Sprintf(format, args...), status.Convert(err).Message())
}

func checkProgramSize(m *pb.Program) error {
	all := slices.Clone(m.GetOperations())
	names := len(m.GetFields()) + len(m.GetScalars()) + len(m.GetOperators()) + len(m.GetHolds()) + len(m.GetLocals())
	for _, w := range m.GetWatches() {
		all, names = append(all, w.GetOperations()...), names+len(w.GetFields())
	}
	stages := 0
	for _, operation := range all {
		stages += len(operation.GetSweep().GetStages()) + len(operation.GetEquations().GetStages())
	}
	if operations := len(all); max(operations, stages, names) > maxProgramItems {
		return invalid("the program has %d operations, %d stages and %d names; the limit for each is %d", operations, stages, names, maxProgramItems)
	}
	return nil
}

// declare puts the program's names in scope, in an order that all ranks share.
func (c *compiler) declare(m *pb.Program) error {
	p := c.program
	p.scalarNames = slices.Sorted(maps.Keys(m.GetScalars()))
	for _, name := range p.scalarNames {
		c.variables = append(c.variables, variable{})
		if err := c.scope.NameVariable(name, c.scope.AddVariable(sweep.Variable{Type: device.Float64})); err != nil {
			return explain(err, "scalars")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.fields)) {
		if err := c.declareField(name, p.fields[name]); err != nil {
			return explain(err, "field %.64q", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.GetOperators())) {
		op, err := operatorOf(m.GetOperators()[name])
		if err == nil {
			err = c.scope.NameOperator(name, op)
		}
		if err != nil {
			return explain(err, "operator %.64q", name)
		}
	}
	return c.declareProfiles()
}

func (c *compiler) declareProfiles() error {
	for _, values := range c.scope.AddProfiles() {
		profile, err := c.upload(values)
		c.program.closers = append(c.program.closers, profile.release)
		if err != nil {
			return fmt.Errorf("the stretched axis's metrics: %w", err)
		}
		c.variables = append(c.variables, variable{profile: &profile})
	}
	return nil
}

func (c *compiler) declareField(name string, f *field) error {
	// Names for one field share its variables.
	part := func(part int) int {
		if i := slices.IndexFunc(c.variables, func(v variable) bool { return v.field == f && v.part == part }); i >= 0 {
			return i
		}
		c.variables = append(c.variables, variable{field: f, part: part, name: name})
		return c.scope.AddVariable(sweep.Variable{Type: f.Type.Real(), Spans: f.spans})
	}
	switch {
	case f.grid != c.program.grid:
		return c.scope.Reserve(name, onAnotherGrid)
	case f.Type.IsComplex():
		return c.scope.NameParts(name, part(0), part(1))
	}
	return c.scope.NameVariable(name, part(0))
}

const onAnotherGrid = "is on another grid than the program; redistribute it first"

// reserve notes that a step needs so much of the program's scratch.
func (c *compiler) reserve(bytes int) { c.scratchBytes = max(c.scratchBytes, bytes) }

// touch notes that the operation reads or writes so many points of a field.
func (c *compiler) touch(f *field, points int) { c.touchedBytes += points * f.Type.Size() }

// touchAll is touch for this rank's blocks of fields.
func (c *compiler) touchAll(fields ...*field) {
	for _, f := range fields {
		c.touch(f, f.box.Count())
	}
}

// check validates an operation. Every error is the caller's mistake.
func (c *compiler) check(operation *pb.Operation) ([]build, error) {
	switch kind := operation.GetKind().(type) {
	case *pb.Operation_Sweep:
		return c.sweep(kind.Sweep)
	case *pb.Operation_Poisson:
		return c.poisson(kind.Poisson)
	case *pb.Operation_Rotate:
		return c.rotate(kind.Rotate)
	case *pb.Operation_Copy:
		return c.copy(kind.Copy)
	case *pb.Operation_Halo:
		return c.halo(kind.Halo)
	case *pb.Operation_Reorder:
		return c.reorder(kind.Reorder)
	case *pb.Operation_ShiftBlend:
		return c.shiftBlend(kind.ShiftBlend)
	case *pb.Operation_Redistribute:
		return c.redistribute(kind.Redistribute)
	case *pb.Operation_Transform:
		return c.transform(kind.Transform)
	case *pb.Operation_Average:
		return c.average(kind.Average)
	case *pb.Operation_Gather:
		return c.gather(kind.Gather)
	case *pb.Operation_Scatter:
		return c.scatter(kind.Scatter)
	case *pb.Operation_Migrate:
		return c.migrate(kind.Migrate)
	case *pb.Operation_Arrange:
		return c.arrange(kind.Arrange)
	case *pb.Operation_Lookup:
		return c.lookUpTable(kind.Lookup)
	case *pb.Operation_Probe:
		return c.probe(kind.Probe)
	case *pb.Operation_Regrid:
		return c.regrid(kind.Regrid)
	case *pb.Operation_Export:
		return c.useBuffer(kind.Export, false)
	case *pb.Operation_Import:
		return c.useBuffer(kind.Import, true)
	}
	return nil, invalid("it is empty, or of a kind that this daemon does not know")
}
