package engine

import (
	"fmt"

	lists "github.com/rankd/rankd/internal/compiler/program"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
	"github.com/rankd/rankd/internal/spectral/poisson"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// projection is a Project in three parts: the equations of a divergence, a solve, and those of
// a gradient. The equations share passes with their neighbours, and leave out the operators
// that a fused solve absorbs.
type projection struct {
	*pb.Project
	sources [3]string
	fused   *poisson.Fused // nil for an ordinary Poisson solve
	absorbs [3]bool
	arrays  [3]string // the fields or locals that the solve works on, numbered as in poisson.Fused
}

// addProject adds the three parts to a list, as one operation.
func (s *scheduler) addProject(list *lists.List, m *pb.Project) error {
	p, err := s.projectionOf(m)
	if err != nil {
		return err
	}
	if err := list.AddEquations(p.divergence()); err != nil {
		return err
	}
	var arrays []int
	for _, name := range p.arrays {
		arrays = append(arrays, s.parts[s.program.fields[name]]...)
	}
	list.Resume()
	list.Add(lists.Access{Reads: arrays, Replaces: arrays})
	list.Resume()
	return list.AddEquations(p.gradient())
}

func (s *scheduler) projectionOf(m *pb.Project) (*projection, error) {
	if s.projections[m] == nil { // a caller in this process may repeat a message
		p, err := s.newProjection(m)
		if err != nil {
			return nil, err
		}
		s.projections[m] = p
	}
	return s.projections[m], nil
}

func (s *scheduler) newProjection(m *pb.Project) (*projection, error) {
	sources := [3]string{m.GetU(), m.GetV(), m.GetW()}
	if count := len(m.GetSources()); count != 0 && count != len(sources) {
		return nil, invalid("a projection has 3 sources or none, not %d", count)
	}
	copy(sources[:], m.GetSources())
	fields, err := s.projectedFields(m)
	if err != nil {
		return nil, err
	}
	precision := fields[0].Type
	g := s.program.grid
	p := &projection{Project: m, sources: sources, fused: poisson.Fuse(s.mover(g), &g.Grid, precision, s.policyOn(g))}
	if p.fused != nil {
		p.absorbs = p.fused.Absorbs
		if potential := s.program.fields[m.GetPotential()]; potential != nil && potential.Format == layout.Default() {
			p.arrays[0] = m.GetPotential()
		}
	}
	for axis, name := range p.arrays {
		if name == "" && (axis == 0 || p.absorbs[axis]) {
			p.arrays[axis] = s.freeName("_potential", len(s.projections)+1)
			s.addLocal(p.arrays[axis], precision)
		}
	}
	return p, nil
}

func (s *scheduler) projectedFields(m *pb.Project) ([]*field, error) {
	names := []string{m.GetU(), m.GetV(), m.GetW()}
	for i, source := range m.GetSources() {
		if source != names[i] {
			names = append(names, source)
		}
	}
	if m.GetPotential() != "" {
		names = append(names, m.GetPotential())
	}
	fields, err := s.realFieldsOfGrid(names...)
	if err == nil {
		_, err = s.wholeFields(names...)
	}
	if err != nil {
		return nil, err
	}
	for i, f := range fields {
		if s.lists.Local(s.parts[f][0]) != nil {
			return nil, localIsNoField(names[i])
		}
		if f.Type != fields[0].Type {
			return nil, clash(names[0], fields[0], names[i], f)
		}
	}
	return fields, checkDistinct(names, fields)
}

// applied is the text of a staggered operator.
func applied(operator string, axis int, operand string) string {
	return fmt.Sprintf("%s_%s(%s)", operator, decomp.AxisName(axis), operand)
}

// divergence takes the axes in order. Each adds its own term to the first, unless it is absorbed.
func (p *projection) divergence() [][]sweep.Assignment {
	terms := [3]string{applied("dvp", 0, p.sources[0]), applied("ivp", 0, p.sources[1]), applied("ivp", 0, p.sources[2])}
	for _, axis := range []int{1, 2} {
		if other := 3 - axis; !p.absorbs[axis] {
			terms[0] = applied("ivp", axis, terms[0]) + " + " + applied("dvp", axis, terms[axis])
			terms[other] = applied("ivp", axis, terms[other])
		}
	}
	return stageOf(p.arrays[:], terms[:])
}

// gradient takes them in reverse, so that x comes last and the correction rides on it.
func (p *projection) gradient() [][]sweep.Assignment {
	terms := [3]string{p.arrays[0], "-" + p.arrays[1], "-" + p.arrays[2]}
	for _, axis := range []int{2, 1} {
		if other := 3 - axis; !p.absorbs[axis] {
			terms[axis] = applied("dpv", axis, terms[0])
			terms[0], terms[other] = applied("ipv", axis, terms[0]), applied("ipv", axis, terms[other])
		}
	}
	return stageOf([]string{p.GetU(), p.GetV(), p.GetW(), p.GetPotential()}, []string{
		p.sources[0] + " - " + applied("dpv", 0, terms[0]),
		p.sources[1] + " - " + applied("ipv", 0, terms[1]),
		p.sources[2] + " - " + applied("ipv", 0, terms[2]),
		terms[0],
	})
}

// stageOf leaves out the targets that have no name, or that keep their values.
func stageOf(targets, expressions []string) [][]sweep.Assignment {
	var stage []sweep.Assignment
	for i, target := range targets {
		if target != "" && target != expressions[i] {
			stage = append(stage, sweep.Assignment{Target: target, Expression: expressions[i]})
		}
	}
	return [][]sweep.Assignment{stage}
}

// checkProjection checks the solve between the two blocks of equations.
func (s *scheduler) checkProjection(part lists.Part, message *pb.Operation) ([]operation, error) {
	p := s.projections[message.GetProject()]
	if p.fused != nil {
		return s.checkFused(part, message, p)
	}
	solve := &pb.Poisson{Source: p.arrays[0], Solution: p.arrays[0]}
	return s.checkPart(part, &pb.Operation{Kind: &pb.Operation_Poisson{Poisson: solve}})
}
