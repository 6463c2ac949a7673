package flow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow/internal/surface"
	"github.com/rankd/rankd/internal/grid/decomp"
)

// A file's body that travels has its distances in a table, on a lattice that moves with it.
// Each stage looks the mesh's vertices up there.

func displacementScalars() group { return coordinateNames().named("body_displacement") }
func turnScalars() group         { return coordinateNames().named("body_turn") }

// mapScalars names those of the Lookup.
func mapScalars() (names group) {
	for _, row := range []string{"body_middle", "body_row_x", "body_row_y", "body_row_z"} {
		names = append(names, coordinateNames().named(row)...)
	}
	return names
}

// motion returns the expression of each of the displacementScalars and turnScalars, or nil.
func (s *SurfaceSettings) motion() Terms {
	if !s.travels() {
		return nil
	}
	motion := Terms{}
	for axis := range 3 {
		motion[displacementScalars()[axis]], motion[turnScalars()[axis]] = cmp.Or(s.Displacement[axis], "0"), cmp.Or(s.Turn[axis], "0")
	}
	return motion
}

func (s solid) travels() bool { return s.motion != nil }

// bodyLattice is shared by all blueprints of a simulation.
type bodyLattice struct {
	surface.Frame
	table *client.Table
}

func (l *bodyLattice) free(ctx context.Context) error {
	if l.table == nil {
		return nil
	}
	return l.table.Free(ctx)
}

// sendLattice measures the surface of a body that travels. A plan has none, and takes a table of one node.
func (s *Simulation) sendLattice(ctx context.Context, shape *surface.Surface) (err error) {
	if !s.body.travels() {
		return nil
	}
	settings, lattice := &s.settings.Surface, &surface.Lattice{Nodes: [3]int{1, 1, 1}}
	if shape != nil {
		if err := settings.checkStaysAlong(shape.Spans(s.mesh)); err != nil {
			return err
		}
		if lattice, err = shape.Lattice(ctx, s.mesh, client.MostTableNodes); err != nil {
			return cmp.Or(ctx.Err(), settings.fileError(err))
		}
	}
	if lattice.Coarsening > 1 {
		s.notes = append(s.notes, fmt.Sprintf("the travelling body is too large for a table as fine as the mesh: its distances lie %.2g of the finest spacing apart", lattice.Coarsening))
	}
	s.lattice.Frame = lattice.Frame
	s.lattice.table, err = s.grid.NewTable(ctx, lattice.Nodes, lattice.Distances, lattice.Reach)
	return err
}

// checkStaysAlong refuses a motion that would bare the ends of a body which the box has cut off.
func (s *SurfaceSettings) checkStaysAlong(spans [3]bool) error {
	moves := func(text string) bool { return text != "" && !isZero(text) }
	for axis, isSpanned := range spans {
		if isSpanned && slices.ContainsFunc([]string{s.Displacement[axis], s.Turn[(axis+1)%3], s.Turn[(axis+2)%3]}, moves) {
			return s.fileError(fmt.Errorf("spans the box along %[1]s, so it cannot move along %[1]s, and can turn only about it", decomp.AxisName(axis)))
		}
	}
	return nil
}

// lookUpBody fills a field with the distances from a body that travels, at a time.
func (b *blueprint) lookUpBody(target, time string) []client.Operation {
	if !b.body.travels() {
		return nil
	}
	at := Terms{timeScalar: time}
	motion := substituted(b.body.motion, at)
	stages := append(inTurn(substituted(b.definitions, at), wordsOf(motion)), assign(client.Set, motion), assign(client.Set, b.bodyMap()))
	return append(equations(stages...), client.Lookup(target, b.lattice.table, [12]string(mapScalars())))
}

// bodyMap returns the expressions of the mapScalars.
func (b *blueprint) bodyMap() Terms {
	var angles []string
	for axis, name := range coordinateNames() {
		radians := turnScalars()[axis] + "*(pi/180)"
		angles = append(angles, "{c"+name+"}", "cos("+radians+")", "{s"+name+"}", "sin("+radians+")")
	}
	// Each row is where the turn takes one of the lattice's axes.
	turned := [3][3]string{
		{"{cy}*{cz}", "{cy}*{sz}", "-{sy}"},
		{"{sx}*{sy}*{cz} - {cx}*{sz}", "{sx}*{sy}*{sz} + {cx}*{cz}", "{sx}*{cy}"},
		{"{cx}*{sy}*{cz} + {sx}*{sz}", "{cx}*{sy}*{sz} - {sx}*{cz}", "{cx}*{cy}"},
	}
	terms, pivot := Terms{}, b.settings.Surface.Position
	for axis, name := range mapScalars()[:3] {
		middle := []string{fmt.Sprint(pivot[axis]), displacementScalars()[axis]}
		for row := range turned {
			share := "(" + spell(turned[row][axis], angles...) + ")"
			middle = append(middle, fmt.Sprintf("(%v)*%s", b.lattice.Middle[row]-pivot[row], share))
			terms[mapScalars()[3+3*row+axis]] = fmt.Sprintf("%v*%s", b.lattice.Density[row], share)
		}
		terms[name] = sumOf(middle)
	}
	return terms
}
