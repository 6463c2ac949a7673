package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/internal/grid/mesh"
	"github.com/rankd/rankd/internal/wire"
)

// Release describes tracers to add to a simulation; docs/points.md says how they move.
type Release struct {
	// Positions wrap along a periodic axis. One beyond a wall is an error.
	Positions [][3]float64
	// ResponseTimes has one for all, or one for each. With none, or with 0, a tracer follows the fluid.
	ResponseTimes []float64
	// Gravity is an acceleration, which needs a response time.
	Gravity [3]float64
	// Velocities, which need a response time too, has one for each. With none they start with the fluid's.
	Velocities [][3]float64
}

// Tracers describes a simulation's at one moment, in the order in which they were added.
type Tracers struct {
	Step int
	Time float64
	// Positions lie in the box. Unwrapped goes on past its periodic ends.
	Positions, Unwrapped [][3]float64
	Velocities           [][3]float64
	// Left marks those that have left through an open face. They stay where they did.
	Left []bool
}

func (r *Release) hasInertia() bool {
	return slices.ContainsFunc(r.ResponseTimes, func(t float64) bool { return t > 0 })
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, isNotFinite)
}

func (r *Release) check(axes [3]mesh.Axis, present int) error {
	count := len(r.Positions)
	switch {
	case present+count > MostTracers:
		return fmt.Errorf("there would be %d tracers; the limit is %d", present+count, MostTracers)
	case len(r.ResponseTimes) > 1 && len(r.ResponseTimes) != count:
		return fmt.Errorf("there are %d response times for %d tracers; give one for all, or one for each", len(r.ResponseTimes), count)
	case len(r.Velocities) > 0 && len(r.Velocities) != count:
		return fmt.Errorf("there are %d velocities for %d tracers", len(r.Velocities), count)
	case !allFinite(r.ResponseTimes) || slices.ContainsFunc(r.ResponseTimes, func(t float64) bool { return t < 0 }):
		return errors.New("a response time must be finite, and 0 or more")
	case !allFinite(r.Gravity[:]) || !allFinite(wire.Coordinates(r.Velocities)):
		return errors.New("gravity and the velocities must be finite")
	case r.Gravity != [3]float64{} && !r.hasInertia():
		return errors.New("gravity " + gravityNeedsInertia)
	case len(r.Velocities) > 0 && !r.hasInertia():
		return errors.New("only tracers with a response time have a velocity of their own; give one")
	}
	return mesh.CheckPoints(axes, wire.Coordinates(r.Positions))
}

// values returns those of the new tracers' fields that are not 0.
func (r *Release) values() map[string][]float64 {
	count := len(r.Positions)
	values := map[string][]float64{responseTimeField: r.ResponseTimes}
	if len(r.ResponseTimes) == 1 {
		values[responseTimeField] = slices.Repeat(r.ResponseTimes, count)
	}
	if len(r.Velocities) == 0 {
		values[ageField] = slices.Repeat([]float64{unreleasedAge}, count)
	}
	column := func(vectors [][3]float64, axis int) (values []float64) {
		for _, vector := range vectors {
			values = append(values, vector[axis])
		}
		return values
	}
	for axis := range 3 {
		values[tracerPosition()[axis]], values[tracerVelocity()[axis]] = column(r.Positions, axis), column(r.Velocities, axis)
		values[tracerGravity()[axis]] = slices.Repeat(r.Gravity[axis:axis+1], count)
	}
	return values
}

// AddTracers adds some after those that it has, from the next step on: all of them, or on an
// error none. It compiles the step again. The flow does not feel them.
func (s *Simulation) AddTracers(ctx context.Context, r Release) error {
	old := s.tracers.shape()
	if err := cmp.Or(r.check(s.mesh, old.count), s.checkRoomForTracers()); err != nil {
		return &InputError{Message: "cannot add the tracers: " + err.Error()}
	}
	ctx, cancel := afterCancellation(ctx)
	defer cancel()
	if _, err := s.catchUp(ctx); err != nil || len(r.Positions) == 0 {
		return err
	}
	if s.diverged != nil {
		return s.diverged
	}
	all, err := s.newTracerSet(ctx, tracerShape{old.count + len(r.Positions), old.hasInertia || r.hasInertia()})
	if err != nil {
		return err
	}
	if err = s.fillTracers(ctx, all, r.values()); err == nil {
		err = s.replaceStepper(ctx, s.stepProgram(s.fields, s.scalars, all))
	}
	if err != nil {
		return errors.Join(err, all.free(ctx))
	}
	_ = s.tracers.free(ctx) // if this fails, the session's end frees them
	s.tracers = all
	return nil
}

// fillTracers gives a larger set the present tracers, and then some values.
func (s *Simulation) fillTracers(ctx context.Context, all *tracerSet, added map[string][]float64) error {
	if err := s.arrangeTracers(ctx, s.tracers); err != nil {
		return err
	}
	present := s.savedTracers()
	for _, name := range s.tracerState(all.tracerShape) {
		values := make([]float64, all.count)
		if field := present[name]; field != nil {
			old, err := client.Download[float64](ctx, field, field.Box())
			if err != nil {
				return err
			}
			copy(values, old)
		} else if added[name] == nil {
			continue
		}
		copy(values[s.TracerCount():], added[name])
		if err := client.Upload(ctx, all.fields[name], all.fields[name].Box(), values); err != nil {
			return err
		}
	}
	_, err := all.grid.Execute(ctx, client.ProgramSpec{Fields: all.fields, Operations: []client.Operation{s.settleTracers()}})
	return err
}

// TracerCount returns the number of its tracers, with those that have left.
func (s *Simulation) TracerCount() int { return s.tracers.shape().count }

// Tracers downloads them. It has no effect on later steps.
func (s *Simulation) Tracers(ctx context.Context) (Tracers, error) {
	if _, err := s.catchUp(ctx); err != nil {
		return Tracers{}, err
	}
	fields, err := s.observeTracers(ctx)
	if err != nil {
		return Tracers{}, err
	}
	values := map[string][]float64{}
	for name, field := range fields {
		if values[name], err = client.Download[float64](ctx, field, field.Box()); err != nil {
			return Tracers{}, err
		}
	}
	vectors := func(names group) [][3]float64 {
		all := make([][3]float64, s.TracerCount())
		for axis, name := range names {
			for n, value := range values[name] {
				all[n][axis] = value
			}
		}
		return all
	}
	t := Tracers{Step: s.step, Time: s.time, Positions: vectors(tracerPosition()), Unwrapped: vectors(tracerLaps()), Velocities: vectors(tracerVelocity())}
	for n, left := range values[leftField] {
		t.Left = append(t.Left, left != 0)
		for axis, laps := range t.Unwrapped[n] {
			t.Unwrapped[n][axis] = t.Positions[n][axis] + laps*s.settings.Extent[axis]
		}
	}
	return t, nil
}
