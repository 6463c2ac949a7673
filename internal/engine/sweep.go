package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/compiler/traits"
	"github.com/rankd/rankd/internal/grid/decomp"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

func (c *compiler) sweep(m *pb.Sweep) ([]build, error) {
	spec, scope, err := c.sweepSpec(m)
	if err != nil {
		return nil, err
	}
	inference := scope.NewInference(spec)
	if inference == nil {
		_, err := c.passes(m, "")
		return nil, cmp.Or(err, errors.New("the sweep is not valid"))
	}
	facets := make([]facet, len(inference.Variables))
	for i, number := range inference.Variables {
		facets[i] = facet{c.variables[number].field, c.variables[number].part}
	}
	infer := func(before []traits.Traits) outcome {
		declared := make([]traits.Traits, len(facets))
		for i, f := range facets {
			declared[i] = f.field.declared
		}
		after, choices, clash := inference.Run(before, declared)
		return outcome{after: after, choice: string(choices), clash: clash}
	}
	return c.adapting(facets, infer, func(choice string) ([]build, error) { return c.passes(m, sweep.Choices(choice)) })
}

// passes plans a sweep for given choices. They leave the traits of its fields alone.
func (c *compiler) passes(m *pb.Sweep, choices sweep.Choices) ([]build, error) {
	spec, scope, err := c.sweepSpec(m)
	if err != nil {
		return nil, err
	}
	spec.Choices = choices
	o := c.commonProgram().outlineOfSweep(m.GetGridOf(), spec, func() outlined {
		outline, err := scope.Outline(spec, c.dev.Info().LongestLine)
		return outlined{outline, err}
	})
	if o.err != nil {
		return nil, o.err
	}
	return c.buildsOf(o.Steps(c.rank), c.writesOf(m, spec.Box))
}

func (c *compiler) buildsOf(steps []sweep.Step, writes []write) (builds []build, err error) {
	noteWrites := c.noting(writes...)
	for _, step := range steps {
		c.summaries = append(c.summaries, step.Summary)
	}
	for _, step := range c.withEpilogues(steps) {
		refreshes, err := c.refreshingOperands(step.Operands)
		if err != nil {
			return nil, err
		}
		builds = append(builds, refreshes...)
		builds = append(builds, func() (func() error, error) { return c.buildStep(step) }, noteWrites)
		if c.touchOperands(step); step.Rest != nil {
			c.touchOperands(*step.Rest)
		}
	}
	return builds, nil
}

// touchOperands counts each field of a pass once for being read and once for being written.
func (c *compiler) touchOperands(step sweep.Step) {
	if step.Pass == nil {
		return
	}
	touch := func(operand int) {
		if f := c.variables[step.Operands[operand].Variable].field; f != nil {
			c.touchedBytes += decomp.Whole(step.Pass.Shape).Collapse(f.spans).Count() * f.Type.Real().Size()
		}
	}
	read := map[int]bool{} // by variable, so that a stencil's offsets count as one
	for _, node := range step.Pass.Nodes {
		if node.Op == expr.Load && !read[step.Operands[node.Ref].Variable] {
			read[step.Operands[node.Ref].Variable] = true
			touch(node.Ref)
		}
	}
	for _, store := range step.Pass.Stores {
		if touch(store.Array); store.Add {
			touch(store.Array)
		}
	}
}

// sweepSpec also returns the scope of the sweep's names.
func (c *compiler) sweepSpec(m *pb.Sweep) (spec sweep.Spec, _ *sweep.Scope, err error) {
	on, err := c.arenaOf(m)
	if err != nil {
		return spec, nil, err
	}
	if spec.Axis, err = axisOf(m.GetAxis()); err != nil {
		return spec, nil, err
	}
	if spec.Box, err = boxIn(m.GetBox(), on.grid.Shape); err != nil {
		return spec, nil, err
	}
	spec.Stages, err = stagesOf(m.GetStages())
	return spec, on.scope, err
}

func stagesOf(messages []*pb.Stage) (stages [][]sweep.Assignment, err error) {
	modes := map[pb.Mode]sweep.Mode{
		pb.Mode_MODE_UNSPECIFIED: sweep.Set, pb.Mode_MODE_SET: sweep.Set, pb.Mode_MODE_ADD: sweep.Add,
		pb.Mode_MODE_SUM: sweep.Sum, pb.Mode_MODE_MIN: sweep.Min, pb.Mode_MODE_MAX: sweep.Max, pb.Mode_MODE_MEAN: sweep.Mean,
	}
	for _, stage := range messages {
		var lines []sweep.Assignment
		for _, a := range stage.GetAssignments() {
			mode, known := modes[a.GetMode()]
			if !known {
				return nil, fmt.Errorf("there is no assignment mode %d", a.GetMode())
			}
			lines = append(lines, sweep.Assignment{Target: a.GetTarget(), Expression: a.GetExpression(), Mode: mode})
		}
		stages = append(stages, lines)
	}
	return stages, nil
}
