package engine

import (
	"fmt"
	"slices"

	"github.com/rankd/rankd/internal/compiler/traits"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/layout"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// maxGatheredPoints, on one rank, keeps the numbers of points and of their entries within 32 bits.
const maxGatheredPoints = 1 << 30

func (c *compiler) gather(m *pb.Gather) ([]build, error) {
	sources, targets, positions, err := c.pointOperands(m.GetSources(), m.GetTargets(), m.GetPositions())
	if err == nil {
		err = checkTargets(m.GetTargets(), targets, sources, positions)
	}
	if err != nil {
		return nil, err
	}
	infer := func(before []traits.Traits) outcome {
		o := choosingStaggerings(before[len(targets):])
		o.after = make([]traits.Traits, len(targets))
		return o
	}
	builds, err := c.adapting(facetsOf(slices.Concat(targets, sources)...), infer, func(choice string) ([]build, error) {
		return []build{func() (func() error, error) { return c.buildGather(targets, sources, positions, choice) }}, nil
	})
	return c.replacing(builds, targets...), err
}

// pointOperands looks up those of a Gather or a Scatter: fields on a mesh, their values at the points, and the positions.
func (c *compiler) pointOperands(meshNames, valueNames, positionNames []string) (onMesh, values, positions []*field, err error) {
	if err := c.program.grid.refuseMembers("a gather or a scatter"); err != nil {
		return nil, nil, nil, err
	}
	if onMesh, err = c.interpolated(meshNames); err != nil {
		return nil, nil, nil, err
	}
	if len(positionNames) != 3 || len(valueNames) != len(onMesh) {
		return nil, nil, nil, fmt.Errorf("it has %d positions, and %d fields of points for %d on the mesh; give x, y and z, and a target for each source",
			len(positionNames), len(valueNames), len(onMesh))
	}
	names := slices.Concat(valueNames, positionNames)
	ofPoints, err := c.twins(names...)
	if err != nil {
		return nil, nil, nil, err
	}
	c.touchAll(ofPoints...)
	return onMesh, ofPoints[:len(onMesh)], ofPoints[len(onMesh):], checkHoldsPoints(names[0], ofPoints[0])
}

func checkTargets(names []string, targets, sources, positions []*field) error {
	for i, target := range targets {
		if slices.Contains(sources, target) || slices.Contains(positions, target) {
			return fmt.Errorf("%q is a target, so it cannot also be a source or a position", names[i])
		}
	}
	return checkDistinct(names, targets)
}

func checkHoldsPoints(name string, f *field) error {
	if f.Type != device.Float64 || f.spans != allAxes() || f.Format != layout.Default() {
		return fmt.Errorf("%q is %v, but the fields of points are whole float64 fields with the default storage", name, f)
	}
	if points := largestBlock(f); points > maxGatheredPoints {
		return fmt.Errorf("%q has %d points on one rank; the limit is %d", name, points, maxGatheredPoints)
	}
	return nil
}

func largestBlock(f *field) (points int) {
	for _, box := range f.Boxes {
		points = max(points, box.Count())
	}
	return points
}

// columnsOf returns this rank's points of some fields, in the memory that they have now.
func columnsOf(fields []*field) device.Columns {
	columns := device.Columns{Step: 1, Count: fields[0].box.Count()}
	for _, f := range fields {
		columns.Starts = append(columns.Starts, f.data.Span)
	}
	return columns
}

func (c *compiler) buildGather(targets, sources, positions []*field, choice string) (func() error, error) {
	interpolants, err := c.keepInterpolants(sources, choice)
	if err != nil {
		return nil, err
	}
	if c.comm.Size() > 1 {
		post := c.newPost(sources[0].grid, interpolants[0], largestBlock(positions[0]))
		return eachInterpolant(interpolants, post.gather, targets, positions), nil
	}
	p, workBytes := c.program, interpolants[0].WorkBytes(positions[0].box.Count())
	c.reserve(workBytes)
	gather := func(in *interpolant, values, at device.Columns) error {
		return in.gather(values, at, p.scratch.Slice(0, workBytes))
	}
	return eachInterpolant(interpolants, gather, targets, positions), nil
}

// eachInterpolant returns the step that gives each its own columns of the points' values.
func eachInterpolant(all []*interpolant, do func(in *interpolant, values, positions device.Columns) error, values, positions []*field) func() error {
	return func() error {
		for _, in := range all {
			if err := do(in, in.own(columnsOf(values)), columnsOf(positions)); err != nil {
				return err
			}
		}
		return nil
	}
}
