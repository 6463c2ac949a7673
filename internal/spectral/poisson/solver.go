// Package poisson inverts the discrete div(grad(.)) of a staggered grid exactly:
// transform, divide by the operator's symbol, transform back. Axes are periodic or
// bounded. Where y is stretched, banded systems take the place of the division.
// Along a split, periodic z, a line solve may take the place of the transposes.
package poisson

import (
	"context"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/mesh"
	"github.com/rankd/rankd/internal/spectral"
)

// Solver is one rank's part in the solve, for fields of any decomposition in the
// default format.
type Solver struct{ plan *spectral.Plan }

// New plans the solve. It is local, and allocates only tables.
func New(ctx context.Context, m exchange.Mover, grid *mesh.Grid, t device.Type, policy Policy) (*Solver, error) {
	if plan := lineSolve(m, grid, t, policy); plan != nil {
		if err := plan.Start(ctx)(); err != nil {
			return nil, err
		}
		return &Solver{plan.Plan}, nil
	}
	return byTransposes(m, grid, t, policy)
}

// lineSolve returns nil if the transposes are to be taken.
func lineSolve(m exchange.Mover, grid *mesh.Grid, t device.Type, policy Policy) *spectral.SlabPlan {
	if s := slabsOf(grid, policy); s != nil {
		return s.layOut(m.ByPlace(grid.Layout), t, 1, false)
	}
	return nil
}

func byTransposes(m exchange.Mover, grid *mesh.Grid, t device.Type, policy Policy) (*Solver, error) {
	m, grid = m.ByPlace(grid.Layout), new(*grid)
	grid.Layout = grid.ByPlace()
	var plan *spectral.Plan
	var err error
	if boundedAxes(grid) == [3]bool{} {
		plan, err = spectral.NewFilter(m, grid.Layout, t, division(grid))
	} else {
		s := systems(grid)
		if policy.Findings != nil {
			s.Found = &policy.Findings.arrangements
		}
		plan, err = spectral.NewSolve(m, grid.Layout, t, s)
	}
	if err != nil {
		return nil, err
	}
	return &Solver{plan}, nil
}

// WorkBytes returns the memory that a solve takes beside its fields, alone or in a projection.
func WorkBytes(m exchange.Mover, grid *mesh.Grid, t device.Type, policy Policy) (int, error) {
	if f := fuseOnSlabs(m, grid, t, policy); f != nil {
		return f.Slabs.Measure()
	}
	solver, err := byTransposes(m, grid, t, policy)
	if err != nil {
		return 0, err
	}
	defer solver.Close()
	return solver.ScratchBytes(), nil
}

// LeastScratchFields is about the work space on one rank, in fields: the spectrum
// and, with walls, the reordered cells. A line solve may need neither.
func LeastScratchFields(grid *mesh.Grid, policy Policy) int {
	if slabsOf(grid, policy) != nil {
		return 0
	}
	if boundedAxes(grid) == [3]bool{} {
		return 1
	}
	return 2
}

// ScratchBytes is the work space that Solve needs.
func (s *Solver) ScratchBytes() int { return s.plan.ScratchBytes() }

// Solve is collective. solution may be source. scratch starts its buffer.
// On a bounded axis the source's last plane is ignored, and the solution's is 0.
func (s *Solver) Solve(solution, source, scratch device.Span) error {
	return s.plan.Run(solution, source, scratch)
}

// Close releases the plans and tables.
func (s *Solver) Close() { s.plan.Close() }

// division turns the source's spectrum into the solution's:
//
//	f = -f / W,   W = (kx Ty Tz)² + (Tx ky Tz)² + (Tx Ty kz)²
//
// k and T are the symbols of the staggered derivative and interpolation. Their
// zeros are exact, so W is 0 at just the singular modes, which become 0.
func division(grid *mesh.Grid) spectral.Filter {
	return func(f *spectral.Formula, scale expr.ID) expr.ID {
		var k2, t2 [3]expr.ID
		for axis := range 3 {
			derivative, interpolation := symbols(grid, axis)
			k2[axis] = f.Profile(axis, func(mode int) float64 { return -derivative[mode] * derivative[mode] })
			t2[axis] = f.Profile(axis, func(mode int) float64 { return interpolation[mode] * interpolation[mode] })
		}
		add := func(a, b expr.ID) expr.ID { return f.Call(expr.Add, a, b) }
		minusW := add(f.Mul(k2[0], f.Mul(t2[1], t2[2])), f.Mul(t2[0], add(f.Mul(k2[1], t2[2]), f.Mul(t2[1], k2[2]))))
		return f.Call(expr.Where, minusW, f.Call(expr.Div, scale, minusW), f.Const(0))
	}
}
