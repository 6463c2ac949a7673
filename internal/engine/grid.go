package engine

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
	"github.com/rankd/rankd/internal/once"
	"github.com/rankd/rankd/internal/spectral/poisson"
	"github.com/rankd/rankd/internal/wire"
	"github.com/rankd/rankd/mpibridge"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// Limits of a grid. Indices are exact in float32, and no byte count overflows.
const (
	maxAxisPoints = 1 << 24
	maxGridPoints = 1 << 40
	// Within these, the fourth power of any spacing is a normal float64.
	minExtent, maxExtent = 1e-60, 1e60
)

type grid struct {
	mesh.Grid
	engine    *Engine // that works on it
	transport mpibridge.Transport
	parent    *grid // the grid that it was derived from, if any
	// holdsModes says that it is of a half spectrum, whose indices are no places.
	holdsModes bool
	findings   *findings
	solves     poisson.Memo
	stackings  once.Map[[3]bool, stacking]
}

func (*grid) kind() string  { return "grid" }
func (g *grid) home() *grid { return g.parent }
func (*grid) release()      {}

// checkSameMesh refuses to pair the points of two grids by index unless they lie at the same places.
func checkSameMesh(name string, g *grid, otherName string, other *grid) error {
	for axis := range 3 {
		if a, b := g.Axis(axis), other.Axis(axis); !a.Matches(b) && !g.holdsModes && !other.holdsModes {
			return fmt.Errorf("%q and %q are on different meshes: along %s one has %v, and the other %v; "+
				"regrid the field, or fill it from an expression", name, otherName, decomp.AxisName(axis), a, b)
		}
	}
	return nil
}

// mover moves data over a grid's transport.
func (e *Engine) mover(g *grid) exchange.Mover {
	return exchange.Mover{Device: g.engine.dev, Comm: g.transport, Traffic: &e.traffic}
}

func (e *Engine) policyOn(g *grid) poisson.Policy {
	policy := e.policy
	policy.Memo, policy.Findings = &g.solves, &g.findings.poisson
	return policy
}

func (e *Engine) createGrid(c *call, request *pb.CreateGridRequest) (commit, error) {
	shape, extent := wire.Ints(request.GetShape()), wire.Lengths(request.GetExtent())
	points := 1.0
	for axis, n := range shape {
		if n < 1 || n > maxAxisPoints {
			return nil, invalid("shape %v: %s must have between 1 and %d vertices", shape, decomp.AxisName(axis), maxAxisPoints)
		}
		if inRange := extent[axis] >= minExtent && extent[axis] <= maxExtent; !inRange {
			return nil, invalid("extent %v: the length of %s must lie between %g and %g", extent, decomp.AxisName(axis), minExtent, maxExtent)
		}
		points *= float64(n)
	}
	if points > maxGridPoints {
		return nil, invalid("shape %v has %.3g vertices, and a float64 field of it %.3g bytes; the limit is %d vertices", shape, points, 8*points, maxGridPoints)
	}
	g := &grid{engine: e, findings: e.common.findingsOf(c)}
	g.Extent, g.Forms = extent, wire.Forms(request.GetBoundaries(), request.GetStretching())
	for axis, form := range g.Forms {
		if err := (mesh.Axis{Form: form, Vertices: shape[axis], Length: extent[axis]}).Check(); err != nil {
			return nil, invalid("axis %s: %v", decomp.AxisName(axis), err)
		}
	}
	var err error
	if g.Schemes, err = schemesOf(request.GetSchemes()); err != nil {
		return nil, err
	}
	if g.transport, err = e.transportNamed(request.GetTransport()); err != nil {
		return nil, err
	}
	if request.GetMembers() != 0 {
		if g.engine, err = e.viewFor(request, points); err != nil {
			return nil, err
		}
		g.transport.Exchanger = alone{}
	}
	job := decomp.Job{Shape: shape, Ranks: g.engine.comm.Size(), Nodes: g.engine.comm.Nodes(), PeriodicZ: g.Forms[2].IsPeriodic()}
	byDefault := func() decomp.Layout { return job.Nodes.Cartesian(shape, job.DefaultGrid()) }
	if g.Layout, err = e.layoutOf(request.GetDecomposition(), shape, job.Ranks, byDefault); err != nil {
		return nil, err
	}
	return e.register(c, g, request, func(id string) proto.Message { return &pb.CreateGridResponse{Grid: e.describeGrid(id, g)} })
}

func (e *Engine) deriveGrid(c *call, request *pb.DeriveGridRequest) (commit, error) {
	parent, err := lookup[*grid](e, request.GetGrid())
	if err == nil {
		err = parent.refuseMembers("a derived grid")
	}
	if err != nil {
		return nil, err
	}
	g := &grid{engine: e, Grid: parent.Grid, transport: parent.transport, parent: parent, holdsModes: parent.holdsModes}
	g.findings = e.common.findingsOf(c)
	if g.Layout = parent.Pencils()[2]; request.GetHalfSpectrum() {
		g.Layout, g.Forms, g.holdsModes = parent.HalfSpectrum(), [3]mesh.Form{}, true
	}
	byDefault := func() decomp.Layout { return g.Layout }
	if g.Layout, err = e.layoutOf(request.GetDecomposition(), g.Shape, len(g.Boxes), byDefault); err != nil {
		return nil, err
	}
	return e.register(c, g, request, func(id string) proto.Message { return &pb.DeriveGridResponse{Grid: e.describeGrid(id, g)} })
}

func (e *Engine) getGrid(request *pb.GetGridRequest) (commit, error) {
	g, err := lookup[*grid](e, request.GetGrid())
	if err != nil {
		return nil, err
	}
	return reply(&pb.GetGridResponse{Grid: e.describeGrid(request.GetGrid(), g)}), nil
}

// describeGrid returns nil except on rank 0, whose reply is the one that is used.
func (e *Engine) describeGrid(id string, g *grid) *pb.Grid {
	if e.rank != 0 {
		return nil
	}
	m := &pb.Grid{
		Id: id, Shape: wire.Index(g.Shape), Extent: wire.Extent(g.Extent),
		Blocks: wire.Boxes(g.Boxes), Transport: g.transport.Name,
	}
	g.describeMembers(m)
	if m.Boundaries, m.Stretching = wire.FormMessages(g.Forms); m.Stretching != nil {
		m.StretchedY = g.Axis(mesh.StretchedAxis).Coordinates()
		m.StretchedYCells = g.Axis(mesh.StretchedAxis).CellCoordinates()
	}
	for modes := g; modes.holdsModes; modes = modes.parent {
		m.HalfSpectrumOf = e.objects.byObject[modes.parent].id
	}
	if g.Procs != [3]int{} {
		m.ProcessGrid = wire.Index(g.Procs)
	}
	for axis, pencils := range g.Pencils() {
		m.Pencils = append(m.Pencils, &pb.Pencils{
			Axis: axisMessage(axis), ProcessGrid: wire.Index(pencils.Procs), Blocks: wire.Boxes(pencils.Boxes),
		})
	}
	return m
}

// layoutOf splits a shape as a request asks. The default is found only if it asks for nothing.
func (e *Engine) layoutOf(m *pb.Decomposition, shape [3]int, ranks int, byDefault func() decomp.Layout) (layout decomp.Layout, err error) {
	switch kind := m.GetKind().(type) {
	case *pb.Decomposition_ProcessGrid:
		procs := wire.Ints(kind.ProcessGrid)
		if slices.Min(procs[:]) < 1 || slices.Max(procs[:]) > ranks || decomp.Whole(procs).Count() != ranks {
			return layout, invalid("process grid %v: it needs three positive numbers whose product is the %d ranks", procs, ranks)
		}
		return e.comm.Nodes().Cartesian(shape, procs), nil
	case *pb.Decomposition_Blocks:
		if boxes := len(kind.Blocks.GetBoxes()); boxes != ranks {
			return layout, invalid("there are %d boxes for %d ranks; give each rank one, even if it is empty", boxes, ranks)
		}
		if layout, err = decomp.FromBoxes(shape, wire.AllBounds(kind.Blocks.GetBoxes())); err != nil {
			return layout, invalid("%v", err)
		}
		return layout, nil
	case *pb.Decomposition_Autotune:
		return layout, invalid("a derived grid cannot be autotuned; give a process grid or blocks")
	}
	return byDefault(), nil
}

func (e *Engine) transportNames() (names []string) {
	for _, transport := range e.transports {
		names = append(names, transport.Name)
	}
	return names
}

func (e *Engine) transportNamed(name string) (mpibridge.Transport, error) {
	for _, transport := range e.transports {
		if name == "" || name == transport.Name {
			return transport, nil
		}
	}
	return mpibridge.Transport{}, invalid("this cluster has no transport %.64q; it has %q", name, e.transportNames())
}
