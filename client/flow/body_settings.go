package flow

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rankd/rankd/client/flow/internal/casefile"
)

// SurfaceSettings describe a body with a true surface, by one of Distance and File.
type SurfaceSettings struct {
	Distance string // body_distance: an expression, negative inside
	Velocity Vector // body_velocity; all empty for a body at rest
	// File is body_file: an STL file. ReadCase takes a relative path from the case file's folder.
	File string
	// The file's points are scaled, turned about x, y and z in that order, and then moved.
	Scale    float64    // body_scale; 0 means 1
	Rotation [3]float64 // body_rotation, in degrees
	Position [3]float64 // body_position
	// These move the file's body from there, as expressions of t and parameters.
	Displacement Vector // body_displacement
	Turn         Vector // body_turn: degrees about x, y and z through Position, in that order
}

func (s *SurfaceSettings) isGiven() bool { return s.Distance != "" || s.File != "" }

func (s *SurfaceSettings) travels() bool {
	return s.File != "" && (s.Displacement != Vector{} || s.Turn != Vector{})
}

func (s *SurfaceSettings) keys() []casefile.Key {
	return []casefile.Key{
		{Name: "body_distance", Wire: "body_distance", Field: &s.Distance},
		{Name: "body_velocity", Wire: "body_velocity", Field: &s.Velocity},
		{Name: "body_file", Wire: "body_file", Field: &s.File},
		casefile.OptionalSize("body_scale", "body_scale", &s.Scale),
		{Name: "body_rotation", Wire: "body_rotation", Whole: true, Field: &s.Rotation},
		{Name: "body_position", Wire: "body_position", Whole: true, Field: &s.Position},
		{Name: "body_displacement", Wire: "body_displacement", Field: &s.Displacement},
		{Name: "body_turn", Wire: "body_turn", Field: &s.Turn},
	}
}

// checkBody refuses keys that contradict each other, or would have no effect.
func (cs *caseSettings) checkBody(c *Case) {
	s := &c.Surface
	shapes := group{"body", "body_distance", "body_file"}.given([]string{c.Body, s.Distance, s.File})
	for i, key := range sortedNames(shapes) {
		switch {
		case !c.ImmersedBoundary:
			cs.ReportAt(customGroup, key, "has no effect without ibm_on = T")
		case i > 0:
			cs.ReportAt(customGroup, key, "describes the body, as %s does; keep one", sortedNames(shapes)[0])
		}
	}
	if s.Velocity != (Vector{}) && !s.isGiven() {
		cs.ReportAt(customGroup, "body_velocity", "needs body_distance or body_file; a mask is always at rest")
	}
	placing := map[string]bool{
		"body_scale": s.Scale != 0, "body_rotation": s.Rotation != [3]float64{}, "body_position": s.Position != [3]float64{},
		"body_displacement": s.Displacement != Vector{}, "body_turn": s.Turn != Vector{},
	}
	for _, key := range sortedNames(placing) {
		if placing[key] && s.File == "" {
			cs.ReportAt(customGroup, key, "has no effect without body_file")
		}
	}
	if s.isGiven() && c.Flow == cylinderFlow && (c.Cylinder.Radius != 0 || c.Cylinder.Centre != [2]float64{}) {
		cs.Reportf(cs.LineOf("ibm_centre", "ibm_radius"), "ibm_centre and ibm_radius describe a mask, and have no effect beside body_distance or body_file")
	}
}

// checkBodyFormulas refuses a body that would depend on itself, or move without its fluid.
func (b *blueprint) checkBodyFormulas() error {
	words := b.distanceWords()
	varying := slices.Concat(pointwiseNames(), velocity(), b.fieldNames, b.bodyFields(), b.settings.vocabulary(b.physics).operators)
	switch {
	case b.body.travels() && anyIn(varying, words):
		return errors.New("body_displacement and body_turn move the body as a whole, so they cannot read a position or a field")
	case anyIn(slices.Concat(velocity(), b.bodyFields()), words):
		return errors.New("body_distance cannot read the velocity, ibm or itself")
	case anyIn(b.evolving(), b.wordsBehind(b.body.velocity.Terms())):
		return errors.New("body_velocity cannot read the fluid's velocity, or any other field that evolves")
	case anyIn(clockScalars(), words) && b.body.velocity == Vector{}:
		return errors.New("the body's place changes with time, so body_velocity must give the velocity of the body's points")
	}
	withinStep := *b.physics
	withinStep.beforeStep = nil
	read := b.wordsBehind(append(withinStep.stepExpressions(), b.initialValues())...)
	if i := slices.IndexFunc(b.readableForces(), func(name string) bool { return read[name] }); i >= 0 {
		return fmt.Errorf("%s is known only between steps; read it in a monitor, or copy it to a parameter in a recipe's before_step", b.readableForces()[i])
	}
	return nil
}
