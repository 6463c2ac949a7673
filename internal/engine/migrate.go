package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

func (c *compiler) migrate(m *pb.Migrate) ([]build, error) {
	if len(m.GetPositions()) != 3 {
		return nil, fmt.Errorf("it has %d positions; give x, y and z", len(m.GetPositions()))
	}
	points, err := c.reordered(m.GetPositions(), m.GetCarried())
	if err != nil {
		return nil, err
	}
	onMesh, err := c.wholeFields(m.GetCellsOf())
	if err != nil {
		return nil, err
	}
	owners := &device.Gathering{Blocks: onMesh[0].Boxes}
	for axis := range owners.Rulers {
		owners.Rulers[axis] = onMesh[0].ruler(axis, 0).OfOwners()
	}
	return c.reordering(points, owners, func(r *reorderer) error { return r.deal(points[:3]) }), checkHasPlaces(onMesh...)
}

// arrange takes a point's number for its position on the points' own grid.
func (c *compiler) arrange(m *pb.Arrange) ([]build, error) {
	points, err := c.reordered([]string{m.GetNumbers()}, m.GetCarried())
	if err != nil {
		return nil, err
	}
	numbers := points[0]
	owners := &device.Gathering{Blocks: numbers.Boxes}
	for axis, count := range numbers.shape() {
		owners.Rulers[axis] = mesh.Axis{Vertices: count, Length: float64(count)}.Ruler(false).OfOwners()
	}
	return c.reordering(points, owners, func(r *reorderer) error {
		if err := r.deal([]*field{numbers, numbers, numbers}); err != nil {
			return err
		}
		return r.sortOwn(numbers)
	}), nil
}

// reordered looks up the fields of a Migrate or an Arrange, with those that decide the order first.
func (c *compiler) reordered(deciding, carried []string) ([]*field, error) {
	if err := c.program.grid.refuseMembers("reordering points"); err != nil {
		return nil, err
	}
	if len(carried) > maxHaloFields {
		return nil, fmt.Errorf("it carries %d fields; the limit is %d", len(carried), maxHaloFields)
	}
	names := slices.Concat(deciding, carried)
	points, err := c.twins(names...)
	if err != nil {
		return nil, err
	}
	if shape := points[0].shape(); shape[1]*shape[2] != 1 {
		return nil, fmt.Errorf("%q is %v, but only fields of n by 1 by 1 points can be reordered", names[0], points[0])
	}
	return points, cmp.Or(checkHoldsPoints(names[0], points[0]), checkDistinct(names, points))
}

// reorderer moves points between the ranks, and leaves each rank as many as it had.
type reorderer struct {
	*dispatcher
	router        device.Gatherer // which finds each point's owner
	fields        []*field
	numbers, sent device.Span
}

func (c *compiler) reordering(fields []*field, owners *device.Gathering, reorder func(*reorderer) error) []build {
	c.touchAll(fields...)
	builds := []build{func() (_ func() error, err error) {
		r, own := &reorderer{dispatcher: c.newDispatcher(fields[0].grid), fields: fields}, fields[0].box.Count()
		r.numbers, r.sent = r.take(own*device.IndexBytes), r.take(own*3*scalarBytes)
		owners.Own, owners.Layout = c.rank, fields[0].block
		if r.router, err = c.dev.PlanGather(owners); err != nil {
			return nil, err
		}
		c.program.closers = append(c.program.closers, r.router.Close)
		return func() error { return reorder(r) }, nil
	}}
	for _, f := range fields {
		builds = append(builds, c.forgetting(f))
	}
	return c.replacing(builds, fields...)
}

// deal lines up all points in the order of their owners, and cuts that line into the ranks' shares.
func (r *reorderer) deal(positions []*field) error {
	own := columnsOf(positions)
	byOwner, err := r.parcels(r.router, own)
	if err != nil {
		return err
	}
	sorted, _ := r.ownLists(byOwner)
	if err := r.address(r.router, own, sorted, r.at(r.numbers), r.at(r.sent)); err != nil {
		return err
	}
	return r.send(r.ownLists(cutIntoShares(byOwner, r.fields[0].Boxes)))
}

// cutIntoShares readdresses parcels so that each rank gets as many entries as its box has points.
// What one rank sends keeps its order.
func cutIntoShares(parcels []parcel, shares []decomp.Box) (cut []parcel) {
	slices.SortStableFunc(parcels, func(a, b parcel) int { return cmp.Compare(a.to, b.to) })
	for holder, share := range shares {
		for room := share.Count(); room > 0 && len(parcels) > 0; {
			next := &parcels[0]
			entries := min(room, next.entries)
			cut, room = append(cut, parcel{next.from, holder, entries}), room-entries
			if next.entries -= entries; next.entries == 0 {
				parcels = parcels[1:]
			}
		}
	}
	return cut
}

// send replaces each field's points, which leave in the order of the numbers.
func (r *reorderer) send(out, incoming firsts) error {
	if out.all() == 0 {
		return nil
	}
	for _, f := range r.fields {
		err := inTurn(
			func() error {
				return r.router.Pick(device.Interleaved(r.at(r.sent), 1, out.all()), columnsOf([]*field{f}), r.at(r.numbers))
			},
			func() error { return r.exchange(f.data.Span, incoming, r.at(r.sent), out, 1) })
		if err != nil {
			return err
		}
	}
	return nil
}

// sortOwn orders this rank's points by a field. The host does it, since points are arranged on their way there.
func (r *reorderer) sortOwn(by *field) error {
	keys := make([]float64, by.box.Count())
	if len(keys) == 0 {
		return nil
	}
	if err := r.dev.Read(wire.Bytes(keys), by.data.Slice(0, len(keys)*scalarBytes)); err != nil {
		return err
	}
	order := make([]byte, len(keys)*device.IndexBytes)
	for place, point := range pointsInOrder(keys, by.box.Lo[0]) {
		binary.LittleEndian.PutUint32(order[place*device.IndexBytes:], uint32(point))
	}
	if err := r.dev.Write(r.at(r.numbers), order); err != nil {
		return err
	}
	return r.send(r.ownLists([]parcel{{r.rank, r.rank, len(keys)}}))
}

// pointsInOrder returns the point that has each number from first on. A place whose number is missing gets a point that is left over.
func pointsInOrder(numbers []float64, first int) []int {
	order := slices.Repeat([]int{-1}, len(numbers))
	var leftOver []int
	for point, number := range numbers {
		if place := number - float64(first); place >= 0 && place < float64(len(order)) && order[int(place)] < 0 {
			order[int(place)] = point
		} else {
			leftOver = append(leftOver, point)
		}
	}
	for place := range order {
		if order[place] < 0 {
			order[place], leftOver = leftOver[0], leftOver[1:]
		}
	}
	return order
}
