package flow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/internal/compact"
)

// A body with a true surface drags the fluid to its own velocity, at a rate that the update takes
// implicitly. Outside, that rate is what the second derivative misses in a velocity which falls
// linearly to the body's at the surface. docs/bodies.md gives the method.
const (
	// maskField is 1 in the fluid and 0 in a body. With a true surface, it is the fluid's share of each cell.
	maskField     = "ibm"
	distanceField = "body_distance"
	// gripField is the rate over the viscosity, and huge inside.
	gripField = "body_grip"

	// perLastDtScalar is 1/dt of the last step, or 0 if no projection has made the present velocity.
	perLastDtScalar = "inverse_last_dt"
	// isSteeredScalar says that a parameter of the distance has changed, so that each step must place the body.
	isSteeredScalar = "body_is_steered"
	// isUndefinedScalar says that the initial distance is not finite at some vertex.
	isUndefinedScalar = "body_is_undefined"

	differenceName = "central_difference"
)

// unprojected holds the velocity before the last projection, and so its pressure gradient.
func unprojected() group { return velocity().named("unprojected") }

// updated names the fields from which the projection takes the velocity. A body needs them
// afterwards, and the update then need not write u, v and w too.
func (p *physics) updated() group {
	names := velocity()
	for axis, line := range p.mesh {
		if p.body.hasSurface && line.Vertices > 1 {
			names[axis] = unprojected()[axis]
		}
	}
	return names
}

// solid is a case's immersed body.
type solid struct {
	isPresent  bool
	hasSurface bool
	distance   string // empty if it comes from a file
	motion     Terms  // of a file's body that travels
	velocity   Vector
	// shortestWave is the size of the second derivative's largest symbol, times h².
	shortestWave float64
}

func (c *Case) solid() solid {
	s := solid{isPresent: c.ImmersedBoundary, hasSurface: c.ImmersedBoundary && c.Surface.isGiven()}
	if schemes, err := c.schemes(); err == nil && s.hasSurface {
		s.distance, s.velocity, s.shortestWave = c.Surface.Distance, c.Surface.Velocity, shortestWave(schemes)
		s.motion = c.Surface.motion()
	}
	return s
}

func shortestWave(schemes compact.Set) float64 { return schemes.D2.LargestSymbol(2) }

func (s solid) expressions() Terms {
	return merged(s.velocity.Terms(), s.motion, group{distanceField}.given([]string{s.distance}))
}

// velocities has a text for each component.
func (s solid) velocities() group {
	return group{"(" + cmp.Or(s.velocity[0], "0") + ")", "(" + cmp.Or(s.velocity[1], "0") + ")", "(" + cmp.Or(s.velocity[2], "0") + ")"}
}

// bodyFields names those that users see.
func (p *physics) bodyFields() group {
	switch {
	case p.body.hasSurface:
		return group{maskField, distanceField}
	case p.body.isPresent:
		return group{maskField}
	}
	return nil
}

// bodyHistory names the rest of the body's state.
func (p *physics) bodyHistory() group {
	if !p.body.hasSurface {
		return nil
	}
	return append(unprojected(), gripField)
}

func (p *physics) bodyScalars() client.Scalars {
	scalars := client.Scalars{}
	if p.body.isPresent {
		scalars[perLastDtScalar] = 0
	}
	if p.body.hasSurface {
		for _, name := range slices.Concat(draggedScalars(), insideScalars(), group{isSteeredScalar, isUndefinedScalar}) {
			scalars[name] = 0
		}
	}
	if p.body.travels() {
		for _, name := range append(sortedNames(p.body.motion), mapScalars()...) {
			scalars[name] = 0
		}
	}
	return scalars
}

// distanceWords returns the names that the distance or the motion reads, also through definitions.
func (p *physics) distanceWords() map[string]bool {
	return p.wordsBehind(Terms{"": p.body.distance}, p.body.motion)
}

// bodyMoves reports whether the distance may change within a step.
func (p *physics) bodyMoves() bool {
	if p.body.distance == "" {
		return p.body.travels()
	}
	changing := slices.Concat(clockScalars(), group{dtScalar, viscosityScalar}, p.fieldNames)
	for _, action := range slices.Concat(p.beforeStep, p.beforeStage) {
		changing = append(changing, sortedNames(action.Set)...)
	}
	return anyIn(changing, p.distanceWords())
}

// bodyChangesTo returns the scalars that make the body follow another blueprint's parameters.
func (p *physics) bodyChangesTo(next *physics) client.Scalars {
	for name := range p.wordsBehind(Terms{"": p.body.distance}) {
		if p.parameters[name] != next.parameters[name] {
			return client.Scalars{isSteeredScalar: 1}
		}
	}
	return nil
}

// overAxes adds up a formula over the axes that have more than one point. {a} is the axis, and {g} its metric.
func (p *physics) overAxes(formula string) (terms []string) {
	for axis, line := range p.mesh {
		if line.Vertices > 1 {
			terms = append(terms, spell(formula, "{a}", face{axis: axis}.letter(), "{g}", metric(axis)))
		}
	}
	return terms
}

// stiffness is the rate at which a unit viscosity damps the shortest wave at a vertex.
func (p *physics) stiffness() string {
	return fmt.Sprintf("%v*(%s)", p.body.shortestWave, sumOf(p.overAxes("({g}/h{a})^2")))
}

func centralDifference() client.LineOperator {
	return client.LineOperator{FirstOffset: -1, Weights: []float64{-0.5, 0, 0.5}, Order: 1, WallRows: []client.WallRow{{Weights: []float64{-1, 1}}}}
}

// fluidShare ramps from 0 to 1 across a cell, which makes the body's volume right to second order.
func (p *physics) fluidShare() string {
	widest := "0"
	for _, spacing := range p.overAxes("h{a}/{g}") {
		widest = "max(" + widest + ", " + spacing + ")"
	}
	return spell("min(1, max(0, 0.5 + {d}/max(1e-30, min({widest}, sqrt({change})))))", "{d}", distanceField, "{widest}", widest,
		"{change}", sumOf(p.overAxes("(h{a}*"+differenceName+"_{a}("+distanceField+"))^2")))
}

// grip is cut off where the compact scheme's tail has died away, and bounded below for bodies thinner than a cell.
// A distance that is NaN makes the flow diverge, and does not count as solid.
func (p *physics) grip() string {
	return spell("where({d} > 0, where(abs({missed}) > 1e-6*{d}*{stiffness}, max({missed}/{d}, -0.1*{stiffness}), 0), where({d} <= 0, 1e30, {d}))",
		"{d}", distanceField, "{stiffness}", p.stiffness(), "{missed}", "("+sumOf(p.overAxes("d2_{a}(max(0, -"+distanceField+"))"))+")")
}

// shapeBody derives the body's other fields from its distance.
func (p *physics) shapeBody() client.Stage {
	return client.Stage{client.Set(maskField, p.fluidShare()), client.Set(gripField, p.grip())}
}

// placeBody sets the distance at a time, and what follows from it. It needs lookUpBody first.
func (p *physics) placeBody(time string) []client.Stage {
	return p.placeBodyBy(cmp.Or(p.body.distance, gripField), Terms{timeScalar: time})
}

func (p *physics) placeBodyBy(formula string, values Terms) []client.Stage {
	distance := Terms{distanceField: formula}
	return append(inTurn(substituted(p.definitions, values), wordsOf(distance)), assign(client.Set, substituted(distance, values)), p.shapeBody())
}

// startingBody returns the initial values that the body gives, over those so far.
func (b *blueprint) startingBody(values Terms) Terms {
	switch {
	case !b.body.isPresent || b.keepsMask():
		return nil
	case !b.body.hasSurface:
		return Terms{maskField: "(" + b.settings.body() + ") == 0"}
	}
	start := merged(group{distanceField}.given([]string{b.body.distance}), Terms{maskField: b.fluidShare()})
	for i, component := range velocity() {
		start[component] = fmt.Sprintf("where(%s > 0, %s, %s)", distanceField, cmp.Or(values[component], "0"), b.body.velocities()[i])
	}
	return start
}

// keepsMask reports whether the mask is a member's own upload, which outlasts its resets.
func (b *blueprint) keepsMask() bool { return b.isMember && b.hasUploadedMask() }

// firstShape shares no pass with the initial values, so that it rounds as the step's watch does.
func (p *physics) firstShape() []client.Operation {
	if !p.body.hasSurface {
		return nil
	}
	look := equations(client.Stage{client.Max(isUndefinedScalar, "isfinite("+distanceField+") == 0")})
	return slices.Concat(look, []client.Operation{client.Copy(gripField, distanceField)}, equations(p.shapeBody()))
}

// checkFirstDistance refuses one that would give no forces, and that no checkpoint could hold.
func (s *Simulation) checkFirstDistance() error {
	for number, m := range s.each() {
		if m.scalars[isUndefinedScalar] == 0 {
			continue
		}
		cause := "body_distance is NaN or infinite at some vertices"
		if s.body.travels() {
			cause = "body_displacement or body_turn is not finite at the start"
		}
		err := &InputError{Message: cause + "; look for a root of a negative number, or a division by 0"}
		if s.members != nil {
			return ofMember(number, err)
		}
		return err
	}
	return nil
}

// followSteering places a body whose parameters have been steered, at the start of a step.
func (b *blueprint) followSteering() []client.Operation {
	if b.body.distance == "" || b.bodyMoves() || !anyIn(sortedNames(b.parameters), b.distanceWords()) {
		return nil
	}
	formula := b.body.distance
	if b.isMember { // the condition holds for all if it does for one
		formula = fmt.Sprintf("where(%s, %s, %s)", isSteeredScalar, formula, distanceField)
	}
	return []client.Operation{equations(b.placeBodyBy(formula, nil)...)[0].OnlyIf(isSteeredScalar)}
}

// noteProjection belongs to the end of a step.
func (p *physics) noteProjection() client.Stage {
	if !p.body.isPresent {
		return nil
	}
	return client.Stage{client.Set(perLastDtScalar, "1/dt")}
}

// bodyWatches answer a user who replaces the velocity, or writes the distance.
func (p *physics) bodyWatches() (watches []client.Watch) {
	if p.body.isPresent {
		forget := equations(client.Stage{client.Set(perLastDtScalar, "0")})
		watches = append(watches, client.Watch{Fields: velocity(), ReplacedOnly: true, Operations: forget})
	}
	if p.body.hasSurface && !p.bodyMoves() {
		endSteering := equations(client.Stage{client.Set(isSteeredScalar, "0")})
		watches = append(watches,
			client.Watch{Fields: p.bodyFields(), Operations: equations(p.shapeBody())},
			client.Watch{Fields: group{distanceField}, Operations: endSteering})
	}
	return watches
}
