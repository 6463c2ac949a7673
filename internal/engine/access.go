package engine

import (
	"slices"

	"github.com/rankd/rankd/internal/compiler/expr"
	lists "github.com/rankd/rankd/internal/compiler/program"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// operandsOf names the fields that an operation reads, and those that it writes.
// One that it changes only in part is in both lists. It knows no sweeps or equations.
func (c *compiler) operandsOf(operation *pb.Operation) (reads, writes []string, known bool) {
	from := func(source, target string) ([]string, []string, bool) {
		return []string{source}, []string{target}, true
	}
	switch kind := operation.GetKind().(type) {
	case *pb.Operation_Poisson:
		return from(kind.Poisson.GetSource(), kind.Poisson.GetSolution())
	case *pb.Operation_Copy:
		return from(kind.Copy.GetSource(), kind.Copy.GetTarget())
	case *pb.Operation_Reorder:
		return from(kind.Reorder.GetSource(), kind.Reorder.GetTarget())
	case *pb.Operation_Redistribute:
		return from(kind.Redistribute.GetSource(), kind.Redistribute.GetTarget())
	case *pb.Operation_Transform:
		return from(kind.Transform.GetSource(), kind.Transform.GetTarget())
	case *pb.Operation_Average:
		return from(kind.Average.GetSource(), kind.Average.GetTarget())
	case *pb.Operation_Regrid:
		return from(kind.Regrid.GetSource(), kind.Regrid.GetTarget())
	case *pb.Operation_Gather:
		return slices.Concat(kind.Gather.GetSources(), kind.Gather.GetPositions()), kind.Gather.GetTargets(), true
	case *pb.Operation_Scatter:
		targets := kind.Scatter.GetTargets()
		return slices.Concat(kind.Scatter.GetSources(), kind.Scatter.GetPositions(), targets), targets, true
	case *pb.Operation_Migrate:
		names := slices.Concat(kind.Migrate.GetPositions(), kind.Migrate.GetCarried())
		return names, names, true
	case *pb.Operation_Arrange:
		names := append([]string{kind.Arrange.GetNumbers()}, kind.Arrange.GetCarried()...)
		return names, names, true
	case *pb.Operation_Lookup:
		return kind.Lookup.GetMap(), []string{kind.Lookup.GetTarget()}, true
	case *pb.Operation_Probe:
		return kind.Probe.GetSources(), kind.Probe.GetScalars(), true
	case *pb.Operation_ShiftBlend:
		return from(kind.ShiftBlend.GetField(), kind.ShiftBlend.GetField())
	case *pb.Operation_Rotate:
		return kind.Rotate.GetFields(), kind.Rotate.GetFields(), true
	case *pb.Operation_Halo:
		return kind.Halo.GetFields(), nil, true
	case *pb.Operation_Export:
		return c.namesOfBuffered(kind.Export), nil, true
	case *pb.Operation_Import:
		names := c.namesOfBuffered(kind.Import)
		return names, names, true
	}
	return nil, nil, false
}

// namesOfBuffered returns the program's name for a buffer's field, if it has one.
func (c *compiler) namesOfBuffered(m *pb.BufferUse) []string {
	if b, err := lookup[*buffer](c.Engine, m.GetBuffer()); err == nil {
		if i := slices.IndexFunc(c.variables, func(v variable) bool { return v.field == b.field }); i >= 0 {
			return []string{c.variables[i].name}
		}
	}
	return nil
}

// accessOf passes over mistakes, which the operation's check reports. An operation
// of an unknown kind is taken to read every field.
func (s *scheduler) accessOf(operation *pb.Operation) (access lists.Access) {
	if m := operation.GetSweep(); m != nil {
		return s.accessOfSweep(m)
	}
	variables := func(names []string) (list []int) {
		for _, name := range names {
			list = append(list, s.parts[s.program.fields[name]]...)
		}
		return list
	}
	switch reads, writes, known := s.operandsOf(operation); {
	case !known:
		for number, v := range s.variables {
			if v.field != nil && s.lists.Local(number) == nil {
				access.Reads = append(access.Reads, number)
			}
		}
	case operation.GetRotate() != nil && len(variables(reads)) == len(reads): // they are real
		access.Rotates = variables(reads)
	default:
		access.Reads, access.Replaces = variables(reads), variables(writes)
	}
	return access
}

func (s *scheduler) accessOfSweep(m *pb.Sweep) (access lists.Access) {
	seen := map[int]bool{}
	note := func(list *[]int, name string) {
		if !s.scope.Knows(name) {
			return
		}
		if number, err := s.scope.Lookup(name); err == nil && !seen[number] {
			seen[number], *list = true, append(*list, number)
		}
	}
	for _, stage := range m.GetStages() {
		for _, a := range stage.GetAssignments() {
			for _, mention := range expr.Mentions(a.GetExpression()) {
				note(&access.Reads, mention.Name)
			}
		}
		for _, a := range stage.GetAssignments() {
			if a.GetMode() == pb.Mode_MODE_ADD || m.GetBox() != nil {
				note(&access.Reads, a.GetTarget())
			} else {
				note(&access.Replaces, a.GetTarget())
			}
		}
	}
	return access
}
