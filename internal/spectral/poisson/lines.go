package poisson

import (
	"cmp"
	"sync"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/mesh"
	"github.com/rankd/rankd/internal/spectral"
)

// slabAxis is z.
const slabAxis = 2

// Memo keeps what the line solves of one grid and rank take long to find, so that a call which
// plans and solves once does not find it each time. The zero value is empty.
type Memo struct {
	// filters is indexed by the precision, and the number of arrays less one.
	filters    [2][2][]device.LineFilter
	eigenmodes func() (*eigenmodes, error)
}

// onSlabs is a grid whose solve can be a line solve along a split, periodic z.
type onSlabs struct {
	grid     *mesh.Grid
	slabs    spectral.Slabs
	quotient quotient
	Policy
}

// slabsOf returns nil for any other grid, or if the policy forbids it. Its ranks are the places of the process grid.
func slabsOf(grid *mesh.Grid, policy Policy) *onSlabs {
	if policy.Method == Transposes {
		return nil
	}
	grid = new(*grid)
	grid.Layout = grid.ByPlace()
	policy.Findings = cmp.Or(policy.Findings, &Findings{})
	slabs, areSlabs := policy.Findings.slabsOf(grid.Layout)
	q, takesTurns := quotientOf(grid.Schemes)
	y := grid.Axis(mesh.StretchedAxis)
	if !areSlabs || !takesTurns || !grid.Axis(slabAxis).IsPeriodic() || y.IsStretched() && !hasFewEigenmodes(y) {
		return nil
	}
	policy.Memo = cmp.Or(policy.Memo, &Memo{})
	return &onSlabs{grid: grid, slabs: slabs, quotient: q, Policy: policy}
}

// layOut lists the steps of a Poisson solve, with one array, or of the middle of a projection, with two.
// It returns nil if the transposes are to be taken instead.
func (s *onSlabs) layOut(m exchange.Mover, t device.Type, arrays int, hasYModes bool) *spectral.SlabPlan {
	plan := sync.OnceValue(func() *spectral.SlabPlan { return spectral.LayOutSolve(m, s.slabs, s.systems(t, arrays, hasYModes)) })
	isCheaper := func() bool { return s.isCheaper(m, t, arrays, plan()) }
	if s.Method != Lines && !s.Findings.linesAreCheaper.Get(solveKind{t, arrays, hasYModes}, isCheaper) {
		return nil
	}
	return plan()
}

func (s *onSlabs) systems(t device.Type, arrays int, hasYModes bool) spectral.LineSystems {
	z := s.grid.Axis(slabAxis)
	inverse := &lineInverse{quotient: s.quotient, n: z.Cells(), spacing: z.Spacing(), projects: arrays == 2}
	systems := spectral.LineSystems{
		Type: t, Arrays: arrays, OnChip: !s.MixedDevices, Far: s.far(), Filter: inverse.filter, Divide: s.divide,
		Singular: [][2]int{{0, 0}}, Found: &s.Memo.filters[t][arrays-1],
	}
	for axis := range systems.Bases {
		a := s.grid.Axis(axis)
		systems.Bases[axis] = spectral.Basis{Cells: a.Cells(), Bounded: !a.IsPeriodic()}
		if hasShortestWave := a.IsPeriodic() && a.Cells()%2 == 0; hasShortestWave && arrays == 1 {
			modes := [2]int{spectral.AnyMode, spectral.AnyMode}
			modes[axis] = a.Cells() / 2
			systems.Singular = append(systems.Singular, modes)
		}
	}
	systems.Bases[1].IsGiven = hasYModes
	s.weigh(&systems)
	return systems
}

// weigh gives the systems their weights, and a stretched y its modes. Those are found when first needed.
func (s *onSlabs) weigh(systems *spectral.LineSystems) {
	kx, tx := symbols(s.grid, 0)
	if !s.grid.Axis(1).IsStretched() {
		ky, ty := symbols(s.grid, 1)
		systems.Weights = func(mode [2]int) device.Weights {
			return lineWeights(kx[mode[0]], tx[mode[0]], ky[mode[1]], ty[mode[1]])
		}
		return
	}
	if s.Memo.eigenmodes == nil {
		s.Memo.eigenmodes = sync.OnceValues(func() (*eigenmodes, error) { return findEigenmodes(s.grid) })
	}
	find := s.Memo.eigenmodes
	systems.Bases[1].Matrices = func() (forward, back []float64, err error) {
		e, err := find()
		if err != nil {
			return nil, nil, err
		}
		return e.forward, e.back, nil
	}
	systems.Weights = func(mode [2]int) device.Weights {
		switch remover := s.grid.Axis(1).Cells(); {
		case mode == [2]int{0, remover}: // nothing that varies along z is left of it
			return device.Weights{Diagonal: -1, Band: -endless * s.grid.Extent[slabAxis] * s.grid.Extent[slabAxis]}
		case mode[1] == remover:
			return device.Weights{}
		}
		w := lineWeights(kx[mode[0]], tx[mode[0]], 0, 1)
		if mode[1] > 0 && w.Band != 0 {
			e, _ := find() // the matrices have been found
			w.Diagonal += w.Band * e.values[mode[1]]
		}
		return w
	}
}

// divide is the solve in Fourier space. The shifts by half a cell cancel, there and back.
func (s *onSlabs) divide(f *spectral.Formula, diagonal, band expr.ID, modes [][2]expr.ID) [][2]expr.ID {
	derivative, interpolation := symbols(s.grid, slabAxis)
	t := f.Profile(slabAxis, func(mode int) float64 { return interpolation[mode] })
	k := f.Profile(slabAxis, func(mode int) float64 {
		if 2*mode > len(derivative) {
			return -derivative[mode]
		}
		return derivative[mode]
	})
	minusW := f.Call(expr.Add, f.Mul(diagonal, f.Mul(t, t)), f.Mul(band, f.Mul(k, k)))
	solve := func(source expr.ID) expr.ID {
		return f.Call(expr.Where, minusW, f.Call(expr.Div, source, minusW), f.Const(0))
	}
	if len(modes) == 1 {
		return [][2]expr.ID{{solve(modes[0][0]), solve(modes[0][1])}}
	}
	a, b := modes[0], modes[1]
	re := solve(f.Call(expr.Sub, f.Mul(t, a[0]), f.Mul(k, b[1])))
	im := solve(f.Call(expr.Add, f.Mul(t, a[1]), f.Mul(k, b[0])))
	return [][2]expr.ID{{f.Mul(t, re), f.Mul(t, im)}, {f.Mul(k, im), f.Call(expr.Neg, f.Mul(k, re))}}
}
