package client

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rankd/rankd/internal/wire"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// All that is here interpolates to sixth order; docs/points.md describes how.

// Sample returns a real field's values at some points, as they were at one moment. A position
// wraps on a periodic axis, and one beyond a wall is an error. If the field has members, it
// returns the values of each in turn.
func (f *Field) Sample(ctx context.Context, points [][3]float64) ([]float64, error) {
	if f.DataType() == Complex64 || f.DataType() == Complex128 {
		return nil, status.Error(codes.InvalidArgument, "the field is complex; sample a real field that holds one of its parts")
	}
	values, changed, err := f.sampleInParts(ctx, points)
	if err != nil || !changed {
		return values, err
	}
	still, err := f.grid.newField(ctx, &pb.CreateFieldRequest{Grid: f.grid.id(), DataType: f.DataType(), Axes: f.Axes(), Storage: f.message.GetStorage()})
	if err != nil {
		return nil, err
	}
	defer f.grid.cluster.discard(ctx, still.id())
	if _, err := f.grid.Execute(ctx, ProgramSpec{Fields: Fields{"field": f, "still": still}, Operations: []Operation{Copy("still", "field")}}); err != nil {
		return nil, err
	}
	values, _, err = still.sampleInParts(ctx, points)
	return values, err
}

// sampleInParts gives up if the field is written between two of its calls.
func (f *Field) sampleInParts(ctx context.Context, points [][3]float64) (values []float64, changed bool, err error) {
	members := max(1, f.grid.Members())
	values = make([]float64, members*len(points))
	var done int
	var writes uint64
	for part := range slices.Chunk(points, wire.MostSampled/members) {
		reply, err := f.grid.cluster.rpc.Sample(ctx, &pb.SampleRequest{Field: f.id(), Points: wire.Coordinates(part)})
		if err != nil {
			return nil, false, err
		}
		if done > 0 && reply.GetWrites() != writes {
			return nil, true, nil
		}
		for member := range members {
			copy(values[member*len(points)+done:], reply.GetValues()[member*len(part):][:len(part)])
		}
		done, writes = done+len(part), reply.GetWrites()
	}
	return values, false, nil
}

// Regrid returns a new field that has this one's values at the points of another grid.
func (f *Field) Regrid(ctx context.Context, grid *Grid) (*Field, error) {
	target, err := grid.NewField(ctx, f.DataType(), f.Axes()...)
	if err != nil {
		return nil, err
	}
	if err := f.RegridInto(ctx, target); err != nil {
		return nil, errors.Join(err, target.Free(context.WithoutCancel(ctx)))
	}
	return target, nil
}

// RegridInto is Regrid for a field that exists. It may have another precision.
func (f *Field) RegridInto(ctx context.Context, target *Field) error {
	_, err := f.grid.Execute(ctx, ProgramSpec{Fields: Fields{"source": f, "target": target}, Operations: []Operation{Regrid("target", "source")}})
	return err
}

// Regrid is Field.RegridInto in a program.
func Regrid(target, source string) Operation {
	return Operation{&pb.Operation{Kind: &pb.Operation_Regrid{Regrid: &pb.Regrid{Source: source, Target: target}}}}
}

// Probe sets, for each point in turn, a scalar to the value there of each source.
func Probe(scalars, sources []string, points [][3]float64) Operation {
	return Operation{&pb.Operation{Kind: &pb.Operation_Probe{Probe: &pb.Probe{Sources: sources, Points: wire.Coordinates(points), Scalars: scalars}}}}
}

// Gather sets each target to the values of its source at the positions that three fields hold.
// Those and the targets are float64 fields of any one grid, such as one of n by 1 by 1 points.
// A position beyond a wall is taken to lie on it.
func Gather(targets, sources []string, positions [3]string) Operation {
	return Operation{&pb.Operation{Kind: &pb.Operation_Gather{Gather: &pb.Gather{Sources: sources, Positions: positions[:], Targets: targets}}}}
}

// Scatter is the transpose of Gather: it spreads each point's value in a source over the nodes of that source's target, and adds it there.
func Scatter(targets, sources []string, positions [3]string) Operation {
	return Operation{&pb.Operation{Kind: &pb.Operation_Scatter{Scatter: &pb.Scatter{Sources: sources, Positions: positions[:], Targets: targets}}}}
}

// Migrate reorders points, in fields of n by 1 by 1, so that they lie with the ranks that own their cells of another field's grid.
func Migrate(positions [3]string, carried []string, cellsOf string) Operation {
	return Operation{&pb.Operation{Kind: &pb.Operation_Migrate{Migrate: &pb.Migrate{Positions: positions[:], Carried: carried, CellsOf: cellsOf}}}}
}

// Arrange reorders points by a field that numbers them from 0, and so can undo Migrate.
func Arrange(numbers string, carried []string) Operation {
	return Operation{&pb.Operation{Kind: &pb.Operation_Arrange{Arrange: &pb.Arrange{Numbers: numbers, Carried: carried}}}}
}

// SweepOn is a pointwise Sweep on the grid of one of the program's fields, in place of the program's own.
func SweepOn(field string, stages ...Stage) Operation {
	return Operation{&pb.Operation{Kind: &pb.Operation_Sweep{Sweep: &pb.Sweep{GridOf: field, Stages: stageMessages(stages)}}}}
}
