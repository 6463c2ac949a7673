package poisson

import (
	"fmt"
	"slices"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/model"
	"github.com/rankd/rankd/internal/spectral"
)

// Method is how a solve crosses a split, periodic z.
type Method string

// The methods. A grid that the line solve cannot take keeps the transposes.
const (
	Auto       Method = "auto" // the cheaper one; so is the empty Method
	Lines      Method = "lines"
	Transposes Method = "transposes"
)

// Check refuses an unknown method.
func (m Method) Check() error {
	if !slices.Contains([]Method{"", Auto, Lines, Transposes}, m) {
		return fmt.Errorf("the Poisson method %.64q is none of %s, %s and %s", m, Auto, Lines, Transposes)
	}
	return nil
}

// Policy is the same on all ranks, but for its Memo.
type Policy struct {
	Method Method
	// MixedDevices says that the ranks' devices are not all of one model, and so may not agree on which lines they transform.
	MixedDevices bool
	// Memo, if not nil, belongs to the grid.
	Memo *Memo
	// Findings, if not nil, belongs to the grid too.
	Findings *Findings
}

// Rough counts for the choice, for each point or line of a block.
const (
	packWords = 2 // of a transpose
	// Without the line solve, a projection's two sweeps along z move so many words, and send so
	// many planes to each side. Those of a slab thinner than portReach go on to further ranks.
	sweepWords, portPlanes, portReach = 9, 9, 18
	// The line solve reads and writes so many planes of carries and filters, and more for each far pole.
	carryPlanes, farPlanes = 30, 6
)

// arithmetic is work that is not bound by memory, as the words that take as long.
type arithmetic struct {
	recurrences float64
	product     float64 // for each entry in a row of a matrix
}

// prices turns the work of the largest block into seconds.
type prices struct {
	model.Machine
	arithmetic
	procs [3]int
	// together is, along y and z, how many ranks of the first one's line are on its node.
	together              [3]int
	planes, lines, values float64 // the last is the bytes of one
}

func (s *onSlabs) prices(m exchange.Mover, t device.Type) prices {
	p := prices{Machine: model.Default(), arithmetic: arithmetic{product: 1.0 / 15}, procs: s.slabs.Procs, values: float64(t.Size())}
	if m.Device.Info().Kind == "cpu" {
		p.Machine, p.arithmetic = model.OfCPUs(), arithmetic{recurrences: 20, product: 1.0 / 3}
	}
	p.planes, p.lines = float64(slices.Max(s.slabs.Planes)), float64(s.grid.Shape[0]*s.grid.Shape[1])/float64(p.procs[1])
	for rank := range s.slabs.Boxes {
		if coords := decomp.Coords(p.procs, rank); !m.Comm.Nodes().Apart(0, rank) {
			p.together[1] += 1 - min(coords[2], 1)
			p.together[2] += 1 - min(coords[1], 1)
		}
	}
	return p
}

func (p prices) words(count float64) float64 { return p.Moving(count * p.planes * p.lines * p.values) }

// allToAll deals some bytes out among the ranks along an axis.
func (p prices) allToAll(axis int, bytes float64) float64 {
	share, apart := bytes/float64(p.procs[axis]), p.procs[axis]-p.together[axis]
	return float64(p.together[axis]-1)*p.Message(share, false) + float64(apart)*p.Message(share, true)
}

// toNeighbours sends some bytes to each side along z.
func (p prices) toNeighbours(bytes float64) float64 {
	return p.Message(bytes, p.together[slabAxis] < p.procs[slabAxis]) + p.Message(bytes, p.together[slabAxis] == 1)
}

// isCheaper compares a line solve of so many arrays with the transposes, by the model's times.
func (s *onSlabs) isCheaper(m exchange.Mover, t device.Type, arrays int, plan *spectral.SlabPlan) bool {
	p := s.prices(m, t)
	return s.timeOfLines(p, arrays, plan) < s.timeOfTransposes(p, arrays)
}

func (s *onSlabs) timeOfLines(p prices, arrays int, plan *spectral.SlabPlan) float64 {
	words, trips := float64(plan.Words())+p.recurrences, float64(2*arrays)
	if y := s.grid.Axis(1); y.IsStretched() {
		words += trips * p.product * float64(y.Cells())
	}
	plane, far := p.lines*float64(device.Float64.Size()), float64(s.far())
	seconds := p.words(words) + trips*p.allToAll(1, p.planes*p.lines*p.values) + p.Moving((carryPlanes+farPlanes*far)*plane)
	return seconds + p.toNeighbours((device.Poles-far)*plane) + 2*p.allToAll(slabAxis, 2*far*plane)
}

func (s *onSlabs) timeOfTransposes(p prices, arrays int) float64 {
	seconds := p.words(float64(wordsOfTransforms(s.grid)))
	for axis := 1; axis <= slabAxis; axis++ {
		if p.procs[axis] > 1 {
			seconds += 2 * (p.words(packWords) + p.allToAll(axis, p.planes*p.lines*p.values))
		}
	}
	if arrays == 2 {
		planes := portPlanes * (1 + min(portReach/p.planes, float64(p.procs[slabAxis]-2)))
		seconds += p.words(sweepWords) + 2*p.toNeighbours(planes/2*p.lines*p.values)
	}
	return seconds
}

func (s *onSlabs) far() int { return s.quotient.far(slices.Min(s.slabs.Planes)) }
