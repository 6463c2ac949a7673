package client

import (
	"context"
	"errors"

	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// MostTableNodes is the size of the largest Table.
const MostTableNodes = 1 << 24

// Table is a box of values of which every rank has a copy, for Lookup. Free it when no program needs it.
type Table struct {
	field  *Field
	shape  [3]int
	beyond float64
}

// NewTable makes one on the grid's ranks, from a value for each node, the first axis fastest, and the value beyond them.
// With no values it holds zeros.
func (g *Grid) NewTable(ctx context.Context, shape [3]int, values []float32, beyond float64) (*Table, error) {
	ranks := max(len(g.Blocks()), len(g.message.GetFirstMembers()))
	grid, err := g.cluster.NewGrid(ctx, GridSpec{
		Shape: [3]int{shape[0] * shape[1] * shape[2], 1, ranks}, Extent: [3]float64{1, 1, 1}, Decomposition: ProcessGrid([3]int{1, 1, ranks}),
	})
	if err != nil {
		return nil, err
	}
	field, err := grid.NewField(ctx, Float32, X)
	if err == nil && values != nil {
		err = Upload(ctx, field, field.Box(), values)
	}
	if err != nil {
		return nil, errors.Join(err, grid.Free(context.WithoutCancel(ctx)))
	}
	return &Table{field, shape, beyond}, nil
}

// Free releases the table's memory.
func (t *Table) Free(ctx context.Context) error { return t.field.grid.Free(ctx) }

// Lookup sets a field from a table, by trilinear interpolation. The vertex at x reads it at M (x - a) nodes from
// its middle, where x - a takes the shorter way along a periodic axis. The scalars hold a, and then each row of M.
func Lookup(target string, table *Table, scalars [12]string) Operation {
	m := &pb.Lookup{Table: table.field.id(), Shape: wire.Index(table.shape), Beyond: table.beyond, Map: scalars[:], Target: target}
	return Operation{&pb.Operation{Kind: &pb.Operation_Lookup{Lookup: m}}}
}
