package engine

import (
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

func (c *compiler) lookUpTable(m *pb.Lookup) ([]build, error) {
	table, err := c.table(m)
	if err != nil {
		return nil, err
	}
	fields, err := c.realFieldsOfGrid(m.GetTarget())
	if err != nil {
		return nil, err
	}
	target := fields[0]
	if target.spans != allAxes() || target.Format != layout.Default() || target == table {
		return nil, fmt.Errorf("%q is %v, but the target is a whole field with the default storage, and not the table", m.GetTarget(), target)
	}
	spec := &device.Lookup{Type: target.Type, Nodes: wire.Ints(m.GetShape()), Beyond: m.GetBeyond()}
	if len(m.GetMap()) != len(spec.Slots) {
		return nil, fmt.Errorf("its map has %d scalars, and needs %d", len(m.GetMap()), len(spec.Slots))
	}
	for i, name := range m.GetMap() {
		slot, known := slices.BinarySearch(c.program.scalarNames, name)
		if spec.Slots[i] = slot; !known {
			return nil, fmt.Errorf("%.64q is not a scalar of the program", name)
		}
	}
	c.touchAll(target)
	builds := []build{c.forgetting(target)}
	if !target.box.Empty() {
		builds = append(builds, func() (func() error, error) { return c.buildLookup(target, table, spec) })
	}
	return c.replacing(builds, target), nil
}

// table is none of the program's fields, so that the members of an ensemble can share it.
func (c *compiler) table(m *pb.Lookup) (*field, error) {
	table, err := lookup[*field](c.Engine, m.GetTable())
	if err != nil {
		return nil, explain(err, "its table")
	}
	whole := decomp.Whole(table.shape())
	isDivided := slices.ContainsFunc(table.Boxes, func(box decomp.Box) bool { return box != whole })
	if table.Type != device.Float32 || table.Format != layout.Default() || isDivided || table.grid.memberCount() > 0 {
		return nil, fmt.Errorf("its table is %v, but every rank must hold all of it, in float32, with the default storage and without members", table)
	}
	nodes := wire.Ints(m.GetShape())
	if values := whole.Count(); slices.Min(nodes[:]) < 1 || values > maxAxisPoints || float64(nodes[0])*float64(nodes[1])*float64(nodes[2]) != float64(values) {
		return nil, fmt.Errorf("its table has %d values, which must be those of the shape %v, and at most %d", values, nodes, maxAxisPoints)
	}
	c.program.preconditions = append(c.program.preconditions, func() error {
		if table.freed {
			return status.Error(codes.NotFound, "the program's table was freed")
		}
		return nil
	})
	return table, nil
}

func (c *compiler) buildLookup(target, table *field, spec *device.Lookup) (func() error, error) {
	for axis, line := range target.grid.axes() {
		if spec.Coordinates[axis] = line.Coordinates()[target.box.Lo[axis]:target.box.Hi[axis]]; line.IsPeriodic() {
			spec.Periods[axis] = line.Length
		}
	}
	reader, err := c.dev.PlanLookup(spec)
	if err != nil {
		return nil, err
	}
	p := c.program
	p.closers = append(p.closers, reader.Close)
	return func() error { return reader.Look(target.data.Span, table.data.Span, p.scalars.Span) }, nil
}
