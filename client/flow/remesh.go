package flow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rankd/rankd/client"
)

// meshKeys are those in which a run may differ from its checkpoint's mesh.
func meshKeys() []string { return []string{"dims_global", "stretching", "beta"} }

func (c *Case) hasMeshOf(other *Case) bool {
	return c.Shape == other.Shape && c.GridSpec(1).Stretching == other.GridSpec(1).Stretching
}

// checkRemeshing keeps two meshes out of one series. So an edited case cannot rotate an earlier run's checkpoints away.
func (from *saved) checkRemeshing(ctx context.Context, cluster *client.Cluster, c *Case, folder string, changes []string) error {
	if c.hasMeshOf(from.settings) {
		return nil
	}
	ofMesh := slices.DeleteFunc(slices.Clone(changes), func(change string) bool { return !slices.Contains(meshKeys(), strings.Fields(change)[0]) })
	refuse := func(advice string) error {
		return status.Errorf(codes.FailedPrecondition, "cannot go on from %s: the mesh must stay the same: %s; %s", from.Path, strings.Join(ofMesh, "; "), advice)
	}
	if from.members != nil {
		return refuse("an ensemble cannot move to another mesh")
	}
	own, err := cluster.Series(ctx, c.Checkpoints.Series(folder))
	if slices.ContainsFunc(own, func(m client.SeriesMember) bool { return m.Path == from.Path }) {
		return refuse("to start a new run from it, give that run another folder; for rankd run, copy it there as coarse.zarr and name that in restart_file")
	}
	return err
}

// regriddedFields names those of a run's own that mean the same on another mesh. One that has
// an initial value and is never changed by the step is made anew, as are the body and the faces.
func (b *blueprint) regriddedFields() []string {
	changed := map[string]bool{}
	for _, action := range slices.Concat(b.beforeStep, b.beforeStage) {
		for name := range action.Set {
			changed[name] = true
		}
		if action.Poisson != nil {
			changed[action.Poisson.Solution] = true
		}
		if action.ShiftBlend != nil {
			changed[action.ShiftBlend.Field] = true
		}
	}
	names := slices.DeleteFunc(slices.Concat(velocity(), b.fieldNames), func(name string) bool {
		return b.fields[name].Initial != "" && !changed[name] && !slices.Contains(b.evolving(), name)
	})
	if b.hasUploadedMask() {
		names = append(names, maskField)
	}
	return names
}

// hasUploadedMask reports whether the case leaves its body to the user.
func (b *blueprint) hasUploadedMask() bool {
	return b.body.isPresent && !b.body.hasSurface && isZero(b.settings.body())
}

// loadRemeshed starts from a checkpoint on another mesh. It keeps the clock, the parameters and
// the tracers, and starts the integrator and the statistics afresh.
func (s *Simulation) loadRemeshed(ctx context.Context, from *saved, before *blueprint) error {
	if err := s.regridFrom(ctx, from, before); err != nil {
		return err
	}
	if err := s.loadTracers(ctx, from, false); err != nil {
		return err
	}
	parameters := *from
	parameters.Scalars = maps.Clone(from.Scalars)
	maps.DeleteFunc(parameters.Scalars, func(name string, _ float64) bool { _, is := before.parameters[name]; return !is })
	if from.Reported {
		s.reported = from.Step
	}
	if _, err := s.runStepper(ctx, client.Run{Set: inheritance{}.adopt(s, s.firstScalars(), &parameters, before)}); err != nil {
		return err
	}
	var operations []client.Operation
	if s.hasUploadedMask() {
		operations = equations(client.Stage{client.Set(maskField, maskField+" >= 0.5")})
	}
	if s.bodyMoves() {
		time := fmt.Sprint(from.Time)
		operations = append(s.lookUpBody(gripField, time), equations(s.placeBody(time)...)...)
	}
	// The step program's watches answer this, and so measure the new velocity.
	operations = slices.Concat(operations, s.balanceFluxes(velocity()), project(velocity(), ""))
	if _, err := s.grid.Execute(ctx, s.program(s.fields, s.scalars, operations, potentialField())); err != nil {
		return err
	}
	s.notes = append(s.notes, "the fields are interpolated to the new mesh and the velocity is projected; any statistics start afresh")
	_, err := s.catchUp(ctx)
	return err
}

// regridFrom holds one field of the old mesh at a time.
func (s *Simulation) regridFrom(ctx context.Context, from *saved, before *blueprint) (err error) {
	spec := before.settings.GridSpec(0)
	spec.Decomposition, spec.Transport = client.Decomposition{}, s.grid.Transport()
	grid, err := s.cluster.NewGrid(ctx, spec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, grid.Free(context.WithoutCancel(ctx))) }()
	for _, name := range s.regriddedFields() {
		dataType, isStored := from.Fields[name]
		if !isStored && !s.wasState(name, before) {
			continue
		}
		old, err := grid.NewField(ctx, dataType, s.fields[name].Axes()...)
		if err == nil {
			_, err = s.cluster.ReadCheckpoint(ctx, from.Path, client.Fields{name: old})
		}
		if err == nil {
			err = old.RegridInto(ctx, s.fields[name])
		}
		if err == nil {
			err = old.Free(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
