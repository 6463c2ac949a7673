package flow

import (
	"context"
	"slices"

	"github.com/rankd/rankd/client"
)

// A tracer's path does not depend on the rank that holds it. Between two readings of them, tracers migrate
// to the ranks whose blocks they are in, so that their samples need messages only between neighbours.

const (
	// numberField is each tracer's place in the order that users see, while they have migrated.
	numberField = "tracer_number"
	// migrationInterval is in steps, over which a stable flow carries a tracer a few cells.
	migrationInterval = 16
)

// migration says where a set's tracers are held.
type migration struct {
	hasMigrated bool
	staleSteps  int // since they last migrated, or were arranged
}

// migrateTracers comes before some steps.
func (s *Simulation) migrateTracers(ctx context.Context, steps int) (err error) {
	t := s.tracers
	if t == nil || len(s.grid.Blocks()) == 1 {
		return nil
	}
	if t.staleSteps += steps; t.staleSteps < migrationInterval {
		return nil
	}
	ctx, cancel := afterCancellation(ctx)
	defer cancel()
	if !t.hasMigrated {
		if err := t.number(ctx); err != nil {
			return err
		}
	}
	t.migration = migration{hasMigrated: true}
	carried := slices.DeleteFunc(append(s.tracerState(t.tracerShape), numberField), func(name string) bool { return slices.Contains(tracerPosition(), name) })
	_, err = t.grid.Execute(ctx, client.ProgramSpec{
		Fields:     merged(t.fields, client.Fields{"u": s.fields["u"]}),
		Operations: []client.Operation{client.Migrate([3]string(tracerPosition()), carried, "u")},
	})
	return err
}

// number notes the present order.
func (t *tracerSet) number(ctx context.Context) error {
	if t.fields[numberField] == nil {
		field, err := t.grid.NewField(ctx, client.Float64)
		if err != nil {
			return err
		}
		t.fields[numberField] = field
	}
	return t.fields[numberField].Fill(ctx, "i")
}

// arrangeTracers puts a set, which may be nil, back in the order that users see.
func (s *Simulation) arrangeTracers(ctx context.Context, t *tracerSet) error {
	if t == nil {
		return nil
	}
	if t.hasMigrated {
		arrange := client.Arrange(numberField, s.tracerState(t.tracerShape))
		if _, err := t.grid.Execute(ctx, client.ProgramSpec{Fields: t.fields, Operations: []client.Operation{arrange}}); err != nil {
			return err
		}
	}
	t.migration = migration{}
	return nil
}
