package engine

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/internal/compiler/traits"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// field holds this rank's block of a field. Its padding is always zero.
type field struct {
	exchange.Array
	grid   *grid
	spans  [3]bool
	box    decomp.Box  // this rank's
	block  device.View // of that box, without a buffer
	data   memory
	ghosts map[direction]ghost
	freed  bool
	// borrowed says that data is the caller's memory, which may change between any two calls.
	borrowed bool

	// inferred holds the traits of the real and the imaginary part, which declared overrides.
	inferred [2]traits.Traits
	declared traits.Traits

	history history
	missed  []history // for each of the rank's members, the writes that were only to others
	holds   []*hold
	bounded [3]bool // as the last halo with a width there said
}

func (*field) kind() string  { return "field" }
func (f *field) home() *grid { return f.grid }

func (f *field) release() {
	f.data.release()
	for _, g := range f.ghosts {
		g.store.release()
	}
	f.ghosts, f.freed = nil, true
}

func (f *field) shape() [3]int { return decomp.Whole(f.grid.Shape).Collapse(f.spans).Hi }

func (f *field) String() string { return fmt.Sprintf("%v of shape %v", f.Type, f.shape()) }

// view returns this rank's block.
func (f *field) view() device.View { return f.block.In(f.data.Span) }

func allAxes() [3]bool { return [3]bool{true, true, true} }

func (e *Engine) createField(c *call, request *pb.CreateFieldRequest) (commit, error) {
	g, err := lookup[*grid](e, request.GetGrid())
	if err != nil {
		return nil, err
	}
	f, err := fieldOn(g, request)
	if err != nil {
		return nil, err
	}
	if len(request.GetMemory()) > 0 {
		if err = g.refuseMembers("a field in the caller's memory"); err == nil {
			err = e.borrowField(c, f, request.GetMemory())
		}
	} else {
		err = g.engine.allocateField(c, f)
	}
	if err != nil {
		return nil, err
	}
	return e.register(c, f, request, func(id string) proto.Message {
		return &pb.CreateFieldResponse{Field: e.describeField(id, f)}
	})
}

// fieldOn returns a field that has no block yet.
func fieldOn(g *grid, request *pb.CreateFieldRequest) (f *field, err error) {
	f = &field{grid: g, spans: allAxes()}
	f.Boxes = g.Boxes
	if f.Type, err = typeOf(request.GetDataType(), device.Float64); err != nil {
		return nil, err
	}
	if f.Format, err = formatOf(request.GetStorage(), f.Type); err != nil {
		return nil, err
	}
	if len(request.GetAxes()) > 0 {
		if _, f.spans, err = axesOf(request.GetAxes()); err != nil {
			return nil, err
		}
		f.Boxes = g.boxesOf(f.spans)
	}
	if f.spans != allAxes() && f.Format != layout.Default() {
		return nil, invalid("a plane or profile has the default storage, not %v", request.GetStorage())
	}
	return f, nil
}

// placeField gives a field this rank's block, without memory.
func (e *Engine) placeField(f *field) {
	f.box, f.block, f.ghosts = f.Boxes[e.rank], f.View(e.rank), map[direction]ghost{}
}

// allocateField gives a field its zeros, until the call is rolled back.
func (e *Engine) allocateField(c *call, f *field) (err error) {
	e.placeField(f)
	c.undo = append(c.undo, f.release)
	if f.data, err = e.zeros(f.Bytes(e.rank)); err != nil {
		return fmt.Errorf("create a field, %v: %w", f, err)
	}
	return nil
}

func (e *Engine) describeField(id string, f *field) *pb.Field {
	m := &pb.Field{
		Id: id, Grid: e.objects.byObject[f.grid].id, DataType: typeMessage(f.Type), Shape: wire.Index(f.shape()),
		Storage: &pb.Storage{Layout: pb.Layout(f.Format.Layout), FftPadding: f.Format.FFTPadding},
		Traits:  f.describeTraits(), Members: f.grid.memberCount(),
	}
	for axis, spanned := range f.spans {
		if spanned {
			m.Axes = append(m.Axes, axisMessage(axis))
		}
		if f.Format.Order != device.XYZ() {
			m.Storage.Order = append(m.Storage.Order, axisMessage(f.Format.Order[axis]))
		}
	}
	return m
}

// zeros returns zeroed memory, which is the caller's to release even on an error.
func (e *Engine) zeros(bytes int) (memory, error) {
	m, err := e.get(bytes)
	if m.Bytes > 0 {
		err = e.dev.Zero(m.Span)
	}
	return m, err
}
