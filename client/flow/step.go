package flow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rankd/rankd/client"
)

// The step program's own scalars. An epoch is a series of steps with one dt.
const (
	dtScalar          = "dt"
	longestDtScalar   = "longest_dt" // which a CFL limit may cut
	viscosityScalar   = "nu"
	viscousRateScalar = "viscous_rate" // of the shortest wave's decay
	eddyRateScalar    = "eddy_rate"    // what coefficients that vary add to that
	startTimeScalar   = "start_time"   // of the epoch; with a CFL limit, of the step
	startStepScalar   = "start_step"   // of the epoch
	stepScalar        = "step"         // the steps taken in the epoch
	rampStartScalar   = "ramp_start"   // those that were when the stored tendencies last lost their meaning
	speedScalar       = "speed"        // the CFL number over dt
	cflScalar         = "cfl"          // at the last finite step
	divergedAtScalar  = "diverged_at"  // the first step of the epoch that failed, or 0

	// The clock is kept only for a flow that reads it; see package recipe.
	timeScalar        = "t"
	reachedTimeScalar = "t_reached" // by the stage's update
	tauScalar         = "tau"
	stepNumberScalar  = "step_number"
	stageNumberScalar = "stage_number"
)

func clockScalars() group {
	return group{timeScalar, reachedTimeScalar, tauScalar, stepNumberScalar, stageNumberScalar}
}

// solverScalars returns the step program's scalars but for the parameters, as they are at step 0.
func (b *blueprint) solverScalars() client.Scalars {
	scalars := epoch{dt: b.settings.Dt}.scalars(b.scheme)
	for _, name := range slices.Concat(b.sizeScalars(), b.faceScalars(), clockScalars(), group{cflScalar, divergedAtScalar, eddyRateScalar, smoothingScalar}) {
		scalars[name] = 0
	}
	scalars[hasWScalar] = 1
	maps.Copy(scalars, b.diffusionScalars())
	maps.Copy(scalars, b.bodyScalars())
	maps.Copy(scalars, b.seedScalars())
	return scalars
}

// diffusionScalars returns those that follow the Reynolds number.
func (b *blueprint) diffusionScalars() client.Scalars {
	c := &b.settings
	limit, longest := c.viscousLimit(b.physics), c.Dt
	if c.CFL > 0 {
		longest = min(longest, viscousMargin*limit)
	}
	return client.Scalars{viscosityScalar: 1 / c.Re, viscousRateScalar: c.stableReach() / limit, longestDtScalar: longest}
}

// presentDiffusion reads the diffusionScalars from those of the step program, which is much faster.
func (s *Simulation) presentDiffusion() client.Scalars { return diffusionIn(s.scalars) }

func diffusionIn(all client.Scalars) client.Scalars {
	return client.Scalars{viscosityScalar: all[viscosityScalar], viscousRateScalar: all[viscousRateScalar], longestDtScalar: all[longestDtScalar]}
}

func (b *blueprint) firstScalars() client.Scalars {
	return merged(b.solverScalars(), client.Scalars(b.parameters))
}

// stepProgram takes one time step, with all its stages.
func (b *blueprint) stepProgram(fields client.Fields, scalars client.Scalars, tracers *tracerSet) client.ProgramSpec {
	operations := slices.Concat(b.followSteering(), b.chooseStep(), equations(b.chooseSmoothing()))
	for stage := range b.scheme.updates {
		if stage == 0 { // at the very start, the sample parts no passes
			operations = slices.Concat(b.tracersBefore(stage, tracers), operations, b.stage(stage))
		} else {
			operations = slices.Concat(operations, b.tracersBefore(stage, tracers), b.stage(stage))
		}
	}
	if len(b.balancedFaces()) == 0 {
		operations = append(operations, b.measureFluxes(velocity())...)
	}
	operations = append(operations, equations(slices.Concat(b.countStep(), b.keepFluxes(), b.noteProjection(), b.scheme.nextWeights))...)

	program := b.program(fields, scalars, operations, potentialField())
	b.addSampling(&program)
	b.addRows(&program)
	program.Operations = append(program.Operations, b.rotations()...)
	b.finishTracers(&program, tracers)
	program.Holds, program.Watches = b.holds(), append(program.Watches, b.bodyWatches()...)
	if len(b.scheme.history) > 0 {
		program.Watches = append(program.Watches, client.Watch{Fields: b.evolving(), ReplacedOnly: true, Operations: equations(b.scheme.restart())})
	}
	if b.settings.CFL > 0 {
		program.Watches = append(program.Watches, client.Watch{Fields: velocity(), Operations: equations(measureSpeed())})
	}
	if b.wIsPassive() {
		program.Watches = append(program.Watches, client.Watch{Fields: group{"w"}, Operations: b.lookForW()})
	}
	return program
}

// chooseStep shortens dt under a CFL limit. A coefficient that varies, such as an eddy
// viscosity, has its share of the viscous limit measured anew for each step.
func (b *blueprint) chooseStep() []client.Operation {
	c := &b.settings
	if c.CFL == 0 {
		return nil
	}
	dt := fmt.Sprintf("min(%s, %v/%s)", longestDtScalar, c.CFL, speedScalar)
	rate := Terms{eddyRateScalar: b.measuredRate(c.writtenDiffusion(b.physics))}
	if rate[eddyRateScalar] == "" {
		return equations(client.Stage{client.Set(dtScalar, dt)})
	}
	dt = fmt.Sprintf("min(%s, %v/(%s + %s))", dt, viscousMargin*c.stableReach(), viscousRateScalar, eddyRateScalar)
	return equations(append(b.define(rate), assign(client.Max, rate), client.Stage{client.Set(dtScalar, dt)})...)
}

// stage prepares the state, finds the tendencies, updates, sets the faces and the body, and projects.
func (b *blueprint) stage(stage int) []client.Operation {
	prepare := b.beforeStage
	if stage == 0 {
		prepare = slices.Concat(b.beforeStep, prepare)
	}
	update := append(b.rates(), b.advance(stage)...)
	var speed client.Stage
	if stage == len(b.scheme.updates)-1 {
		others := b.evolving()[len(velocity()):]
		update, speed = append(update, assignEach(client.Max, others.named("size"), "abs(%s)", others)), measureSpeed()
	}
	opening := b.measureOutflows(b.setClock(stage)...)
	if len(prepare) > 0 {
		opening = slices.Concat(equations(b.setClock(stage)...), b.perform(prepare), b.measureOutflows())
	}
	return slices.Concat(
		opening,
		b.lookUpBody(gripField, reachedTimeScalar), // which is free until the body is placed
		b.updateOperations(update),
		b.balanceFluxes(b.updated()),
		project(b.updated(), b.scheme.spent[0]),
		equations(speed))
}

// setClock touches no field. Only an open face or a recipe that names the clock needs it.
func (b *blueprint) setClock(stage int) []client.Stage {
	words := wordsOf(b.expressions()...)
	if len(b.openFaces()) == 0 && !slices.ContainsFunc(clockScalars(), func(name string) bool { return words[name] }) {
		return nil
	}
	stepsAhead, taken := stepScalar, startStepScalar+" + "+stepScalar
	if b.settings.CFL > 0 {
		stepsAhead = "0"
	}
	timeAt := func(share float64) string {
		return fmt.Sprintf("%s + (%s + %v)*dt", startTimeScalar, stepsAhead, share)
	}
	return []client.Stage{{
		client.Set(timeScalar, timeAt(b.scheme.stageTimes[stage])),
		client.Set(reachedTimeScalar, timeAt(b.scheme.stageTimes[stage+1])),
		client.Set(tauScalar, fmt.Sprint(b.scheme.stageTimes[stage+1], "*dt")),
		client.Set(stepNumberScalar, taken+" + 1"),
		client.Set(stageNumberScalar, fmt.Sprintf("(%s)*%d + %d", taken, len(b.scheme.updates), stage+1)),
	}}
}

// sizeScalars names those that are finite only if all that evolves is.
func (b *blueprint) sizeScalars() group {
	return append(group{speedScalar}, b.evolving()[len(velocity()):].named("size")...)
}

// measureSpeed multiplies, because a division at every point would cost more than the rest.
func measureSpeed() client.Stage {
	return client.Stage{client.Max(speedScalar, "abs(u)*(1/hx) + gy*abs(v)*(1/hy) + abs(w)*(1/hz)")}
}

// countStep also latches a failure, because the daemon may take further steps before it looks.
func (b *blueprint) countStep() client.Stage {
	sound := "(isfinite(" + sumOf(b.sizeScalars()) + ") && " + b.leaks() + " == 0)"
	stage := client.Stage{
		client.Add(stepScalar, "1"),
		client.Set(divergedAtScalar, spell("where(diverged_at || {sound}, diverged_at, step + 1)", "{sound}", sound)),
		client.Set(cflScalar, spell("where(diverged_at == 0 && {sound}, dt*speed, cfl)", "{sound}", sound)),
	}
	if b.samplesInStep() {
		stage = append(stage, client.Set(hadDivergedScalar, divergedAtScalar))
	}
	if b.settings.CFL > 0 {
		stage = append(stage, client.Add(startTimeScalar, "where(diverged_at, 0, dt)"))
	}
	return stage
}
