package flow

import (
	"slices"

	"github.com/rankd/rankd/client"
)

// blueprint is all that decides a simulation's fields and programs.
type blueprint struct {
	*physics
	settings Case
	scheme   integrator
	dataType client.DataType
	isMember bool // of an ensemble, whose programs hold no number in which members may differ
	lattice  *bodyLattice
}

// newBlueprint takes a valid case.
func newBlueprint(c *Case, dataType client.DataType) (blueprint, error) {
	if dataType == client.Complex64 || dataType == client.Complex128 {
		return blueprint{}, &InputError{Message: "a velocity is not complex; use float64 or float32"}
	}
	p, err := c.physics()
	if err != nil {
		return blueprint{}, err
	}
	return blueprint{physics: p, settings: *c, scheme: newIntegrator(c.Integrator, p.evolving()), dataType: dataType, lattice: &bodyLattice{}}, nil
}

// withCase returns the blueprint of another valid case, as a member if this one is.
func (b *blueprint) withCase(c *Case) (blueprint, error) {
	compiled := *c
	if b.isMember {
		compiled.Seed, compiled.BoundaryLayer.Seed = seedInScalars, 0
	}
	next, err := newBlueprint(&compiled, b.dataType)
	next.settings, next.isMember, next.lattice = *c, b.isMember, b.lattice
	return next, err
}

// visibleFields names those that a user may want to read or set.
func (b *blueprint) visibleFields() []string {
	return slices.Concat(velocity(), b.fieldNames, b.momentFields(), b.settings.meanWindFields(), b.bodyFields())
}

// stateFields names those whose values last from step to step.
func (b *blueprint) stateFields() []string {
	return slices.Concat(b.visibleFields(), sortedNames(b.enteringPlanes()), b.scheme.history, b.bodyHistory())
}

// scratchFields names those that hold nothing of value between steps.
func (b *blueprint) scratchFields() []string {
	return slices.Concat(b.scheme.state.tendency(), b.scheme.idle)
}

// tables returns the profiles that follow from the mesh alone.
func (b *blueprint) tables() map[string]Field {
	tables := b.spreads()
	if b.needsWidths() {
		tables[widthProfile] = Field{Axes: []client.Axis{client.Y}}
	}
	return tables
}

func (b *blueprint) allFields() []string {
	return slices.Concat(b.stateFields(), b.scratchFields(), sortedNames(b.tables()))
}

// fieldAxes returns those of each plane and profile.
func (b *blueprint) fieldAxes() map[string][]client.Axis {
	spans := map[string][]client.Axis{}
	for _, name := range append(b.budgetFields(), meanStressField) {
		spans[name] = []client.Axis{axes()[b.settings.profileAxis()]}
	}
	for name, field := range merged(b.fields, b.tables(), b.enteringPlanes()) {
		spans[name] = field.Axes
	}
	for _, name := range b.settings.meanWindFields() {
		spans[name] = []client.Axis{client.Y}
	}
	state := b.scheme.state
	for i, name := range slices.Concat(b.scratchFields(), b.scheme.history) {
		spans[name] = spans[state[i%len(state)]]
	}
	return spans
}

// needs counts the whole fields, and the copies that are being written to disk.
func (b *blueprint) needs() client.Needs {
	fields, spans := b.snapshotCopies()+b.statisticsCopies(), b.fieldAxes()
	for _, name := range b.allFields() {
		if len(spans[name]) == 0 {
			fields++
		}
	}
	return client.Needs{DataType: b.dataType, Fields: fields, Poisson: true}
}

// locals names the values that equations define on their way.
func (b *blueprint) locals() []string {
	return slices.Concat(sortedNames(b.known()), sortedNames(carriers()), stressComponents(), group{divergenceLocal})
}

// program gives operations the names of the physics. They may use any scratch field
// for their temporaries, and leave a result in those that are kept.
func (b *blueprint) program(fields client.Fields, scalars client.Scalars, operations []client.Operation, kept ...string) client.ProgramSpec {
	return client.ProgramSpec{
		Fields: fields, Scalars: scalars, Operations: operations,
		Operators: merged(b.operators, solverOperators()),
		Locals:    b.locals(),
		Scratch:   slices.DeleteFunc(b.scratchFields(), func(name string) bool { return slices.Contains(kept, name) }),
	}
}

// initialValues returns the expression of each field that does not start as 0.
func (b *blueprint) initialValues() Terms {
	values := b.start.Terms()
	for name, field := range merged(b.fields, b.tables(), b.enteringPlanes()) {
		if field.Initial != "" {
			values[name] = field.Initial
		}
	}
	return merged(values, b.startingBody(values))
}

// initialise sets each initial value after those that it uses.
func (b *blueprint) initialise() []client.Operation {
	values, needed := b.initialValues(), map[string]bool{}
	for name := range values {
		needed[name] = true
	}
	operations := append(b.lookUpBody(distanceField, timeScalar), equations(inTurn(merged(b.definitions, values), needed)...)...)
	if b.needsWidths() {
		operations = append(operations, measureWidths())
	}
	return slices.Concat(operations, b.lookForW(), b.firstShape())
}

// firstLook measures the speed and notes what will enter, without taking a step.
func (b *blueprint) firstLook() []client.Operation {
	entering := Terms{}
	for name, plane := range b.enteringPlanes() {
		entering[name] = plane.Initial
	}
	return equations(assign(client.Set, entering), measureSpeed())
}

// traits returns what one of the fields that users see is.
func (b *blueprint) traits(name string) client.Traits {
	traits := client.ScalarTraits()
	for axis := range traits.Parity {
		switch {
		case !b.hasMirrors(name, axis):
			traits.Parity[axis] = client.MixedParity
		case b.isOdd(name, axis):
			traits.Parity[axis] = client.Odd
		}
	}
	return traits
}

// GridSpec describes the grid of a valid case on a number of ranks.
func (c *Case) GridSpec(ranks int) client.GridSpec {
	spec := client.GridSpec{Shape: c.Shape, Extent: c.Extent}
	for axis, form := range c.forms() {
		spec.Boundaries[axis] = [2]client.Boundary{form.Low, form.High}
		if form.IsStretched() {
			spec.Stretching = client.Stretching{Clustering: form.Clustering, Beta: form.Beta}
		}
	}
	// The first test keeps an overflowing product from passing the second.
	if p := c.ProcessGrid; max(p[0], p[1], p[2]) <= ranks && p[0]*p[1]*p[2] == ranks {
		spec.Decomposition = client.ProcessGrid(p)
	}
	switch c.Interpolation {
	case "optimised":
		spec.Interpolation = client.Optimised
	case "aggressive":
		spec.Interpolation = client.Aggressive
	}
	if c.SecondDerivative == hyperviscous {
		spec.Hyperviscosity = &client.Hyperviscosity{Nu0Nu: c.Nu0Nu, CNu: c.CNu}
	}
	return spec
}
