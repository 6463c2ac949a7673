package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow/internal/surface"
)

// MaxBodyFileBytes is the size of the largest body_file.
const MaxBodyFileBytes = surface.MaxBytes

// WithBodyFiles chooses how New gets the content of a case's body_file, in place of ReadBodyFile on this
// machine's disk. With nil it reads none, which serves to count a step; a body that stays in place may then be written into body_distance.
func WithBodyFiles(read func(name string) ([]byte, error)) Option {
	return func(p *placement) { p.readBody = read }
}

// ReadBodyFile returns the content of a file, within a folder or with nil anywhere.
func ReadBodyFile(within *os.Root, name string) ([]byte, error) {
	stat, open := os.Stat, os.Open
	if within != nil {
		stat, open = within.Stat, within.Open
	}
	info, err := stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > MaxBodyFileBytes:
		return nil, fmt.Errorf("it is over the limit of %d MiB", MaxBodyFileBytes>>20)
	}
	f, err := open(name)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(f, info.Size()))
	return content, errors.Join(err, f.Close())
}

func readLocalBodyFile(name string) ([]byte, error) { return ReadBodyFile(nil, name) }

func (s *SurfaceSettings) fileError(err error) error {
	return &InputError{Message: fmt.Sprintf("body_file %.200q %v", s.File, err)}
}

// readSurface returns that of the case's file in its place, or nil if none is needed.
func (s *SurfaceSettings) readSurface(place *placement) (*surface.Surface, error) {
	if s.File == "" || place.restores && !place.remeshes && !s.travels() || place.readBody == nil {
		return nil, nil
	}
	content, err := place.readBody(s.File)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil && place.restores {
		err = fmt.Errorf("%w; a body that travels, or goes to another mesh, needs its file again, so give the case with the checkpoint", err)
	}
	if err != nil {
		return nil, s.fileError(fmt.Errorf("cannot be read: %w", err))
	}
	shape, err := surface.Read(content)
	if err != nil {
		return nil, s.fileError(err)
	}
	shape.Place(cmp.Or(s.Scale, 1), s.Rotation, s.Position)
	return shape, nil
}

// uploadDistances sends those near the surface, a few planes at a time.
func (s *Simulation) uploadDistances(ctx context.Context, shape *surface.Surface) error {
	const batchPoints = 1 << 22
	if shape == nil || s.body.travels() {
		return nil
	}
	settings, field, extent := &s.settings.Surface, s.fields[distanceField], shape.Extent()
	ruler, err := shape.On(s.mesh)
	if err != nil {
		return settings.fileError(err)
	}
	if err := field.Fill(ctx, fmt.Sprint(ruler.Reach)); err != nil {
		return err
	}
	near, copies := ruler.Near, max(1, len(s.members))
	planes := max(1, batchPoints/max(1, copies*near.Shape()[0]*near.Shape()[1]))
	hasSolid, hasFluid := false, near != field.Box()
	for k := near.Lo[2]; k < near.Hi[2] && near.Count() > 0; k += planes {
		box := near.WithRange(2, k, min(k+planes, near.Hi[2]))
		distances, err := ruler.Measure(ctx, box)
		if err == nil {
			err = client.Upload(ctx, field, box, slices.Repeat(distances, copies))
		}
		if err != nil {
			return err
		}
		hasSolid, hasFluid = hasSolid || slices.Min(distances) < 0, hasFluid || slices.Max(distances) > 0
	}
	if hasSolid && hasFluid {
		return nil
	}
	covered := map[bool]string{false: "none", true: "all"}[hasSolid]
	return settings.fileError(fmt.Errorf("covers %s of the mesh's vertices: it reaches %s, and the box from the origin to %.4g; body_scale and body_position place it",
		covered, extent, s.settings.Extent))
}
