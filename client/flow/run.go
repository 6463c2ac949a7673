package flow

import (
	"context"
	"fmt"
	"time"

	"github.com/rankd/rankd/client"
)

// chunkTime is long enough to hide the cost of a call from a GPU, and short
// enough for progress to look alive.
const chunkTime = 200 * time.Millisecond

// Observer follows a run. Any function may be nil.
type Observer struct {
	// Row gets each monitored row. An error ends the run.
	Row func(Row) error
	// RowsMayLag lets Row be called when the simulation has already taken later steps.
	// Rows at every step then share calls to the daemon.
	RowsMayLag bool
	// Profiles gets the statistics each time that the case writes them. An error ends the run.
	Profiles func(Profiles) error
	// MeanWind gets the boundary layer's running mean after each of its samples. An error ends the run.
	MeanWind func(Profiles) error
	// Frame gets each one of the case's film. An error ends the run.
	Frame func(Frame) error
	// BeforeCheckpoint must put on disk what it has made of the rows so far, for a
	// restored run does not give them again. An error ends the run.
	BeforeCheckpoint func() error
	// Progress gets the step at the start, several times a second, and at the end.
	Progress func(step int)
}

// Run takes the steps up to lastStep, with the case's rows and snapshots at step
// 0 and after each multiple of their intervals, and waits for the last snapshot.
// The case's checkpoints, of which there is none at step 0, follow all other output.
//
// If ctx is cancelled, it stops between two steps within about 50 ms and returns
// ctx's error. A later Run then goes on, and neither misses nor repeats any output.
func (s *Simulation) Run(ctx context.Context, lastStep int, observer Observer) error {
	steady, cancel := afterCancellation(ctx)
	defer cancel()
	if s.exchange == nil { // a Control has seen to it
		if _, err := s.catchUp(steady); err != nil {
			return err
		}
	}
	if _, err := s.takeSnapshots(steady); err != nil {
		return err
	}
	for {
		if err := s.reportEarlierRows(observer); err != nil {
			return err
		}
		if s.diverged != nil {
			return s.diverged
		}
		if err := s.report(steady, observer); err != nil {
			if s.diverged != nil && s.step > 0 && s.step < lastStep {
				return s.followOverflow(steady)
			}
			return err
		}
		if s.step >= lastStep {
			return s.WaitSnapshot(ctx)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		steps, err := s.clearSteps(ctx, lastStep, observer)
		if err != nil {
			return err
		}
		call, start := ctx, time.Now()
		if s.rowsInStep() || s.exchange != nil { // which a cancelled call would lose
			call = steady
		}
		switch err := s.advance(call, steps, true); {
		case err == nil:
			s.chunk = max(1, int(float64(steps)*chunkTime.Seconds()/max(time.Since(start), time.Microsecond).Seconds()))
		case ctx.Err() == nil && s.diverged == nil:
			return err
		}
	}
}

// clearSteps returns how many steps to take next. It waits for the snapshot in
// flight just before the step of the next one, where the run can still stop.
func (s *Simulation) clearSteps(ctx context.Context, lastStep int, observer Observer) (int, error) {
	steps, statistics := min(s.chunk, lastStep-s.step), s.settings.Statistics
	for _, due := range []schedule{s.rowStops(observer), s.samplingStops(), statistics.outputs(), s.settings.Checkpoints.schedule(), s.frames(observer)} {
		steps = due.limit(s.step, steps)
	}
	if s.series == nil {
		return steps, nil
	}
	every := s.settings.Snapshots.Every
	toSnapshot := every - s.step%every
	if toSnapshot > 1 && s.series.busy() {
		return min(steps, toSnapshot-1), nil
	}
	return min(steps, toSnapshot), s.WaitSnapshot(ctx)
}

// report gives the output that is due at this step, once. The sample and the
// snapshot come first, because the rest overwrite what the step has left of the pressure.
func (s *Simulation) report(ctx context.Context, observer Observer) error {
	isNew := s.reported != s.step
	s.reported = s.step
	if isNew && s.settings.Statistics.samples().includes(s.step) && s.sampling.LastStep != s.step {
		if err := s.sample(ctx); err != nil {
			return err
		}
	}
	if isNew && s.series != nil && s.step%s.settings.Snapshots.Every == 0 {
		if err := s.startSnapshot(ctx); err != nil {
			return err
		}
	}
	if every := s.settings.OutputEvery; isNew && (s.step == 0 || every > 0 && s.step%every == 0) {
		if err := s.reportRow(ctx, observer); err != nil {
			return err
		}
		if err := s.reportMeanWind(ctx, observer); err != nil {
			return err
		}
	}
	if isNew && s.samples > 0 && s.settings.Statistics.outputs().includes(s.step) {
		if err := s.reportStatistics(ctx, observer); err != nil {
			return err
		}
	}
	if isNew && s.frames(observer).includes(s.step) {
		if err := s.reportFrame(ctx, observer); err != nil {
			return err
		}
	}
	if isNew && s.settings.Checkpoints.schedule().includes(s.step) {
		if err := s.reportCheckpoint(ctx, observer); err != nil {
			return err
		}
	}
	if observer.Progress != nil {
		observer.Progress(s.step)
	}
	return nil
}

// reportCheckpoint takes as long as the disk needs, even if the run is being stopped.
func (s *Simulation) reportCheckpoint(ctx context.Context, observer Observer) error {
	if observer.BeforeCheckpoint != nil {
		if err := observer.BeforeCheckpoint(); err != nil {
			return err
		}
	}
	_, err := s.CheckpointAs(context.WithoutCancel(ctx), RotatedCheckpoint)
	return err
}

func (s *Simulation) reportStatistics(ctx context.Context, observer Observer) error {
	if err := s.writeStatistics(ctx); err != nil || observer.Profiles == nil {
		return err
	}
	profiles, err := s.Profiles(ctx)
	if err != nil {
		return err
	}
	return observer.Profiles(profiles)
}

func (s *Simulation) reportRow(ctx context.Context, observer Observer) error {
	if s.members != nil {
		return s.reportMembersRows(ctx, observer)
	}
	row, err := s.takeRow(ctx)
	switch {
	case err != nil:
		return err
	case !row.finite():
		s.diverged = &DivergedError{Step: s.step, Dt: s.settings.Dt, InRow: true}
		return s.diverged
	case observer.Row == nil:
		return nil
	}
	return observer.Row(row)
}

// followOverflow takes one more step after a row that is not finite. Squares overflow
// before the velocity does, and a divergence should read the same with rows as without.
func (s *Simulation) followOverflow(ctx context.Context) error {
	inRow := s.diverged
	s.diverged = nil
	if _ = s.advance(ctx, 1, false); s.diverged == nil {
		s.diverged = inRow
	}
	return s.diverged
}

// Advance takes a number of time steps, in one call to the daemon and with no
// rows, samples or files. The results do not depend on how steps are shared among
// calls. If ctx is cancelled, the steps taken so far stay taken. If the velocity
// stops being finite, the error is a *DivergedError, now and in every later call.
func (s *Simulation) Advance(ctx context.Context, steps int) error {
	if steps < 0 {
		return fmt.Errorf("cannot advance by %d steps: the number must be 0 or more", steps)
	}
	err := s.advance(ctx, steps, false)
	if s.step > 0 {
		s.reported = s.step
	}
	return err
}

// advance takes steps, with or without the samples and rows that the step program gives.
func (s *Simulation) advance(ctx context.Context, steps int, withOutput bool) error {
	if s.diverged != nil {
		return s.diverged
	}
	if err := s.migrateTracers(ctx, steps); err != nil {
		return err
	}
	run := client.Run{Iterations: steps, StopIf: divergedAtScalar}
	run.Set = merged(s.samplingScalars(withOutput && s.nextStepsAreSampled()), s.monitoringScalars(withOutput))
	if withOutput && s.rowsInStep() {
		run.Record = append(rowScalars(), stepScalar, startTimeScalar)
	}
	if s.members != nil {
		if err := s.prepareMembers(ctx, &run); err != nil {
			return err
		}
	} else if s.step == 0 {
		// The caller may have replaced the initial values since New.
		seen, err := s.lookAtStart(ctx, nil)
		if err != nil {
			return err
		}
		s.initialCFL = s.settings.Dt * seen.Scalars[speedScalar]
		run.Set = merged(run.Set, client.Scalars{cflScalar: s.initialCFL, speedScalar: seen.Scalars[speedScalar]})
	}
	if _, err := s.runStepper(ctx, s.exchange.join(run, s.step)); err != nil {
		ctx, cancel := afterCancellation(ctx)
		defer cancel()
		// If the count cannot be read back now, the next call reads it.
		_, _ = s.catchUp(ctx)
		return err
	}
	if s.diverged != nil {
		return s.diverged
	}
	return nil
}

// lookAtStart runs firstLook, of an ensemble for some members. One that may come back to step 0 keeps that program.
func (s *Simulation) lookAtStart(ctx context.Context, members []int) (seen client.Result, err error) {
	if s.looker == nil {
		spec := s.program(s.fields, client.Scalars{speedScalar: 0}, s.firstLook())
		if len(s.states) == 0 && s.members == nil {
			seen.Scalars, err = s.grid.Execute(ctx, spec)
			return seen, err
		}
		if s.looker, err = s.grid.NewProgram(ctx, spec); err != nil {
			return seen, err
		}
	}
	return s.looker.Run(ctx, client.Run{Iterations: 1, Members: members})
}

// catchUp reads the step program's scalars, for a cancelled call may have left
// the count of steps behind.
func (s *Simulation) catchUp(ctx context.Context) (client.Scalars, error) {
	return s.runStepper(ctx, client.Run{})
}

// runStepper runs the step program and takes over the device's count of steps.
func (s *Simulation) runStepper(ctx context.Context, run client.Run) (client.Scalars, error) {
	result, err := s.stepper.Run(ctx, run)
	s.takeOverExchange(run, result, err)
	if s.isBehind = err != nil; s.isBehind {
		return nil, err
	}
	if s.members != nil {
		s.takeOverMembers(result.Each)
		return s.scalars, nil
	}
	s.takeOver(result.Scalars)
	s.takeOverRows(result.Recorded)
	return result.Scalars, nil
}

// takeOver follows the step program's scalars.
func (s *Simulation) takeOver(scalars client.Scalars) {
	s.scalars = scalars
	s.step = s.epoch.startStep + int(scalars[stepScalar])
	if at := int(scalars[divergedAtScalar]); at != 0 {
		s.step = s.epoch.startStep + at
		s.diverged = &DivergedError{Step: s.step, Dt: s.settings.Dt, InitialCFL: s.initialCFL, LastCFL: scalars[cflScalar], Fluxes: s.leakedFluxes(scalars)}
	}
	s.time = s.timeAt(s.step, scalars)
	if s.step > s.epoch.startStep {
		s.lastDt = scalars[dtScalar]
	}
	s.takeOverSamples()
}

// timeAt takes the step program's scalars after a step.
func (s *Simulation) timeAt(step int, scalars client.Scalars) float64 {
	if s.settings.CFL > 0 {
		return scalars[startTimeScalar]
	}
	return s.epoch.timeAt(step)
}
