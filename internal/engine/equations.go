package engine

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/internal/compiler/expr"
	lists "github.com/rankd/rankd/internal/compiler/program"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/layout"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// scheduler is the part of a compiler that checks a program with equations.
type scheduler struct {
	*compiler
	lists *lists.Compiler
	parts map[*field][]int // the variables of each field
	// locals are fields without memory. They hold traits, and show a Poisson solve the memory that they are lent.
	locals []int
	work   []*field

	shared *commonProgram // may be nil
	// adopts says that another rank has compiled the lists.
	adopts   bool
	compiled []*lists.Compiled // so far
	blocks   int               // so far

	projections map[*pb.Project]*projection
	slabSolves  map[device.Type]*slabSolve
}

func usesEquations(m *pb.Program) bool {
	isEquations := func(operation *pb.Operation) bool {
		return operation.GetEquations() != nil || operation.GetProject() != nil
	}
	return len(m.GetLocals())+len(m.GetScratch()) > 0 || slices.ContainsFunc(m.GetOperations(), isEquations) ||
		slices.ContainsFunc(m.GetWatches(), func(w *pb.Watch) bool { return slices.ContainsFunc(w.GetOperations(), isEquations) })
}

func (c *compiler) declareEquations(m *pb.Program) error {
	if !usesEquations(m) {
		return nil
	}
	s := &scheduler{compiler: c, parts: map[*field][]int{}, projections: map[*pb.Project]*projection{}}
	s.slabSolves = map[device.Type]*slabSolve{}
	s.lists, c.equations = lists.New(c.scope, c.dev.Info().LongestLine, s.addWork), s
	s.shared = c.common.programOf(c.pending)
	if s.adopts = s.shared.isCompiled(); !s.adopts {
		s.lists.Log = c.searches.Open(c.premisesOf(m))
	}
	isScratch := map[*field]bool{}
	for _, name := range m.GetScratch() {
		f := c.program.fields[name]
		if f == nil {
			return invalid("scratch: %.64q is not a field of the program%s", name, expr.Hint(name, slices.Sorted(maps.Keys(c.program.fields))))
		}
		isScratch[f] = true
	}
	for number, v := range c.variables {
		if f := v.field; f != nil {
			s.parts[f] = append(s.parts[f], number)
			s.lists.AddField(number, f.Format == layout.Default() && !f.Type.IsComplex(), isScratch[f])
		}
	}
	for _, name := range m.GetLocals() {
		if _, err := s.declareLocal(name); err != nil {
			return explain(err, "locals")
		}
	}
	return nil
}

func (s *scheduler) declareLocal(name string) (int, error) {
	number, err := s.addField(name, sweep.Variable{Type: device.Float64, Spans: allAxes()})
	if err == nil {
		s.locals = append(s.locals, number)
		s.lists.AddLocal(number, name)
	}
	return number, err
}

// addLocal adds one of the daemon's own, whose name is free.
func (s *scheduler) addLocal(name string, t device.Type) {
	number, _ := s.declareLocal(name)
	s.lists.Local(number).SetType(t)
}

// freeName returns a stem with a number, from some least one on.
func (s *scheduler) freeName(stem string, n int) string {
	for s.scope.Knows(fmt.Sprint(stem, n)) {
		n++
	}
	return fmt.Sprint(stem, n)
}

func localIsNoField(name string) error {
	return fmt.Errorf("%s is a local, which only equations and Poisson can use; make it a scratch field", name)
}

// premisesOf spells out all that the schedules of a declared program depend on. That leaves out
// the values of its scalars, and which fields it names.
func (c *compiler) premisesOf(m *pb.Program) []byte {
	text, _ := proto.MarshalOptions{Deterministic: true}.Marshal(&pb.Program{ // it has come as a valid message
		Operations: m.GetOperations(), Operators: m.GetOperators(), Locals: m.GetLocals(), Scratch: m.GetScratch(), Watches: m.GetWatches(),
	})
	g := c.program.grid.Grid
	text = append(text, g.Fingerprint()...)
	g.Boxes, g.Order = nil, nil
	text = fmt.Appendf(text, "%#v %v %q", g, c.dev.Info().LongestLine, c.program.scalarNames)
	for _, name := range slices.Sorted(maps.Keys(c.program.fields)) {
		f := c.program.fields[name]
		first := slices.IndexFunc(c.variables, func(v variable) bool { return v.field == f })
		text = fmt.Appendf(text, "%q %d %v %v %#v %t", name, first, f.Type, f.spans, f.Format, f.grid == c.program.grid)
	}
	return text
}

// addField adds a field that has no memory yet, and returns its variable.
func (s *scheduler) addField(name string, v sweep.Variable) (int, error) {
	g := s.program.grid
	f := &field{grid: g, spans: v.Spans}
	f.Boxes, f.Type, f.Format = g.boxesOf(v.Spans), v.Type, layout.Default()
	s.placeField(f)
	if err := s.declareField(name, f); err != nil {
		return 0, err
	}
	number := len(s.variables) - 1
	s.program.fields[name], s.parts[f] = f, []int{number}
	return number, nil
}

// addWork adds a field or scalar for temporaries.
func (s *scheduler) addWork(v sweep.Variable) int {
	if v.Spans == [3]bool{} {
		s.variables = append(s.variables, variable{name: "_scalar"})
		return s.scope.AddVariable(v)
	}
	number, _ := s.addField(s.freeName("_work", len(s.work)+1), v) // the name is free
	s.work = append(s.work, s.variables[number].field)
	return number
}

func (c *compiler) allocateWorkFields() (err error) {
	if c.equations == nil {
		return nil
	}
	for _, f := range c.equations.work {
		c.program.closers = append(c.program.closers, f.release)
		if f.data, err = c.zeros(f.Bytes(c.rank)); err != nil {
			return fmt.Errorf("the program's %d work fields: %w", len(c.equations.work), err)
		}
	}
	return nil
}

// checkAll schedules the equations of a list, and checks what comes of them among its other operations.
func (s *scheduler) checkAll(messages []*pb.Operation) (operations []operation, err error) {
	parts, err := s.partsOf(messages)
	if err != nil {
		return nil, err
	}
	for _, local := range s.locals {
		if f := s.variables[local].field; s.lists.Local(local).IsAssigned {
			f.Type = s.lists.Local(local).Type
			s.placeField(f)
		}
	}
	for _, part := range parts {
		checked, err := s.checkPart(part, messages[part.Operation])
		if err != nil {
			return nil, err
		}
		for i := range checked {
			checked[i].onlyIf, checked[i].unless = part.If, part.Unless
		}
		operations = append(operations, checked...)
	}
	return operations, nil
}

func (s *scheduler) partsOf(messages []*pb.Operation) ([]lists.Part, error) {
	if s.adopts {
		return s.adoptList(messages)
	}
	list := s.lists.NewList()
	for i, message := range messages {
		list.SetCondition(message.GetOnlyIf())
		if err := s.add(list, message); err != nil {
			return nil, explain(err, "operation %d", i)
		}
	}
	compiled, number, err := list.Compile()
	if err != nil {
		return nil, explain(err, "operation %d", number)
	}
	s.compiled = append(s.compiled, compiled)
	return compiled.Parts, nil
}

// adoptList takes the next list from another rank. Only the solves of its projections are this rank's own.
func (s *scheduler) adoptList(messages []*pb.Operation) ([]lists.Part, error) {
	for i, message := range messages {
		if m := message.GetProject(); m != nil {
			if _, err := s.projectionOf(m); err != nil {
				return nil, explain(err, "operation %d", i)
			}
		}
	}
	next := s.shared.lists[len(s.compiled)]
	s.compiled = append(s.compiled, next)
	return s.lists.Adopt(next), nil
}

func (s *scheduler) add(list *lists.List, message *pb.Operation) error {
	if m := message.GetEquations(); m != nil {
		stages, err := stagesOf(m.GetStages())
		if err != nil {
			return err
		}
		return list.AddEquations(stages)
	}
	if m := message.GetProject(); m != nil {
		return s.addProject(list, m)
	}
	access := s.accessOf(message)
	if message.GetPoisson() != nil && len(access.Reads) == 1 && len(access.Replaces) == 1 {
		return list.AddSolve(access.Replaces[0], access.Reads[0])
	}
	for _, variable := range slices.Concat(access.Reads, access.Replaces, access.Rotates) {
		if local := s.lists.Local(variable); local != nil && message.GetPoisson() == nil {
			return localIsNoField(local.Name)
		}
	}
	if message.GetPoisson() != nil { // which its check will refuse
		access = lists.Access{}
	}
	list.Add(access)
	return nil
}

func (s *scheduler) checkPart(part lists.Part, message *pb.Operation) ([]operation, error) {
	if part.Block != nil {
		return s.checkBlock(part)
	}
	if message.GetProject() != nil {
		return s.checkProjection(part, message)
	}
	checked, err := s.checkOne(part.Operation, message, func() ([]build, error) {
		builds, err := s.check(message)
		return slices.Concat(s.lending(part, message.GetPoisson()), builds), err
	})
	return []operation{checked}, err
}

// lending returns the steps that give the locals of a Poisson solve the memory of their homes.
func (s *scheduler) lending(part lists.Part, m *pb.Poisson) (builds []build) {
	for _, name := range []string{m.GetSource(), m.GetSolution()} {
		number, err := s.scope.Lookup(name)
		if home, isHoused := part.Homes[number]; m != nil && err == nil && isHoused {
			local, lender := s.variables[number].field, s.variables[home].field
			builds = append(builds, ready(func() error {
				local.data = memory{Span: lender.data.Span}
				return nil
			})...)
			builds = append(builds, s.noting(changeOf(lender)))
		}
	}
	return builds
}
