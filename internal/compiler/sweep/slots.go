package sweep

import (
	"maps"
	"math"
	"slices"

	"github.com/rankd/rankd/internal/compact"
	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
)

// float32RoundOff is the part of a carry's largest term below which others change no float32 result.
const float32RoundOff = 0x1p-28

// edges says what crosses the cuts of a pass's lines. It is the same on all ranks.
type edges struct {
	pass        *device.Pass
	longestLine int
	halos       map[expr.ID][2]int // the rows of each operand, on each side
}

// port holds, for each slot, the terms that make its value.
type port [][]compact.Term

// rows is the range [lo, hi) of a line.
type rows struct{ lo, hi int }

func (r rows) has(row int) bool { return r.lo <= row && row < r.hi }

func (e *edges) rowsOf(box decomp.Box) rows { return rows{box.Lo[e.pass.Axis], box.Hi[e.pass.Axis]} }

// newEdges starts pass.Ports with a carry for each line solve, and one halo for each operand.
func newEdges(pass *device.Pass, blocks []decomp.Box, longestLine int) *edges {
	e := &edges{pass: pass, longestLine: longestLine, halos: map[expr.ID][2]int{}}
	ports, needs := &device.Ports{}, e.halosOfOperators(blocks)
	for id, node := range pass.Nodes {
		if node.Op == expr.Apply {
			ports.Slots = append(ports.Slots, device.Slot{Node: expr.ID(id)})
			e.halos[node.Args[0]] = widest(e.halos[node.Args[0]], needs[node.Ref])
		}
	}
	for _, operand := range slices.Sorted(maps.Keys(e.halos)) {
		node, halo := pass.Nodes[operand], e.halos[operand]
		a, b := node.Args[0], node.Args[1]
		travel := !slices.Contains(ports.Products, a) && !slices.Contains(ports.Products, b)
		if node.Op == expr.Mul && travel && e.halos[a] == e.halos[b] && widest(halo, e.halos[a]) == e.halos[a] {
			ports.Products, e.halos[operand] = append(ports.Products, operand), e.halos[a]
			continue
		}
		for distance := range max(halo[0], halo[1]) {
			ports.Slots = append(ports.Slots, device.Slot{Node: operand, Distance: distance + 1})
		}
	}
	pass.Ports = ports
	return e
}

func widest(a, b [2]int) [2]int { return [2]int{max(a[0], b[0]), max(a[1], b[1])} }

// halosOfOperators returns the most rows that each needs at any cut.
func (e *edges) halosOfOperators(blocks []decomp.Box) [][2]int {
	if e.pass.Operators[0].IsPeriodic() { // all cuts are alike
		blocks = []decomp.Box{decomp.Whole([3]int{1, 1, 1})}
	}
	halos, seen := make([][2]int, len(e.pass.Operators)), map[rows]bool{}
	for _, block := range blocks {
		held := e.rowsOf(block)
		if block.Empty() || seen[held] {
			continue
		}
		seen[held] = true
		for _, tile := range e.tilesOf(held) {
			for i, table := range e.pass.Operators {
				halos[i] = widest(halos[i], [2]int{table.Halo(compact.Low, tile[0]), table.Halo(compact.High, tile[1])})
			}
		}
	}
	return halos
}

// tilesOf returns the two cuts of each tile of a block.
func (e *edges) tilesOf(held rows) [][2]int {
	first, length := held.lo, held.hi-held.lo
	tiles := make([][2]int, (length+e.longestLine-1)/e.longestLine)
	for i := range tiles {
		lo, hi := decomp.Split(length, len(tiles), i)
		tiles[i] = [2]int{first + lo, first + hi}
	}
	return tiles
}

// portsOf returns the low and the high port of each tile of a block.
func (e *edges) portsOf(held rows) (ports []port) {
	for _, tile := range e.tilesOf(held) {
		ports = append(ports, e.portAt(compact.Low, tile[0]), e.portAt(compact.High, tile[1]))
	}
	return ports
}

func (e *edges) portAt(side compact.Side, cut int) port {
	pass := e.pass
	n, p := pass.Global[pass.Axis], make(port, len(pass.Ports.Slots))
	carries := map[[2]int][]compact.Term{} // by operator and halo
	for i, slot := range pass.Ports.Slots {
		halo, row := e.halos[pass.Operand(slot)][side], side.Outside(cut, slot.Distance)
		switch {
		case slot.Distance == 0:
			key := [2]int{pass.Nodes[slot.Node].Ref, halo}
			if carries[key] == nil {
				carries[key] = significant(pass.Operators[key[0]].Carry(side, cut, halo), pass.Type)
			}
			p[i] = carries[key]
		case slot.Distance <= halo && (pass.Operators[0].IsPeriodic() || row >= 0 && row < n):
			p[i] = []compact.Term{{Index: (row%n + n) % n, Weight: 1}}
		}
	}
	return p
}

// significant drops the terms that are below a precision's round-off.
func significant(terms []compact.Term, precision device.Type) []compact.Term {
	if precision == device.Float64 {
		return terms
	}
	largest := 0.0
	for _, term := range terms {
		largest = max(largest, math.Abs(term.Weight))
	}
	return slices.DeleteFunc(terms, func(t compact.Term) bool { return math.Abs(t.Weight) < float32RoundOff*largest })
}

// splitNear returns, as Ports.Near, the terms that a block of one tile finds in its own outer rows, and
// the ports without them. The block would otherwise have to write a share for itself, and read it again.
func (e *edges) splitNear(ports []port, held rows) (nearOf map[expr.ID][2][]float64, far []port) {
	pass, width := e.pass, 0
	for _, table := range pass.Operators {
		below, above := table.Width()
		width = max(width, below, above)
	}
	if len(ports) > 2 || held.hi-held.lo < width {
		return nil, ports
	}
	nearOf, far = map[expr.ID][2][]float64{}, []port{slices.Clone(ports[0]), slices.Clone(ports[1])}
	for i, slot := range pass.Ports.Slots {
		if slot.Distance > 0 {
			continue
		}
		near := [2][]float64{make([]float64, width), make([]float64, width)}
		for side, p := range ports {
			far[side][i] = nil
			for _, term := range p[i] {
				inward := [2]int{term.Index - held.lo, held.hi - 1 - term.Index}[side]
				if inward >= 0 && inward < width {
					near[side][inward] += term.Weight
				} else {
					far[side][i] = append(far[side][i], term)
				}
			}
		}
		nearOf[slot.Node] = near
	}
	return nearOf, far
}

// sum returns the slots, rows and weights of the terms that lie in a rank's rows.
func (p port) sum(held rows) (sum device.EdgeSum) {
	for slot, terms := range p {
		for _, term := range terms {
			if !held.has(term.Index) {
				continue
			}
			if last := len(sum.Slots) - 1; last < 0 || sum.Slots[last] != slot {
				sum.Slots = append(sum.Slots, slot)
			}
			if at, known := slices.BinarySearch(sum.Rows, term.Index-held.lo); !known {
				sum.Rows = slices.Insert(sum.Rows, at, term.Index-held.lo)
			}
		}
	}
	sum.Weights = make([]float64, len(sum.Rows)*len(p))
	for _, slot := range sum.Slots {
		for _, term := range p[slot] {
			if held.has(term.Index) {
				at, _ := slices.BinarySearch(sum.Rows, term.Index-held.lo)
				sum.Weights[at*len(p)+slot] += term.Weight
			}
		}
	}
	return sum
}
