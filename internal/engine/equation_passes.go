package engine

import (
	"slices"

	"github.com/rankd/rankd/internal/compiler/equation"
	lists "github.com/rankd/rankd/internal/compiler/program"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/compiler/traits"
	"github.com/rankd/rankd/internal/grid/decomp"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// block is a scheduled run of equations. Each of its steps takes its choices from the
// traits that the fields have before the block; those change only after the last.
type block struct {
	*scheduler
	lists.Part
	number    int   // in the program
	mentioned []int // variables
	facets    []facet

	// The last inference, and the traits and declarations that it came from.
	inference *equation.Inference
	premises  []traits.Traits
}

// changeOf is a write of any points of a field.
func changeOf(f *field) write { return write{field: f, box: decomp.Whole(f.shape())} }

func (s *scheduler) checkBlock(part lists.Part) (operations []operation, err error) {
	b := &block{scheduler: s, Part: part, number: s.blocks, mentioned: part.Block.Variables()}
	s.blocks++
	for _, number := range b.mentioned {
		b.facets = append(b.facets, facet{s.variables[number].field, s.variables[number].part})
	}
	for i := range max(len(part.Steps), 1) {
		message := &pb.Operation{Kind: &pb.Operation_Sweep{Sweep: &pb.Sweep{}}}
		check := func() ([]build, error) { return nil, nil }
		if i < len(part.Steps) {
			message, check = b.checking(part.Steps[i])
		}
		checked, err := s.checkOne(part.Operation, message, func() ([]build, error) {
			builds, err := check()
			if i >= len(part.Steps)-1 {
				builds = append(builds, b.ending()...)
			}
			return builds, err
		})
		if err != nil {
			return nil, err
		}
		operations = append(operations, checked)
	}
	return operations, nil
}

// checking returns the kind of operation that a step counts as, and its check.
func (b *block) checking(step lists.Step) (*pb.Operation, func() ([]build, error)) {
	if step.Pass == nil {
		m := &pb.Average{Target: b.variables[step.Target].name, Source: b.variables[step.Source].name}
		return &pb.Operation{Kind: &pb.Operation_Average{Average: m}}, func() ([]build, error) { return b.average(step, m) }
	}
	m := &pb.Sweep{}
	if step.Pass.Axis != sweep.NoAxis {
		m.Axis = axisMessage(step.Pass.Axis)
	}
	return &pb.Operation{Kind: &pb.Operation_Sweep{Sweep: m}}, func() ([]build, error) { return b.pass(step) }
}

func (b *block) pass(step lists.Step) ([]build, error) {
	var writes []write
	for _, out := range step.Pass.Outputs {
		if f := b.variables[out.Variable].field; f != nil {
			writes = append(writes, changeOf(f))
		}
	}
	plan := func(choice string) ([]build, error) {
		steps, err := b.stepsOf(step.Pass, sweep.Choices(choice))
		if err != nil {
			return nil, err
		}
		if step.Then != nil {
			then, err := b.stepsOf(step.Then, "")
			if err != nil {
				return nil, err
			}
			steps = append(steps, then...)
		}
		return b.buildsOf(steps, writes)
	}
	if len(step.Sites) == 0 {
		return plan("")
	}
	return b.adapting(b.facets, func(before []traits.Traits) (o outcome) {
		in := b.infer(before)
		for _, site := range step.Sites {
			o.choice += string(in.Choices[site])
		}
		return o
	}, plan)
}

// stepsOf returns this rank's part in a pass.
func (b *block) stepsOf(pass *sweep.Pass, choices sweep.Choices) ([]sweep.Step, error) {
	o := b.shared.outlineOfPass(passVariant{pass, choices}, func() outlined {
		chosen := *pass
		chosen.Choices = choices
		outline, err := b.scope.OutlinePass(chosen, b.dev.Info().LongestLine)
		return outlined{outline, err}
	})
	if o.err != nil {
		return nil, o.err
	}
	return o.Steps(b.rank), nil
}

func (b *block) average(step lists.Step, m *pb.Average) ([]build, error) {
	target := b.variables[step.Target].field
	a := b.newAverager(target, b.variables[step.Source].field)
	return b.adapting(b.facets, func(before []traits.Traits) outcome {
		var source traits.Traits
		for _, site := range step.Sites {
			source = b.infer(before).Operands[site]
		}
		return outcome{choice: placeAverage(target.grid.Forms, source, target.spans, false).choice}
	}, func(choice string) ([]build, error) { return b.planAverage(a, m, choice) })
}

// ending returns the steps that give the targets their traits, and note those that are replaced.
func (b *block) ending() []build {
	var replaced []*field
	for i, number := range b.mentioned {
		if b.Block.Replaces(number) {
			replaced = append(replaced, b.facets[i].field)
		}
	}
	return b.replacing([]build{b.inferring(b.facets, func(before []traits.Traits) outcome {
		in := b.infer(before)
		o := outcome{after: slices.Clone(before), clash: in.Clash, later: in.Operation - b.Operation}
		for i, f := range b.facets {
			after, isAssigned := in.After[b.mentioned[i]]
			if o.after[i] = after; !isAssigned {
				o.after[i] = f.field.inferred[f.part]
			}
		}
		return o
	})}, replaced...)
}

func (b *block) infer(before []traits.Traits) *equation.Inference {
	premises := slices.Clone(before)
	for _, f := range b.facets {
		premises = append(premises, f.field.declared)
	}
	if b.inference != nil && slices.Equal(premises, b.premises) {
		return b.inference
	}
	b.premises = premises
	b.inference = b.shared.inferenceOf(b.number, premises, func() *equation.Inference {
		present, declared := map[int]traits.Traits{}, map[int]traits.Traits{}
		for i, number := range b.mentioned {
			present[number], declared[number] = before[i], b.facets[i].field.declared
		}
		return b.Block.Infer(present, declared)
	})
	return b.inference
}
