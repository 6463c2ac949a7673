package decomp

import "slices"

// Pencils returns the X, Y and Z pencils, on the process grids (1, p, q),
// (p, 1, q) and (p, q, 1). If the layout can be one of them it is, and X by
// preference; otherwise p and q are those of the best of Candidates.
func (l Layout) Pencils() (pencils [3]Layout) {
	for axis, procs := range pencilGrids(l.PencilGrid()) {
		pencils[axis] = Cartesian(l.Shape, procs).dealt(l.Order)
	}
	return pencils
}

// HalfSpectrum returns where a real transform leaves its modes: the Z pencils'
// process grid, over x indices 0 to nx/2.
func (l Layout) HalfSpectrum() Layout {
	return Cartesian(HalfShape(l.Shape), pencilGrids(l.PencilGrid())[2]).dealt(l.Order)
}

// HalfShape returns the shape of a real array's modes.
func HalfShape(shape [3]int) [3]int { return [3]int{shape[0]/2 + 1, shape[1], shape[2]} }

// pencilGrids returns the process grids of all three pencils from that of X.
func pencilGrids(x [3]int) [3][3]int {
	p, q := x[1], x[2]
	return [3][3]int{x, {p, 1, q}, {p, q, 1}}
}

// PencilGrid returns the process grid of the X pencils.
func (l Layout) PencilGrid() [3]int {
	if axis := slices.Index(l.Procs[:], 1); axis >= 0 {
		a, b := Across(axis)
		return [3]int{1, l.Procs[a], l.Procs[b]}
	}
	candidates := Job{Shape: l.Shape, Ranks: len(l.Boxes)}.Candidates()
	for axis := range l.Shape {
		for _, x := range candidates {
			if l.IsCartesian(pencilGrids(x)[axis]) {
				return x
			}
		}
	}
	return candidates[0]
}
