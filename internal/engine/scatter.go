package engine

import (
	"github.com/rankd/rankd/internal/compiler/traits"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

func (c *compiler) scatter(m *pb.Scatter) ([]build, error) {
	targets, sources, positions, err := c.pointOperands(m.GetTargets(), m.GetSources(), m.GetPositions())
	if err == nil {
		_, err = c.wholeFields(m.GetTargets()...)
	}
	if err == nil {
		err = checkTargets(m.GetTargets(), targets, sources, positions)
	}
	if err != nil {
		return nil, err
	}
	builds, err := c.adapting(facetsOf(targets...), inferScattered, func(choice string) ([]build, error) {
		return []build{func() (func() error, error) { return c.buildScatter(targets, sources, positions, choice) }}, nil
	})
	writes := make([]write, len(targets))
	for i, f := range targets {
		writes[i] = changeOf(f)
	}
	return append(builds, c.noting(writes...)), err
}

// inferScattered keeps of the targets' traits only that they lie on cells.
func inferScattered(before []traits.Traits) outcome {
	o := choosingStaggerings(before)
	o.after = make([]traits.Traits, len(before))
	for i := range before {
		for axis := range before[i] {
			if staggering(o.choice[i]).onCells(axis) {
				o.after[i][axis].Location = traits.Cells
			}
		}
	}
	return o
}

func (c *compiler) buildScatter(targets, sources, positions []*field, choice string) (func() error, error) {
	interpolants, err := c.keepInterpolants(targets, choice)
	if err != nil {
		return nil, err
	}
	scatter := (*interpolant).scatter
	if c.comm.Size() > 1 {
		scatter = c.newPost(targets[0].grid, interpolants[0], largestBlock(positions[0])).scatter
	}
	return eachInterpolant(interpolants, scatter, sources, positions), nil
}
