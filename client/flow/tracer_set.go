package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rankd/rankd/client"
)

// tracerShape is all about a simulation's tracers that decides their fields and programs.
type tracerShape struct {
	count      int
	hasInertia bool // whether any has a response time
}

// tracerSet holds tracers in fields of count by 1 by 1 points. That grid has the flow's extent.
// A nil set has no tracers.
type tracerSet struct {
	tracerShape
	grid   *client.Grid
	fields client.Fields
	migration
}

func (t *tracerSet) shape() tracerShape {
	if t == nil {
		return tracerShape{}
	}
	return t.tracerShape
}

func (t *tracerSet) free(ctx context.Context) error {
	if t == nil {
		return nil
	}
	ctx, cancel := afterCancellation(ctx)
	defer cancel()
	return t.grid.Free(ctx)
}

// only returns some of its fields.
func (t *tracerSet) only(names []string) client.Fields {
	fields := client.Fields{}
	for _, name := range names {
		fields[name] = t.fields[name]
	}
	return fields
}

// newTracerSet returns one of zeros that a step can carry.
func (s *Simulation) newTracerSet(ctx context.Context, shape tracerShape) (*tracerSet, error) {
	return s.newTracerFields(ctx, shape, slices.Concat(s.tracerState(shape), s.tracerScratch(shape)))
}

func (s *Simulation) newTracerFields(ctx context.Context, shape tracerShape, names []string) (t *tracerSet, err error) {
	if shape.count == 0 {
		return nil, nil
	}
	if s.members != nil {
		return nil, &InputError{Message: "an ensemble cannot carry tracers; run each case that needs them as a simulation of its own"}
	}
	t = &tracerSet{tracerShape: shape, fields: client.Fields{}}
	t.grid, err = s.cluster.NewGrid(ctx, client.GridSpec{
		Shape: [3]int{shape.count, 1, 1}, Extent: s.settings.Extent, Decomposition: client.ProcessGrid([3]int{len(s.grid.Blocks()), 1, 1}),
	})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if t.fields[name], err = t.grid.NewField(ctx, client.Float64); err != nil {
			return nil, errors.Join(fmt.Errorf("allocate %d tracers: %w", shape.count, err), t.free(ctx))
		}
	}
	return t, nil
}

// startTracers makes those of a checkpoint, for load to fill, or else releases the case's.
func (s *Simulation) startTracers(ctx context.Context, stored tracerShape) (err error) {
	if stored.count > 0 {
		s.tracers, err = s.newTracerSet(ctx, stored)
		return err
	}
	settings := &s.settings.Tracers
	if s.tracers, err = s.newTracerSet(ctx, settings.shape()); s.tracers == nil {
		return err
	}
	start, held := s.releasePositions(), []string{}
	start[ageField] = fmt.Sprint(unreleasedAge)
	for axis, x := range tracerPosition() {
		if s.tracers.hasInertia {
			start[responseTimeField], start[tracerGravity()[axis]] = fmt.Sprint(settings.ResponseTime), fmt.Sprint(settings.Gravity[axis])
		}
		if held = append(held, "isfinite("+x+")"); !s.mesh[axis].IsPeriodic() {
			lo, hi := s.mesh[axis].Reach()
			held = append(held, fmt.Sprintf("%s >= %v && %[1]s <= %[3]v", x, lo, hi))
		}
	}
	const outside = "outside"
	count := client.Stage{client.Sum(outside, "where("+strings.Join(held, " && ")+", 0, 1)")}
	scalars, err := s.tracers.grid.Execute(ctx, client.ProgramSpec{
		Fields: s.tracers.fields, Scalars: client.Scalars{outside: 0},
		Operations: []client.Operation{onTracers(assign(client.Set, start), count), s.settleTracers()},
	})
	if err == nil && scalars[outside] > 0 {
		return &InputError{Message: fmt.Sprintf("tracer_positions puts %.0f of the %d tracers outside the box, or at no finite position", scalars[outside], settings.Count)}
	}
	return err
}

// settleTracers takes new positions into the period, or onto a wall that they miss by round-off.
func (p *physics) settleTracers() client.Operation {
	onWalls := Terms{}
	for axis, x := range tracerPosition() {
		if onWalls[x] = x; !p.mesh[axis].IsPeriodic() {
			onWalls[x] = fmt.Sprintf("min(max(%s, 0), %v)", x, p.mesh[axis].Length)
		}
	}
	return onTracers(append([]client.Stage{assign(client.Set, onWalls)}, p.confineTracers(tracerShape{})...)...)
}

// copyTracers copies the state between two sets of one shape, either of which may be nil.
func (s *Simulation) copyTracers(ctx context.Context, to, from *tracerSet) error {
	if to == nil {
		return nil
	}
	if err := s.arrangeTracers(ctx, from); err != nil {
		return err
	}
	program := client.ProgramSpec{Fields: client.Fields{}}
	for _, name := range s.tracerState(to.tracerShape) {
		program.Fields["to_"+name], program.Fields["from_"+name] = to.fields[name], from.fields[name]
		program.Operations = append(program.Operations, client.Redistribute("to_"+name, "from_"+name))
	}
	if _, err := to.grid.Execute(ctx, program); err != nil {
		return err
	}
	to.migration = from.migration
	return nil
}

// savedTracers returns the fields that a checkpoint holds, once they are arranged.
func (s *Simulation) savedTracers() client.Fields {
	if s.tracers == nil {
		return nil
	}
	return s.tracers.only(s.tracerState(s.tracers.tracerShape))
}

// observeTracers returns the fields that users see, by the names that snapshots give them. It has no effect on later steps.
func (s *Simulation) observeTracers(ctx context.Context) (client.Fields, error) {
	t := s.tracers
	if t == nil {
		return nil, nil
	}
	if err := s.arrangeTracers(ctx, t); err != nil {
		return nil, err
	}
	seen, operations := t.only(slices.Concat(tracerPosition(), tracerLaps(), group{leftField})), []client.Operation{sampleAt(0, tracerPosition())}
	if t.hasInertia {
		isOwn := fmt.Sprintf("%s > 0 && %s >= 0", responseTimeField, ageField)
		operations = append(operations, onTracers(assignEach(client.Set, tracerSample(0), "where("+isOwn+", %s, %s)", tracerVelocity(), tracerSample(0))))
		seen[responseTimeField] = t.fields[responseTimeField]
	}
	fields := merged(t.fields)
	for i, name := range velocity() {
		fields[name], seen[tracerVelocity()[i]] = s.fields[name], t.fields[tracerSample(0)[i]]
	}
	_, err := t.grid.Execute(ctx, client.ProgramSpec{Fields: fields, Operations: operations})
	return seen, err
}

func (from *saved) tracerShape() tracerShape {
	_, hasInertia := from.Tracers[responseTimeField]
	return tracerShape{from.TracerCount, hasInertia}
}

// loadTracers takes over a checkpoint's, if it has any. Without their history the flow's ramp must start again.
func (s *Simulation) loadTracers(ctx context.Context, from *saved, withHistory bool) error {
	if from.TracerCount == 0 {
		return nil
	}
	if err := s.checkRoomForTracers(); err != nil {
		return &InputError{Message: "cannot go on with the checkpoint's tracers: " + err.Error()}
	}
	if s.settings.Tracers != from.settings.Tracers {
		s.notes = append(s.notes, fmt.Sprintf("the checkpoint's %d tracers go on, so the changes in &%s have no effect", from.TracerCount, tracerGroup))
	}
	names := s.tracerState(s.tracers.tracerShape)
	if !withHistory {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(s.tracerHistory(), name) })
	}
	_, err := s.cluster.ReadCheckpoint(ctx, from.Path, s.tracers.only(names))
	return err
}
