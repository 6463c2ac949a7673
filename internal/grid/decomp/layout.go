package decomp

import (
	"encoding/binary"
	"slices"
)

// Split returns the range of one of several near-equal parts of n points.
// The last n mod parts parts get the extra point.
func Split(n, parts, part int) (lo, hi int) {
	start := func(p int) int { return p*(n/parts) + max(0, p-(parts-n%parts)) }
	return start(part), start(part + 1)
}

// Layout says which box of a global array each rank holds. Boxes may be empty.
type Layout struct {
	Shape [3]int
	Boxes []Box
	// Procs is the ranks along each axis, or zeros if each was given its own box.
	Procs [3]int
	// Order lists the ranks at the places of the process grid, x fastest. Nil is rank order.
	Order []int
}

// dealt gives the boxes of a layout in rank order to the ranks of a list.
func (l Layout) dealt(order []int) Layout {
	if order == nil {
		return l
	}
	boxes := make([]Box, len(l.Boxes))
	for place, rank := range order {
		boxes[rank] = l.Boxes[place]
	}
	l.Boxes, l.Order = boxes, order
	return l
}

// ByPlace returns the layout with the places of its process grid for ranks.
func (l Layout) ByPlace() Layout {
	l.Boxes, l.Order = l.BoxesByPlace(l.Boxes), nil
	return l
}

// BoxesByPlace rearranges a box for each rank as ByPlace does.
func (l Layout) BoxesByPlace(byRank []Box) []Box {
	if l.Order == nil {
		return byRank
	}
	boxes := make([]Box, len(byRank))
	for place, rank := range l.Order {
		boxes[place] = byRank[rank]
	}
	return boxes
}

// Coords returns a rank's place in a process grid. Ranks count x fastest.
func Coords(procs [3]int, rank int) [3]int {
	return [3]int{rank % procs[0], rank / procs[0] % procs[1], rank / (procs[0] * procs[1])}
}

// Block returns a rank's box in Cartesian.
func Block(shape, procs [3]int, rank int) (box Box) {
	for a, coord := range Coords(procs, rank) {
		box.Lo[a], box.Hi[a] = Split(shape[a], procs[a], coord)
	}
	return box
}

// IsCartesian reports whether every rank holds the points that a process grid of as many ranks gives it.
func (l Layout) IsCartesian(procs [3]int) bool {
	for rank, box := range slices.Backward(l.Boxes) {
		if block := Block(l.Shape, procs, rank); box != block && (!box.Empty() || !block.Empty()) {
			return false
		}
	}
	return true
}

// Cartesian splits a shape over a process grid.
func Cartesian(shape, procs [3]int) Layout {
	var cuts [3]Cut
	for axis := range cuts {
		cuts[axis] = EvenCut(axis, shape[axis], procs[axis])
	}
	return Layout{Shape: shape, Boxes: Crossed(cuts), Procs: procs}
}

// Cut gives each coordinate along one axis of a process grid a range [lo, hi) along some axis of an array.
type Cut struct {
	Axis   int // of the array
	Ranges [][2]int
}

// EvenCut splits n points as Split does.
func EvenCut(axis, n, parts int) Cut {
	ranges := make([][2]int, parts)
	for part := range ranges {
		ranges[part][0], ranges[part][1] = Split(n, parts, part)
	}
	return Cut{axis, ranges}
}

// Crossed returns the box at each place of a process grid, x fastest. Its three axes must cut different ones.
func Crossed(cuts [3]Cut) []Box {
	x, y, z := cuts[0], cuts[1], cuts[2]
	boxes, place := make([]Box, len(x.Ranges)*len(y.Ranges)*len(z.Ranges)), 0
	for _, k := range z.Ranges {
		for _, j := range y.Ranges {
			for _, i := range x.Ranges {
				box := &boxes[place]
				box.Lo[x.Axis], box.Lo[y.Axis], box.Lo[z.Axis] = i[0], j[0], k[0]
				box.Hi[x.Axis], box.Hi[y.Axis], box.Hi[z.Axis] = i[1], j[1], k[1]
				place++
			}
		}
	}
	return boxes
}

// Slabs splits a shape along one axis.
func Slabs(shape [3]int, axis, ranks int) Layout {
	procs := [3]int{1, 1, 1}
	procs[axis] = ranks
	return Cartesian(shape, procs)
}

// SameBoxes reports whether every rank holds the same points in both lists.
func SameBoxes(a, b []Box) bool {
	return slices.EqualFunc(a, b, func(a, b Box) bool { return a == b || a.Empty() && b.Empty() })
}

// Fingerprint is equal for two layouts of one shape just if their ranks hold the same boxes at the same places.
func (l Layout) Fingerprint() (text []byte) {
	add := func(numbers ...int) {
		for _, n := range numbers {
			text = binary.AppendVarint(text, int64(n))
		}
	}
	add(len(l.Order), l.Procs[0], l.Procs[1], l.Procs[2])
	add(l.Order...)
	if l.Procs == [3]int{} {
		for _, box := range l.Boxes {
			add(box.Lo[0], box.Lo[1], box.Lo[2], box.Hi[0], box.Hi[1], box.Hi[2])
		}
	}
	return text
}

// Splits reports whether some line along the axis is shared between ranks.
func (l Layout) Splits(axis int) bool {
	for rank := range l.Boxes {
		if box := &l.Boxes[rank]; box.Hi[axis]-box.Lo[axis] != l.Shape[axis] && !box.Empty() {
			return true
		}
	}
	return false
}

// Collapse returns the layout of a plane, profile or scalar that varies only
// along the axes that it spans. Every rank keeps the part under its own box,
// so the boxes overlap. Those of a whole field are the layout's own, and no copy.
func (l Layout) Collapse(spans [3]bool) Layout {
	if spans == [3]bool{true, true, true} {
		return Layout{Shape: l.Shape, Boxes: l.Boxes}
	}
	collapsed := Layout{Shape: Whole(l.Shape).Collapse(spans).Hi, Boxes: make([]Box, len(l.Boxes))}
	for rank, box := range l.Boxes {
		collapsed.Boxes[rank] = box.Collapse(spans)
	}
	return collapsed
}

// Owners is Collapse without the overlap: only the ranks at index 0 of the
// other axes keep their part.
func (l Layout) Owners(spans [3]bool) Layout {
	owners := l.Collapse(spans)
	if spans == [3]bool{true, true, true} {
		return owners
	}
	for rank, box := range l.Boxes {
		for a, spanned := range spans {
			if !spanned && (box.Lo[a] != 0 || box.Hi[a] == 0) {
				owners.Boxes[rank] = Box{}
			}
		}
	}
	return owners
}
